// The tree behind a flame graph, and the words for the figures of its boxes.

/**
 * @typedef {object} FrameRecord
 * @property {number | null} parent The index of an earlier record.
 * @property {string} name
 * @property {string} kind
 * @property {number} total
 * @property {number} self The weight of the stacks that end at this box.
 * @property {string | null} [file]
 * @property {number | null} [line] The heaviest line of the box.
 * @property {number | null} [line_total] Its weight, unless it is the only one.
 */
/**
 * @typedef {object} FrameLinks
 * @property {Frame | undefined} parent
 * @property {Frame[]} children The heaviest first.
 * @property {string} id A hash of the names from the root, so it is the same in any selection.
 */
/** @typedef {Omit<FrameRecord, "parent"> & FrameLinks} Frame */
/**
 * @typedef {object} Tree
 * @property {Frame} root
 * @property {Map<string, Frame>} byId
 * @property {Format} format
 * @property {boolean} isPruned Some boxes were too small to be kept.
 * @property {boolean} [isLowerBound] A named box may lack some of its weight.
 */

/**
 * The 32-bit FNV-1a hash.
 * @param {string} text
 */
function hashText(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/**
 * The nodes that did not fit in the page become one box under their parent, so widths stay true.
 * There is no tree without weight.
 * @param {FrameRecord[]} records
 * @param {Format} format
 * @returns {Tree | undefined}
 */
function buildTree(records, format) {
  if (!records[0]?.total) return undefined;
  /** @type {Map<string, Frame>} */
  const byId = new Map();
  /** @type {(record: Omit<FrameRecord, "parent">, parent: Frame | undefined) => Frame} */
  const add = (record, parent) => {
    let id = hashText(`${parent?.id} ${record.name}`).toString(36);
    while (byId.has(id)) id += "_";
    const frame = { ...record, parent, children: [], id };
    parent?.children.push(frame);
    byId.set(id, frame);
    return frame;
  };
  /** @type {Frame[]} */
  const frames = [];
  for (const record of records)
    frames.push(add(record, record.parent === null ? undefined : frames[record.parent]));
  for (const frame of frames) {
    frame.children.sort((a, b) => b.total - a.total);
    const total =
      frame.children.reduce((rest, part) => rest - part.total, frame.total - frame.self);
    if (total > 0) add({ name: "(smaller)", kind: "note", total, self: total }, frame);
  }
  return { root: frames[0], byId, isPruned: byId.size > frames.length, format };
}

/** @type {Format} */
function formatSamples(count) {
  return `${FORMATS.count(count)} sample${count === 1 ? "" : "s"}`;
}

/** @param {string} key */
function readTree(key) {
  const isBytes = findTable(`flames.${key}`)?.columns.some(({ type }) => type === "bytes");
  return buildTree(recordsOf(`flames.${key}`), isBytes ? FORMATS.bytes : formatSamples);
}

/**
 * Returns the frames above this one, from the root down.
 * @param {Frame} frame
 */
function ancestorsOf(frame) {
  /** @type {Frame[]} */
  const ancestors = [];
  for (let above = frame.parent; above; above = above.parent) ancestors.unshift(above);
  return ancestors;
}

/**
 * @param {Tree} tree
 * @param {number} weight
 */
function describeWeight(tree, weight) {
  return `${tree.format(weight)} (${FORMATS.fraction(weight / tree.root.total)})`;
}

/**
 * In an inverted tree, all the weight of a box belongs to the function or type at the first level.
 * A stack ends there at its outermost caller, so `self` is not what a function did itself.
 * @param {Tree} tree
 * @param {Frame} frame
 * @param {boolean} isInverted
 */
function describeFigures(tree, frame, isInverted) {
  const least = tree.isLowerBound && frame.parent && frame.kind !== "note" ? "at least " : "";
  const total = least + describeWeight(tree, frame.total);
  if (!isInverted) {
    const hasOwn = frame.children.length && frame.self;
    return hasOwn ? `${total}, itself ${least}${describeWeight(tree, frame.self)}` : total;
  }
  const [root, first] = ancestorsOf(frame);
  if (first) return `${total} ${first.kind === "type" ? "of" : "spent in"} ${first.name}`;
  return root && frame.kind !== "type" && frame.kind !== "note" ? `itself ${total}` : total;
}

/**
 * @param {Tree} tree
 * @param {Frame} frame
 */
function describeSource(tree, { file, line, line_total }) {
  const place = `${file ?? ""}${line ? `:${line}` : ""}`;
  return line && line_total ? `${place} has ${tree.format(line_total)}` : place;
}

/**
 * @param {Frame} frame
 * @param {Query} query
 */
function frameMatches(frame, query) {
  return !query.isEmpty && frame.kind !== "note" && query.isIn(frame.name);
}

/**
 * @param {Tree} tree
 * @param {Query} query
 */
function describeMatches(tree, query) {
  if (query.isEmpty) return "";
  // A matching box inside another matching box is not counted again.
  /** @type {(sum: number, frame: Frame) => number} */
  const addMatches = (sum, frame) =>
    frameMatches(frame, query) ? sum + frame.total : frame.children.reduce(addMatches, sum);
  const weight = addMatches(0, tree.root);
  const isPartial = tree.isPruned || tree.isLowerBound;
  if (weight === 0) return isPartial ? "No match among the larger boxes" : "No match";
  return `Matches: ${isPartial ? "at least " : ""}${describeWeight(tree, weight)}`;
}
