// Formats numbers in the same way as the text output.

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const TIME_UNITS = ["ns", "µs", "ms", "s"];

/**
 * Writes three significant digits, in the largest unit that keeps the number at 1 or above.
 * @param {number} amount
 * @param {number} step
 * @param {string[]} units
 */
function formatScaled(amount, step, units) {
  let unit = 0;
  for (; unit + 1 < units.length && amount >= step - 0.5; unit++) amount /= step;
  const decimals = unit === 0 ? 0 : Number(amount < 99.95) + Number(amount < 9.995);
  return `${amount.toFixed(decimals)} ${units[unit]}`;
}

/** @typedef {(value: number) => string} Format */

/** @type {Record<string, Format>} By the type of a column. */
const FORMATS = {
  id: String,
  count: (count) => count.toLocaleString("en-US"),
  bytes: (bytes) => formatScaled(bytes, 1024, BYTE_UNITS),
  duration: (ns) => formatScaled(ns, 1000, TIME_UNITS),
  time: (ns) => `${(Math.floor(ns / 1000) / 1e6).toFixed(6)}s`,
  fraction: (fraction) => `${(100 * fraction).toFixed(1)}%`,
};

/**
 * Drops trailing zeros for an axis, so that 2.00 ms becomes 2 ms.
 * @param {Format} format
 * @returns {Format}
 */
function withoutZeros(format) {
  return (value) => format(value).replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1");
}

/** @param {string} notice */
function asSentence(notice) {
  return `${notice.charAt(0).toUpperCase()}${notice.slice(1)}.`;
}
