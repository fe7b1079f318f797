// Tables that sort, filter and unfold.

const FIRST_ROWS = 10;
const SHORT_TEXT = 24;
const TEXT_ORDER = new Intl.Collator("en", { numeric: true });

/** @typedef {{key: string, act: (value: number) => void}} RowLink Makes a column's cells links. */

/**
 * @param {Cell} cell
 * @param {Column} column
 * @returns {number | string | null}
 */
function sortKey(cell, column) {
  if (typeof cell === "string") return column.type === "address" ? Number(cell) : cell;
  if (Array.isArray(cell)) return cell[cell.length - 1] - cell[0];
  return typeof cell === "number" || cell === null ? cell : cell.value;
}

/**
 * Empty cells come last, in either direction of sorting.
 * @param {Table} table
 * @param {number} index
 * @param {number} direction 1 or -1
 */
function sortedRows(table, index, direction) {
  return [...table.rows].sort((left, right) => {
    const [a, b] = [left, right].map((row) => sortKey(row[index], table.columns[index]));
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "number" && typeof b === "number") return direction * (a - b);
    return direction * TEXT_ORDER.compare(String(a), String(b));
  });
}

/** @param {number[]} sizes */
function makeTrend(sizes) {
  const bars = sizes.map((size) => {
    const bar = make("i", "");
    bar.style.height = `${(100 * size) / Math.max(1, ...sizes)}%`;
    return bar;
  });
  const trend = make("span", "trend", ...bars);
  trend.title = sizes.map(FORMATS.bytes).join(", ");
  return trend;
}

/**
 * Lets a long name wrap between its parts, before it has to wrap inside one.
 * @param {string} name
 */
function withBreaks(name) {
  if (name.length <= SHORT_TEXT) return [name];
  return name.split(/(?<=[.:,/])(?=\w)/).flatMap((part) => [part, make("wbr", "")]);
}

/** The arrows between the steps of a route or a stack, by the key of the column. */
const ARROWS = new Map([
  ["route", /( [-~]> )/],
  ["callers", /( <- )/],
  ["stack", /( <- )/],
]);

/**
 * @param {Name} note
 * @param {string} text
 */
function makeNote({ key, label }, text) {
  const arrows = ARROWS.get(key ?? "");
  if (!arrows) return [text];
  const steps = text
    .split(arrows)
    .map((piece, i) =>
      i % 2 ? piece.replace("->", "→").replace("<-", "←") : make("span", "step", piece),
    );
  return label ? [`${label} `, ...steps] : steps;
}

/** Columns that the page shows, although the text output omits them or draws them in characters. */
const MORE_LABELS = new Map([
  ["ages", "Born"],
  ["sizes", "Trend"],
  ["evidence", "Evidence"],
]);

/** @param {Column} column */
function labelOf({ key, label }) {
  if (key) return label ?? MORE_LABELS.get(key);
  return [...MORE_LABELS.values()].includes(label ?? "") ? undefined : label;
}

/** The columns that name a place in the source, without the folder of its file. */
const SOURCE_LABELS = ["Site", "Source"];

/** What a column means, where its label cannot say it. */
const HINTS = new Map([
  ["ages", "The bytes that are still alive from each tenth of the run, oldest first"],
  ["sizes", "The size in each snapshot"],
  ["median_age_ns", "The median age of the objects"],
]);

class TableView {
  /**
   * @param {Table} table
   * @param {string} title
   * @param {RowLink} [link]
   */
  constructor(table, title, link) {
    this.table = table;
    this.link = link;
    this.sorted = table.rows;
    this.wanted = "";
    this.limit = table.barKey ? Infinity : FIRST_ROWS;
    this.notes = table.notes.map((note) => table.columns.findIndex(({ key }) => key === note.key));
    this.shown = table.columns.flatMap((column, index) => {
      const label = labelOf(column);
      const isEmpty = table.rows.every((row) => row[index] === null || String(row[index]) === "");
      return label && !column.isHidden && !isEmpty ? [this.describe(column, index, label)] : [];
    });
    this.head = make("thead", "", make("tr", "", ...this.shown.map(({ header }) => header)));
    const hasNames = table.barKey || this.shown.some(({ column }) => column.type === "text");
    this.grid = make("table", hasNames ? "with-names" : "");
    this.more = make("p", "more");
    this.tools = make("div", "tools", make("h3", "", title));
    if (table.rows.length > this.limit) this.tools.append(this.makeFilter());
    this.elements = [this.tools, make("div", "scroller", this.grid), this.more];
    this.draw();
  }

