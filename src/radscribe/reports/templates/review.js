const sheet = JSON.parse(byId("sheet").textContent);
const form = byId("form");
const fieldsets = [...form.querySelectorAll("fieldset")];
const NONE = fieldsets.length;
// Readers with ratings that neither the browser nor an exported file holds.
const unsaved = new Set();
let reader = "";
let at = 0;
let marked = NONE;
let lastRated = NONE;

const ratings = () => (reader ? store.ratings(sheet.name, reader) : {});
const ratingOf = (criterion) => ratings()[sheet.items[at].code]?.[sheet.criteria[criterion]];
const isWhole = (item) => sheet.criteria.every((name) => item?.[name]);
const countRated = (all) => Object.values(all).filter(isWhole).length;
const say = (message) => (byId("status").textContent = message);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const button = (textContent, onclick) => element("button", { type: "button", textContent, onclick });

function firstUnrated() {
  const all = ratings();
  return sheet.items.findIndex(({ code }) => !isWhole(all[code]));
}

/** Digits go only to a criterion that is unrated or was chosen, so a stray one overwrites nothing. */
function nextUnrated(from) {
  const order = fieldsets.map((_, step) => (from + step) % fieldsets.length);
  return order.find((criterion) => !ratingOf(criterion)) ?? NONE;
}

function becomeReader(name) {
  reader = byId("reader").value = name.trim();
  show(Math.max(0, firstUnrated()));
}

function show(index) {
  const item = sheet.items[(at = Math.min(Math.max(index, 0), sheet.items.length - 1))];
  const views = sheet.studies[item.study];
  byId("views").replaceChildren(
    ...views.map((src, view) =>
      element("img", { src, alt: `View ${view + 1}`, onclick: () => viewer.open(views, view) }),
    ),
  );
  const text = byId("text");
  text.textContent = item.text;
  text.scrollTop = 0;
  byId("position").textContent =
    `Text ${at + 1} of ${sheet.items.length} · study ${item.study + 1} of ${sheet.studies.length}`;
  byId("more").hidden = text.scrollHeight <= text.clientHeight + 1;
  if (text.getBoundingClientRect().top < 0) byId("position").scrollIntoView();
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === sheet.items.length - 1;
  lastRated = NONE;
  marked = nextUnrated(0);
  draw();
}

function draw() {
  fieldsets.forEach((fieldset, criterion) => {
    const rating = ratingOf(criterion);
    for (const input of fieldset.querySelectorAll("input")) input.checked = input.value === rating;
    fieldset.querySelector(".clear").hidden = !rating;
    fieldset.classList.toggle("marked", criterion === marked);
  });
  const done = firstUnrated() < 0;
  byId("unrated").disabled = done;
  byId("finish").disabled = !reader;
  byId("kept").hidden = !store.keeps();
  byId("unkept").hidden = store.keeps();
  say(done ? "All rated. Export your ratings." : `${countRated(ratings())} of ${sheet.items.length} rated`);
  byId("readers").replaceChildren(...offers());
}

/** The readers to go on as; or, once this one has rated, their ratings of a page that this one replaced. */
function offers() {
  const sittings = store.sittings();
  const isReader = ({ name }) => name.toLowerCase() === reader.toLowerCase();
  const here = sittings.filter(({ page }) => page === sheet.name);
  const elsewhere = sittings
    .filter((sitting) => sitting.page !== sheet.name && isReader(sitting))
    .map(({ page, ratings }) =>
      button(`Export your ${countRated(ratings)} rated of another page`, () =>
        download(page, Object.keys(ratings), ratings),
      ),
    );
  if (here.some(isReader) || (reader && !here.length)) return [`Rating as ${reader}.`, ...elsewhere];
  if (!here.length) return ["Enter your name or initials above."];
  const known = here.map(({ name, ratings }) =>
    button(`${name} (${countRated(ratings)} rated)`, () => becomeReader(name)),
  );
  const question = reader ? `${reader} is a new reader. Or did you mean:` : "Enter your name, or go on as:";
  return [question, ...known, ...elsewhere];
}

/** The focus does not go to the name, where the next digits would land. */
function askForName() {
  draw();
  say("Enter or choose your name first.");
}

