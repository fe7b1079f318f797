// What a table shows of each column, and the elements of its rows.

const SHORT_TEXT = 24;

/**
 * @typedef {object} RowLink Makes the cells of a column links, each of which chooses its row.
 * @property {string} key The column.
 * @property {(value: number) => void} act
 * @property {string} stateKey It holds the entry of the chosen row.
 */
/**
 * @typedef {object} ShownColumn
 * @property {Column} column
 * @property {number} index
 * @property {string} label
 * @property {string} className
 * @property {number} fullBar The value whose bar fills a cell.
 */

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
const SOURCE_LABELS = ["Site", "Source", "Triggered in"];

/** The columns that say what a row is about. They come first where a row takes several lines. */
const NAME_LABELS = [
  "Type",
  "Cause",
  "Site",
  "Triggered in",
  "Phase",
  "Method",
  "Function",
  "Name",
  "Counter",
];

/** What a column means, where its label cannot say it. */
const HINTS = new Map([
  ["ages", "The bytes that are still alive from each tenth of the run, oldest first"],
  ["sizes", "The size in each snapshot"],
  ["median_age_ns", "The median age of the objects"],
  ["survived_bytes", "The bytes that were alive after a collection had examined them"],
  ["survived_error_bytes", "How far the bytes that survived may be from the estimate"],
  ["survival_rate", "The share that survived, of the bytes that a collection has examined"],
  ["promoted_bytes", "The bytes that moved on to the old generation"],
  ["live_bytes", "The bytes that were still alive at the last full collection"],
]);

/** By label, the texts that stand for a number. It is in the first of these keys that has one. */
const WORDED_NUMBERS = new Map([["Median life", ["median_lifetime_ns", "median_lifetime_bytes"]]]);

/**
 * Returns the columns that have a label and a value.
 * @param {Table} table
 * @returns {ShownColumn[]}
 */
function shownColumns(table) {
  return table.columns.flatMap((column, index) => {
    const label = labelOf(column);
    const cells = table.rows.map((row) => row[index]);
    const isEmpty = cells.every((cell) => cell === null || String(cell) === "");
    if (!label || column.isHidden || isEmpty) return [];
    const isBar = column.key !== null && column.key === table.barKey;
    const isWords = column.type === "text" || column.type === "list";
    const isShort = cells.every((cell) => cellText(cell, column).length <= SHORT_TEXT);
    let className = isWords ? `text${isShort ? " short" : ""}` : `number ${column.type}`;
    if (isBar || column.type === "fraction") className += isBar ? " bar" : " share";
    if (NAME_LABELS.includes(label)) className += " name";
    const fullBar = isBar ? Math.max(...cells.map(Number)) : 1;
    return { column, index, label, className, fullBar };
  });
}

/**
 * @param {Cell} cell
 * @param {Column} column
 * @returns {cell is number[]}
 */
function isTrend(cell, column) {
  return Array.isArray(cell) && ["ages", "sizes"].includes(column.key ?? "");
}

/**
 * @param {Cell} cell
 * @param {ShownColumn} shown
 * @param {RowLink | undefined} link
 */
function makeCell(cell, { column, label, className, fullBar }, link) {
  const text = cellText(cell, column);
  const element = make("td", className, ...(typeof cell === "string" ? withBreaks(text) : [text]));
  element.dataset.label = label;
  if (isTrend(cell, column)) element.replaceChildren(makeTrend(cell));
  if (typeof cell !== "number") return element;
  element.style.setProperty("--share", `${(100 * cell) / fullBar}%`);
  if (column.type === "bytes") element.title = `${FORMATS.count(cell)} bytes`;
  if (column.type === "duration") element.title = `${FORMATS.count(cell)} ns`;
  if (link && link.key === column.key)
    element.replaceChildren(makeButton(text, () => link.act(cell), "link"));
  return element;
}

/**
 * @param {Table} table
 * @param {Cell[]} row
 * @param {string | null} key
 */
function cellOf(table, row, key) {
  return row[table.columns.findIndex((column) => column.key === key)];
}

/**
 * @param {Table} table
 * @param {Cell[]} row
 */
function notesOf(table, row) {
  return table.notes.flatMap((note) => {
    const text = cellOf(table, row, note.key);
    return typeof text === "string" ? { note, text } : [];
  });
}

/**
 * Makes a row, with its notes below it.
 * @param {Table} table
 * @param {ShownColumn[]} columns
 * @param {Cell[]} row
 * @param {RowLink | undefined} link
 */
function makeRow(table, columns, row, link) {
  const file = cellOf(table, row, "file");
  const cells = columns.map((shown) => {
    const cell = makeCell(row[shown.index], shown, link);
    if (typeof file === "string" && SOURCE_LABELS.includes(shown.label)) cell.title = file;
    return cell;
  });
  const notes = notesOf(table, row).map(({ note, text }) => {
    const below = make("td", "note", ...makeNote(note, text));
    below.colSpan = cells.length;
    return make("tr", "", below);
  });
  const group = make("tbody", "", make("tr", "", ...cells), ...notes);
  if (link) group.dataset.entry = String(cellOf(table, row, "entry"));
  return group;
}

/**
 * A row matches whatever can be copied from it, and the whole path of its source file.
 * @param {Table} table
 * @param {ShownColumn[]} columns
 * @param {Cell[]} row
 * @param {Query} query
 */
function rowMatches(table, columns, row, query) {
  const texts = columns.flatMap(({ column, index }) =>
    isTrend(row[index], column) ? [] : cellText(row[index], column),
  );
  for (const { note, text } of notesOf(table, row))
    texts.push(note.label && ARROWS.has(note.key ?? "") ? `${note.label} ${text}` : text);
  const [file, line] = ["file", "line"].map((key) => cellOf(table, row, key));
  if (typeof file === "string") texts.push(typeof line === "number" ? `${file}:${line}` : file);
  return texts.some((text) => query.isIn(text)) || query.runsAcross(texts);
}