  /**
   * @param {Column} column
   * @param {number} index
   * @param {string} label
   */
  describe(column, index, label) {
    const cells = this.table.rows.map((row) => row[index]);
    const isBar = column.key !== null && column.key === this.table.barKey;
    const isWords = column.type === "text" || column.type === "list";
    const isShort = cells.every((cell) => cellText(cell, column).length <= SHORT_TEXT);
    const header = make("th", isWords || isBar ? "" : "number");
    header.append(makeButton(label, () => this.sort(index, header), ""));
    header.title = HINTS.get(column.key ?? "") ?? "";
    let className = isWords ? `text${isShort ? " short" : ""}` : `number ${column.type}`;
    if (isBar || column.type === "fraction") className += isBar ? " bar" : " share";
    const fullBar = isBar ? Math.max(...cells.map(Number)) : 1;
    return { column, index, header, className, fullBar };
  }

  makeFilter() {
    return makeSearch("Filter", (wanted) => {
      this.wanted = wanted;
      this.draw();
    });
  }

  /**
   * The first click puts the highest number or the first name on top, and the next turns it round.
   * @param {number} index
   * @param {HTMLElement} header
   */
  sort(index, header) {
    const before = header.getAttribute("aria-sort");
    const ascends = before ? before === "descending" : this.table.columns[index].type === "text";
    for (const other of this.head.querySelectorAll("th")) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    this.sorted = sortedRows(this.table, index, ascends ? 1 : -1);
    this.draw();
  }

  /**
   * @param {Cell} cell
   * @param {{column: Column, className: string, fullBar: number}} shown
   */
  makeCell(cell, { column, className, fullBar }) {
    const text = cellText(cell, column);
    const element = make(
      "td",
      className,
      ...(typeof cell === "string" ? withBreaks(text) : [text]),
    );
    if (Array.isArray(cell) && ["ages", "sizes"].includes(column.key ?? ""))
      element.replaceChildren(makeTrend(cell));
    if (typeof cell !== "number") return element;
    element.style.setProperty("--share", `${(100 * cell) / fullBar}%`);
    if (column.type === "bytes") element.title = `${FORMATS.count(cell)} bytes`;
    if (column.type === "duration") element.title = `${FORMATS.count(cell)} ns`;
    const link = this.link;
    if (link && link.key === column.key)
      element.replaceChildren(makeButton(text, () => link.act(cell), "link"));
    return element;
  }

  /** @param {Cell[]} row */
  makeRow(row) {
    const cells = this.shown.map((shown) => this.makeCell(row[shown.index], shown));
    const file = row[this.table.columns.findIndex(({ key }) => key === "file")];
    this.shown.forEach(({ column }, i) => {
      if (typeof file === "string" && SOURCE_LABELS.includes(column.label ?? ""))
        cells[i].title = file;
    });
    const group = make("tbody", "", make("tr", "", ...cells));
    this.notes.forEach((index, i) => {
      const text = row[index];
      if (typeof text !== "string") return;
      const below = make("td", "note", ...makeNote(this.table.notes[i], text));
      below.colSpan = cells.length;
      group.append(make("tr", "", below));
    });
    return group;
  }

  /** @param {Cell[]} row */
  matches(row) {
    return [...this.shown.map(({ index }) => index), ...this.notes].some((i) =>
      cellText(row[i], this.table.columns[i]).toLowerCase().includes(this.wanted),
    );
  }

  draw() {
    const rows = this.wanted ? this.sorted.filter((row) => this.matches(row)) : this.sorted;
    for (const group of [...this.grid.tBodies]) group.remove();
    if (!this.grid.tHead) this.grid.append(this.head);
    this.grid.append(...rows.slice(0, this.limit).map((row) => this.makeRow(row)));

    const unfold = () => {
      this.limit *= 5;
      this.draw();
    };
    this.more.replaceChildren(rows.length ? "" : "No row matches. ");
    if (rows.length > this.limit)
      this.more.append(
        `${FORMATS.count(this.limit)} of ${FORMATS.count(rows.length)} rows. `,
        makeButton("Show more", unfold, "link"),
      );
    if (this.table.omitted)
      this.more.append(`The page leaves out ${FORMATS.count(this.table.omitted)} further rows.`);
  }
}
