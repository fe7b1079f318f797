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
 */
/** @typedef {{facts: (Name & {cell: Worded | null})[], notices: string[], tables: Table[]}} Part */

/** @param {Column} column */
function holdsTexts(column) {
  return column.type === "text" || column.type === "address";
}

/** @returns {Record<string, Part>} */
function readParts() {
  /** @type {{parts: Record<string, Part>, texts: string[]}} */
  const { parts, texts } = JSON.parse(document.getElementById("data")?.textContent ?? "");
  for (const { columns, rows } of Object.values(parts).flatMap((part) => part.tables))
    for (const row of rows)
      row.forEach((cell, i) => {
        if (typeof cell === "number" && holdsTexts(columns[i])) row[i] = texts[cell];
      });
  return parts;
}

const PARTS = readParts();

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
  const { columns, rows } = findTable(path) ?? { columns: [], rows: [] };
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

/** @returns {{boundaries: number[], pauses: [number, number][]} | undefined} */
function readSlices() {
  const [from, to] = ["start_ns", "end_ns"].map((key) => findFact(`timeline.${key}`)?.value ?? 0);
  const count = findTable("timeline.bins")?.rows.length ?? 0;
  const starts = Array.from({ length: count }, (_, i) => from + Math.ceil((i * (to - from)) / count));
  return count ? { boundaries: [...starts, to + 1], pauses: [] } : undefined;
}

const SLICES = readSlices();
