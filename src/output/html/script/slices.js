// Adds up the slices of a stretch. slice_data.h describes the data.

/** @typedef {Record<string, number>} Sums By the names that their series gives them. */
/**
 * @typedef {object} KeySums
 * @property {number} key
 * @property {Sums} sums
 * @property {boolean} isLowerBound The page had no room for all of the key's row.
 */
/**
 * @typedef {object} SeriesSums
 * @property {KeySums[]} keys Those that have anything in the stretch.
 * @property {Sums} total Exact, whatever was left out.
 * @property {boolean} hasRemainder
 */

/**
 * Returns a function that gives the next number each time. It multiplies, since JavaScript's shifts
 * keep only 32 bits.
 * @param {string} base64
 */
function makeNumberReader(base64) {
  const bytes = atob(base64);
  let at = 0;
  return () => {
    if (at >= bytes.length) return NaN;
    for (let number = 0, place = 1; ; place *= 128) {
      const byte = bytes.charCodeAt(at++);
      number += (byte & 127) * place;
      if (!(byte >= 128)) return number;
    }
  };
}

/**
 * @param {Series} series
 * @param {Stretch} stretch
 * @returns {SeriesSums}
 */
function sumSeries(series, { since, until }) {
  const [first, end] = [boundaryFrom(since), boundaryFrom(until + 1)];
  const names = series.sums.split(" ");
  const zeros = () => Object.fromEntries(names.map((name) => [name, 0]));
  const next = makeNumberReader(series.cells);
  const total = zeros();
  /** @type {Map<number, {sums: Sums, cutSlices: number}>} */
  const byKey = new Map();
  let cutSlices = 0;
  /** @param {Sums} [sums] */
  const readSums = (sums) => {
    for (const name of names) {
      const amount = next();
      total[name] += amount;
      if (sums) sums[name] += amount;
    }
  };
  for (let slice = 0; slice < end; slice++) {
    const head = next();
    const [count, isCut] = [head >> 1, head & 1];
    if (slice < first) {
      for (let i = count * (names.length + 1) + isCut * names.length; i > 0; i--) next();
      continue;
    }
    cutSlices += isCut;
    if (isCut) readSums();
    for (let i = 0; i < count; i++) {
      const key = next();
      const found = byKey.get(key) ?? { sums: zeros(), cutSlices: 0 };
      byKey.set(key, found);
      found.cutSlices += isCut;
      readSums(found.sums);
    }
  }
  const keys = [...byKey].map(([key, found]) => {
    const doubtfulSlices = [0, cutSlices - found.cutSlices, cutSlices][Number(series.cuts?.[key])];
    return { key, sums: found.sums, isLowerBound: doubtfulSlices > 0 };
  });
  return { keys, total, hasRemainder: cutSlices > 0 };
}

/**
 * Returns a cell of a key's label, or null if the labels have no such column.
 * @param {Series} series
 * @param {number} key
 * @param {string} column
 */
function labelCell({ labels }, key, column) {
  return cellOf(labels, labels.rows[key], column) ?? null;
}

/**
 * @param {Sums} target
 * @param {Sums} more
 * @param {number} sign
 */
function addSums(target, more, sign = 1) {
  for (const name in more) target[name] = (target[name] ?? 0) + sign * more[name];
  return target;
}

/**
 * Returns the part of the total that none of the keys has.
 * @param {SeriesSums} sums
 */
function remainderOf({ keys, total }) {
  return keys.reduce((rest, { sums }) => addSums(rest, sums, -1), { ...total });
}
