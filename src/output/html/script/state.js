// What the reader has chosen, kept in the address so that reload, Back and a shared link keep it.
//
// The fragment is `#SECTION&key=value&...`, and each piece is optional. Anyone can write an
// address, so a view checks the values that it reads, and ignores those that make no sense.

/** @typedef {Record<string, string | number | null>} Changes Null or "" removes a key. */

// Browsers refuse a page that writes its address about 100 times in 10 seconds, as a drag could.
const BURST_WRITES = 50;
const BURST_MS = 10000;
const LATE_WRITE_MS = 250;

/** What a history entry holds once the page has shown it. A newly opened address holds null. */
const VISITED = "visited";

/** @param {string} fragment With its "#". */
function parseFragment(fragment) {
  const [, section, pairs] = /^#?(?:([\w-]+)(?:&|$))?(.*)$/s.exec(fragment) ?? [];
  const values = new Map([...new URLSearchParams(pairs)].filter(([, value]) => value));
  if (section) values.set("section", section);
  return values;
}

/** @param {Map<string, string>} values */
function formatFragment(values) {
  const pairs = new URLSearchParams([...values].filter(([key]) => key !== "section"));
  const section = encodeURIComponent(values.get("section") ?? "");
  return `#${[section, String(pairs)].filter(Boolean).join("&")}`;
}

class PageState {
  constructor() {
    this.values = parseFragment(location.hash);
    /** @type {(() => void)[]} */
    this.watchers = [];
    /** The keys of the last change, if the next change to them may share its history entry. */
    this.mergingKeys = "";
    this.recentWrites = 0;
    this.lateWrite = 0;
    window.addEventListener("popstate", () => this.readAddress());
  }

  /** @param {string} key */
  get(key) {
    return this.values.get(key) ?? null;
  }

  /**
   * Makes a history entry, unless nothing changes. The listeners have run when this returns.
   * @param {Changes} changes
   * @param {{replace?: boolean, merge?: boolean}} options `replace` makes no entry. `merge` makes
   *   one for a whole series of changes to the same keys, such as typing or turning the wheel.
   */
  set(changes, { replace = false, merge = false } = {}) {
    const values = this.valuesWith(changes);
    if (formatFragment(values) === formatFragment(this.values)) return;
    const keys = merge ? Object.keys(changes).join("&") : "";
    const isNewEntry = !replace && !(merge && keys === this.mergingKeys);
    if (!replace) this.mergingKeys = keys;
    if (isNewEntry && this.lateWrite) this.writeAddress("replaceState");
    this.values = values;
    if (isNewEntry) this.writeAddress("pushState");
    else if (this.recentWrites < BURST_WRITES) this.writeAddress("replaceState");
    else this.lateWrite ||= setTimeout(() => this.writeAddress("replaceState"), LATE_WRITE_MS);
    this.notify();
  }

  /** Gives the next change a history entry of its own, even if it asks to be merged. */
  endMerging() {
    this.mergingKeys = "";
  }

  /**
   * Calls the listener at once, and whenever one of the keys has a new value.
   * @param {string[] | null} keys Null stands for all keys.
   * @param {() => void} listener
   */
  watch(keys, listener) {
    let seen = "";
    const check = () => {
      const now = JSON.stringify(keys?.map((key) => this.get(key)) ?? [...this.values]);
      if (now === seen) return;
      seen = now;
      listener();
    };
    this.watchers.push(check);
    check();
  }

  /**
   * Returns the target of a link that makes these changes and keeps the rest.
   * @param {Changes} changes
   */
  fragmentWith(changes) {
    return formatFragment(this.valuesWith(changes));
  }

  /** @param {Changes} changes */
  valuesWith(changes) {
    const values = new Map(this.values);
    for (const [key, value] of Object.entries(changes))
      if (value === null || value === "") values.delete(key);
      else values.set(key, String(value));
    return values;
  }

  notify() {
    for (const check of this.watchers) check();
  }

  cancelLateWrite() {
    clearTimeout(this.lateWrite);
    this.lateWrite = 0;
  }

  /** @param {"pushState" | "replaceState"} method */
  writeAddress(method) {
    this.cancelLateWrite();
    history[method](VISITED, "", formatFragment(this.values));
    this.recentWrites++;
    setTimeout(() => this.recentWrites--, BURST_MS);
  }

  readAddress() {
    this.cancelLateWrite();
    this.endMerging();
    this.values = parseFragment(location.hash);
    this.notify();
  }
}

const STATE = new PageState();
