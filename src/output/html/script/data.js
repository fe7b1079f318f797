// Reads what data.c writes: the results of the analyses, by part.

/** @typedef {{text: string, value: number | null}} Worded */
/** @typedef {null | number | string | number[] | Worded} Cell */
/** @typedef {{key: string | null, label: string | null}} Name */
/** @typedef {Name & {type: string, isHidden?: boolean}} Column */
/**
 * @typedef {object} Table
 * @property {string} key
 * @property {string | null} label
 * @property {Name[]} notes The columns that are shown below their row.
 * @property {string | null} barKey The column that is drawn as bars.
 * @property {Column[]} columns
 * @property {Cell[][]} rows
 * @property {number} omitted Rows for which the page has no room.
 * @property {string} [caveat] What a table of a selection lacks.
 * @property {string} [footnote] How to read it.
 */
/** @typedef {{facts: (Name & {cell: Worded | null})[], notices: string[], tables: Table[]}} Part */

/**
 * @typedef {object} Series slice_data.h describes this and the next.
 * @property {string} sums
 * @property {Table} labels
 * @property {string} cells
 * @property {number[]} [groups]
 * @property {string} [cuts]
 * @property {string} [nodes]
 */
/**
 * @typedef {object} Slices
 * @property {number[]} boundaries
 * @property {[number, number][]} pauses
 * @property {Record<string, Series>} series
 */

/** @param {Column} column */
function holdsTexts(column) {
  return column.type === "text" || column.type === "address";
}

/** @param {Column} column */
function isAmount({ type }) {
  return ["count", "bytes", "duration", "fraction"].includes(type);
}

/**
 * Gives the rows of a series' labels a cell for each column.
 * @param {Table} labels
 */
function widenLabels(labels) {
  labels.rows = labels.rows.map((cells) =>
    labels.columns.map((column) =>
      column.type === "none" || isAmount(column) ? null : (cells.shift() ?? null),
    ),
  );
  return labels;
}

function readData() {
  /** @type {{parts: Record<string, Part>, slices: Slices | null, texts: string[]}} */
  const { parts, slices, texts } = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const tables = Object.values(parts).flatMap((part) => part.tables);
  const labels = Object.values(slices?.series ?? {}).map(({ labels }) => widenLabels(labels));
  for (const { columns, rows } of [...tables, ...labels])
    for (const row of rows)
      row.forEach((cell, i) => {
        if (typeof cell === "number" && holdsTexts(columns[i])) row[i] = texts[cell];
      });
  return { parts, slices };
}

const { parts: PARTS, slices: SLICES } = readData();

/** @param {string} path Such as "pauses.histogram". */
function findTable(path) {
  const [part, key] = path.split(".");
  return PARTS[part].tables.find((table) => table.key === key);
}

/** @param {string} path Such as "info.events". */
function findFact(path) {
  const [part, key] = path.split(".");
  return PARTS[part].facts.find((fact) => fact.key === key)?.cell ?? null;
}

/**
 * Returns a table's rows as objects, or an empty array if there is no such table.
 * @template Row
 * @param {string} path
 * @returns {Row[]}
 */
function recordsOf(path) {
  return recordsIn(findTable(path) ?? { columns: [], rows: [] });
}

/**
 * @template Row
 * @param {{columns: Column[], rows: Cell[][]}} table
 * @returns {Row[]}
 */
function recordsIn({ columns, rows }) {
  return rows.map((row) => Object.fromEntries(columns.map((column, i) => [column.key, row[i]])));
}

/**
 * @param {Cell} cell
 * @param {Column} column
 */
function cellText(cell, column) {
  if (cell === null) return "–";
  if (typeof cell === "number") return FORMATS[column.type](cell);
  if (Array.isArray(cell)) return cell.join(", ");
  return typeof cell === "string" ? cell : cell.text;
}