/** A rating of undefined clears the criterion. */
function rate(criterion, rating) {
  document.activeElement.blur();
  if (!reader) return askForName();
  if (criterion === NONE) return say("This text is rated. Press Enter to go on, or ↑ to change a rating.");
  store.rate(sheet.name, reader, sheet.items[at].code, sheet.criteria[criterion], rating);
  if (!store.keeps()) unsaved.add(reader.toLowerCase());
  lastRated = criterion;
  marked = nextUnrated(criterion);
  draw();
}

function mark(criterion) {
  marked = Math.min(Math.max(criterion, 0), fieldsets.length - 1);
  fieldsets.forEach((fieldset, each) => fieldset.classList.toggle("marked", each === marked));
}

function download(page, codes, all) {
  // The apostrophe keeps a spreadsheet from reading a name as a formula.
  const name = `"${reader.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const rows = codes.map((code) => [code, name, ...sheet.criteria.map((each) => all[code]?.[each] ?? "")]);
  const lines = [["item", "reader", ...sheet.criteria], ...rows].map((row) => row.join(",") + "\r\n");
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  element("a", { href, download: `ratings-${page}-${reader.replace(/[^\p{L}\p{N}]+/gu, "_")}.csv` }).click();
}

function exportRatings() {
  if (!reader) return askForName();
  download(sheet.name, sheet.items.map(({ code }) => code), ratings());
  unsaved.delete(reader.toLowerCase());
  say(`Exported ${countRated(ratings())} of ${sheet.items.length} rated texts.`);
}

function finish() {
  const hasRated = Object.keys(ratings()).length > 0;
  if (hasRated) exportRatings();
  const exported = byId("status").textContent;
  becomeReader("");
  if (hasRated) say(exported);
}

const enlarge = () => viewer.open(sheet.studies[sheet.items[at].study], 0);
const clear = (criterion) => rate(criterion, undefined);
const takeBack = () => clear(ratingOf(marked) || lastRated === NONE ? marked : lastRated);
const keys = {
  Enter: () => (reader ? show(at + 1) : askForName()),
  ArrowRight: () => show(at + 1),
  ArrowLeft: () => show(at - 1),
  ArrowUp: () => mark(marked - 1),
  ArrowDown: () => mark(marked + 1),
  Backspace: takeBack,
  Delete: takeBack,
  e: enlarge,
  E: enlarge,
};

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (viewer.isOpen()) return viewer.press(event);
  if (event.target === byId("reader")) return event.key === "Enter" && event.target.blur();
  const isDigit = /^[1-5]$/.test(event.key);
  const scrollsText = event.target === byId("text") && /^Arrow(Up|Down)$/.test(event.key);
  const pressesButton = event.key === "Enter" && event.target.matches("button");
  if (!(isDigit || event.key in keys) || scrollsText || pressesButton) return;
  // Left to the browser, an arrow would change the rating that has the focus.
  event.preventDefault();
  if (event.repeat) return;
  if (isDigit) return rate(marked, event.key);
  document.activeElement.blur();
  keys[event.key]();
}

const criterionOf = (target) => fieldsets.indexOf(target.closest("fieldset"));
const clicks = {
  export: exportRatings,
  finish,
  enlarge,
  previous: keys.ArrowLeft,
  next: keys.ArrowRight,
  unrated: () => show(firstUnrated()),
};
for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
byId("reader").addEventListener("input", ({ target }) => {
  reader = target.value.trim();
  show(Math.max(0, firstUnrated()));
});
form.addEventListener("change", ({ target }) => rate(criterionOf(target), target.value));
form.addEventListener("click", ({ target }) => target.matches(".clear") && clear(criterionOf(target)));
form.addEventListener("focusin", ({ target }) => target.matches("input") && mark(criterionOf(target)));
document.addEventListener("keydown", press);
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
store.ready.then(() => {
  // Listening opens the storage too.
  addEventListener("storage", () => {
    // Another tab may have rated the very criterion that this one was about to.
    marked = nextUnrated(0);
    draw();
  });
  becomeReader(reader);
  byId("readers").querySelector("button")?.focus();
});
