"use strict";
const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("sheet").textContent);
const form = byId("form");
const fieldsets = [...form.querySelectorAll("fieldset")];
let reader = "";
let ratings = {};
let at = 0;
let marked = 0;
let unsaved = false;

const isRated = (item) => sheet.criteria.every((name) => ratings[item.code]?.[name]);
const firstUnrated = () => sheet.items.findIndex((item) => !isRated(item));
// Each reader has a store of their own, so that two who share a browser never see each other's ratings.
const storeName = () => `radscribe ${sheet.name} ${reader.toLowerCase()}`;

function save() {
  try {
    localStorage.setItem(storeName(), JSON.stringify(ratings));
  } catch {
    unsaved = true;
  }
}

function changeReader() {
  reader = byId("reader").value.trim();
  try {
    ratings = JSON.parse(localStorage.getItem(storeName())) ?? {};
  } catch {
    // A browser that forbids storage keeps the ratings for as long as the page is open.
  }
  show(Math.max(0, firstUnrated()));
}

function show(index) {
  at = Math.min(Math.max(index, 0), sheet.items.length - 1);
  const item = sheet.items[at];
  byId("views").replaceChildren(
    ...sheet.studies[item.study].map((src, view) => Object.assign(new Image(), { src, alt: `View ${view + 1}` })),
  );
  byId("text").textContent = item.text;
  byId("position").textContent =
    `Text ${at + 1} of ${sheet.items.length} · study ${item.study + 1} of ${sheet.studies.length}`;
  for (const input of form.querySelectorAll("input")) {
    input.checked = ratings[item.code]?.[input.name] === input.value;
  }
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === sheet.items.length - 1;
  mark(0);
}

function mark(criterion) {
  marked = Math.min(criterion, fieldsets.length - 1);
  fieldsets.forEach((fieldset, index) => fieldset.classList.toggle("marked", index === marked));
  const done = firstUnrated() < 0;
  byId("unrated").disabled = done;
  byId("status").textContent = done
    ? "All rated. Export your ratings."
    : `${sheet.items.filter(isRated).length} of ${sheet.items.length} rated`;
}

function askForName() {
  byId("status").textContent = "Enter your name or initials first.";
  byId("reader").focus();
}

function rate(input) {
  input.checked = Boolean(reader);
  if (!reader) return askForName();
  (ratings[sheet.items[at].code] ??= {})[input.name] = input.value;
  save();
  mark(sheet.criteria.indexOf(input.name) + 1);
}

function exportRatings() {
  if (!reader) return askForName();
  // The apostrophe keeps a spreadsheet from reading a name as a formula.
  const name = `"${reader.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const rows = sheet.items.map(({ code }) => [code, name, ...sheet.criteria.map((c) => ratings[code]?.[c] ?? "")]);
  const lines = [["item", "reader", ...sheet.criteria], ...rows].map((row) => row.join(",") + "\r\n");
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  const download = `ratings-${sheet.name}-${reader.replace(/[^\p{L}\p{N}]+/gu, "_")}.csv`;
  Object.assign(document.createElement("a"), { href, download }).click();
  unsaved = false;
  byId("status").textContent = `Exported ${sheet.items.filter(isRated).length} of ${sheet.items.length} rated texts.`;
}

byId("reader").addEventListener("input", changeReader);
byId("export").addEventListener("click", exportRatings);
byId("previous").addEventListener("click", () => show(at - 1));
byId("next").addEventListener("click", () => show(at + 1));
byId("unrated").addEventListener("click", () => show(firstUnrated()));
byId("views").addEventListener("click", ({ target }) => target.matches("img") && target.classList.toggle("enlarged"));
form.addEventListener("change", ({ target }) => rate(target));
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target === byId("reader")) {
    if (event.key === "Enter") event.target.blur();
  } else if (/^[1-5]$/.test(event.key)) {
    event.preventDefault();
    document.activeElement.blur();
    rate(fieldsets[marked].querySelectorAll("input")[event.key - 1]);
  } else if (event.key === "Enter" && !event.target.matches("button")) {
    event.preventDefault();
    show(at + 1);
  } else if (event.key === "Escape") {
    document.querySelector(".enlarged")?.classList.remove("enlarged");
  }
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
changeReader();
