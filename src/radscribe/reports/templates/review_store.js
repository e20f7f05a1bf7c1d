// Each reader's ratings of each page lie under a key of their own: {item code: {criterion: "1" to "5"}}.
// Every change is made to what is stored at that moment, so that two tabs never undo each other's work.
const store = (() => {
  const RATINGS = /^radscribe (v\d+-[0-9a-f]+) (.+)$/s;
  // What the browser would not take lasts for as long as the page is open.
  const inMemory = new Map();
  const keyOf = (page, reader) => `radscribe ${page} ${reader.toLowerCase()}`;
  const profileKey = (reader) => `radscribe-reader ${reader.toLowerCase()}`;

  function read(key) {
    try {
      return JSON.parse(inMemory.get(key) ?? localStorage.getItem(key)) ?? {};
    } catch {
      return {};
    }
  }

  function write(key, value) {
    inMemory.set(key, JSON.stringify(value));
    try {
      localStorage.setItem(key, inMemory.get(key));
      inMemory.delete(key);
    } catch {
      // `keeps` now says no.
    }
  }

  function keys() {
    try {
      return [...new Set([...inMemory.keys(), ...Object.keys(localStorage)])];
    } catch {
      return [...inMemory.keys()];
    }
  }

  return {
    /**
     * Wait for this before any other use. On a busy machine, Chromium can give a page that asks at once an empty
     * storage that keeps nothing, without an error. It does not once it has answered another request of the page.
     */
    ready: Promise.allSettled([navigator.storage?.persisted()]).then(() => write("radscribe-probe", 1)),
    keeps: () => inMemory.size === 0,
    ratings: (page, reader) => read(keyOf(page, reader)),

    /** A rating of undefined clears it. */
    rate(page, reader, code, criterion, rating) {
      const ratings = read(keyOf(page, reader));
      ratings[code] = { ...ratings[code], [criterion]: rating };
      write(keyOf(page, reader), ratings);
      write(profileKey(reader), { name: reader, time: Date.now() });
    },

    /** Each page and reader with a rating, the latest reader first. */
    sittings() {
      const found = keys().map((key) => key.match(RATINGS)).filter(Boolean);
      return found
        .map(([key, page, name]) => ({ page, name, time: 0, ...read(profileKey(name)), ratings: read(key) }))
        .filter(({ ratings }) => Object.values(ratings).some((item) => Object.keys(item).length))
        .sort((one, other) => other.time - one.time);
    },
  };
})();
