// Turns a range of time, or a pause, into a selection. The run is cut into slices, and the page has
// figures only for whole slices, so a selection always lies between two of their boundaries.

/** @typedef {{since: number, until: number}} Stretch In ns, including both ends. */
/** @typedef {{entry: number, start_ns: number, duration_ns: number}} PauseTimes */

/** The time at which each slice begins, and then the time just after the last one. */
const BOUNDARIES = SLICES?.boundaries ?? [];
const CAN_SELECT = BOUNDARIES.length > 2;

/** The first slice of the stretch that led to a pause, by the pause's entry. */
const FIRST_SLICES = new Map(SLICES?.pauses);

/**
 * Returns the index of the first boundary at or after a time, or else of the last boundary.
 * @param {number} ns
 */
function boundaryFrom(ns) {
  const index = BOUNDARIES.findIndex((boundary) => boundary >= ns);
  return index < 0 ? BOUNDARIES.length - 1 : index;
}

/** @param {number} ns */
function nearestBoundary(ns) {
  const next = boundaryFrom(ns);
  return next > 0 && ns - BOUNDARIES[next - 1] < BOUNDARIES[next] - ns ? next - 1 : next;
}

/**
 * @param {number} first The index of a boundary, like `end`.
 * @param {number} end
 * @returns {Stretch}
 */
function stretchBetween(first, end) {
  return { since: BOUNDARIES[first], until: BOUNDARIES[end] - 1 };
}

/**
 * Moves each end to its nearest boundary. If they meet, the result is the slice around the middle.
 * @param {number} fromNs
 * @param {number} toNs
 */
function snapToSlices(fromNs, toNs) {
  const [first, end] = [Math.min(fromNs, toNs), Math.max(fromNs, toNs)].map(nearestBoundary);
  if (first < end) return stretchBetween(first, end);
  const next = Math.max(boundaryFrom(Math.floor((fromNs + toNs) / 2) + 1), 1);
  return stretchBetween(next - 1, next);
}

/**
 * Whether the page has boundaries at both ends of what led to the pause.
 * @param {PauseTimes} pause
 */
function isIsolated({ entry }) {
  return FIRST_SLICES.has(entry);
}

/**
 * Returns what led to a pause: the time from the end of the previous pause to its own end. If the
 * page has no boundaries there, the result is the slices around the pause.
 * @param {PauseTimes} pause
 */
function stretchOfPause({ entry, start_ns, duration_ns }) {
  const first = FIRST_SLICES.get(entry) ?? Math.max(boundaryFrom(start_ns) - 1, 0);
  return stretchBetween(first, Math.max(boundaryFrom(start_ns + duration_ns), first + 1));
}

/**
 * Reads a selection from the page's address, which anyone may have edited.
 * @param {string | null} since
 * @param {string | null} until
 * @returns {Stretch | undefined}
 */
function readSelection(since, until) {
  if (!CAN_SELECT || (!since && !until)) return undefined;
  const from = since ? Number(since) : BOUNDARIES[0];
  const to = until ? Number(until) + 1 : BOUNDARIES[BOUNDARIES.length - 1];
  return Number.isFinite(from) && Number.isFinite(to) ? snapToSlices(from, to) : undefined;
}
