// Makes the flame graphs of a selection, in the way that flames.c makes those of the whole run.

const MAX_FLAME_DEPTH = 128;

// A box with a smaller share goes into "(smaller)". The larger limit applies to a graph with so
// many frames that building all its boxes would make the reader wait.
const LEAST_SHARE = 1e-5;
const LEAST_SHARE_OF_MANY = 2e-4;
const MANY_FRAMES = 200000;

/** @typedef {{name: string, kind: string, file?: string | null, line?: number | null}} Step */
/** @typedef {{steps: Step[], type?: string, amount: number}} Path From the innermost frame out. */
/** @typedef {{paths: Path[], isLowerBound: boolean}} Paths */

/** @type {Step} */
const LEFT_OUT_STEP = { name: LEFT_OUT, kind: "note" };
/** @type {Step} */
const UNKNOWN_STEP = { name: "(unknown)", kind: "note" };
/** @type {Step} */
const DEEPER_STEP = { name: "(deeper)", kind: "note" };

/**
 * @param {Series} series
 * @param {KeySums[]} stacks
 * @returns {Path[]}
 */
function pathsOf(series, stacks) {
  /** @type {Step[]} */
  const frames = recordsIn(series.labels);
  const next = makeNumberReader(series.nodes ?? "");
  const nodes = [{ caller: 0, step: UNKNOWN_STEP }];
  for (let back = next(); back > 0; back = next())
    nodes.push({ caller: nodes.length - back, step: frames[next()] });
  return stacks.map(({ key, sums }) => {
    const steps = [];
    for (let node = key; node > 0; node = nodes[node].caller) steps.push(nodes[node].step);
    return { steps, amount: sums.amount };
  });
}

/**
 * @param {Path} path Its innermost frame stands for a type.
 * @returns {Path}
 */
function withType({ steps: [type, ...steps], amount }) {
  return { steps, type: type.name, amount };
}

/**
 * Adds a path for what the others lack of the whole.
 * @param {Path[]} paths
 * @param {number} whole
 * @returns {Paths}
 */
function withRemainder(paths, whole) {
  const amount = paths.reduce((rest, path) => rest - path.amount, whole);
  const all = [...paths, { steps: [LEFT_OUT_STEP], amount }].filter((path) => path.amount > 0);
  return { paths: all, isLowerBound: all.some(({ steps }) => steps[0] === LEFT_OUT_STEP) };
}

/**
 * @param {Series} series
 * @param {Stretch} stretch
 * @param {boolean} hasTypes
 */
function stackPaths(series, stretch, hasTypes) {
  const { keys, total } = sumSeries(series, stretch);
  const paths = pathsOf(series, keys);
  return withRemainder(hasTypes ? paths.map(withType) : paths, total.amount);
}

/**
 * Returns the sums of each type's name.
 * @param {Series} series
 * @param {SeriesSums} sums
 * @param {string} column
 */
function sumsByType(series, { keys }, column) {
  /** @type {Map<string, {sums: Sums, isLowerBound: boolean}>} */
  const types = new Map();
  for (const { key, sums, isLowerBound } of keys) {
    const name = String(labelCell(series, key, column));
    const known = types.get(name) ?? { sums: {}, isLowerBound: false };
    types.set(name, {
      sums: addSums(known.sums, sums),
      isLowerBound: known.isLowerBound || isLowerBound,
    });
  }
  return types;
}

/**
 * Splits each type's total among its sampled stacks, as type_split.h describes. A type is not split
 * if the page lacks one of the sums that this needs.
 * @param {Series} types
 * @param {Stretch} stretch
 * @returns {Paths}
 */
function allocationPaths(types, stretch) {
  const { allocation_stacks: stacks, sampled_types: sampled } = SLICES?.series ?? {};
  const totals = sumSeries(types, stretch);
  const byType = sumsByType(types, totals, "type");
  /** @type {Path[]} */
  const paths = [];
  /** @type {Map<string | undefined, Path[]>} */
  const samples = new Map([...byType.keys()].map((type) => [type, []]));
  for (const path of stacks ? pathsOf(stacks, sumSeries(stacks, stretch).keys).map(withType) : [])
    (sampled ? samples.get(path.type) : paths)?.push(path);
  if (stacks && !sampled) return withRemainder(paths, totals.total.bytes);

  const sampleSums = sampled && sumSeries(sampled, stretch);
  const sampledByType = sampleSums && sumsByType(sampled, sampleSums, "name");
  for (const [type, { sums, isLowerBound }] of byType) {
    const ofSamples = sampledByType?.get(type);
    let left = sums.bytes;
    if (!stacks) {
      paths.push({ steps: [], type, amount: left });
      continue;
    }
    if (!isLowerBound && !(ofSamples ? ofSamples.isLowerBound : sampleSums.hasRemainder)) {
      const { bytes, estimates } = ofSamples?.sums ?? { bytes: 0, estimates: 0 };
      const whole = estimates ? sums.bytes : Math.min(bytes, sums.bytes);
      let [sampledSoFar, given] = [0, 0];
      for (const path of samples.get(type) ?? []) {
        sampledSoFar += path.amount;
        const amount = Math.round((sampledSoFar / Math.max(bytes, 1)) * whole) - given;
        paths.push({ ...path, amount });
        given += amount;
      }
      paths.push({ steps: [UNKNOWN_STEP], type, amount: sums.bytes - whole });
      left = whole - given;
    }
    paths.push({ steps: [LEFT_OUT_STEP], type, amount: left });
  }
  return withRemainder(paths, totals.total.bytes);
}

/**
 * Returns a path's boxes, from the root down.
 * @param {Path} path
 * @param {boolean} isInverted
 * @returns {Step[]}
 */
function boxesOf({ steps, type }, isInverted) {
  const types = type === undefined ? [] : [{ name: type, kind: "type" }];
  /** @type {Step[]} */
  const boxes = isInverted ? [...types, ...steps] : [...steps].reverse();
  boxes.splice(MAX_FLAME_DEPTH, Infinity, ...(boxes.length > MAX_FLAME_DEPTH ? [DEEPER_STEP] : []));
  return isInverted ? boxes : [...boxes, ...types];
}

/**
 * @param {Paths} paths
 * @param {boolean} isInverted
 * @param {Format} format
 */
function treeOfPaths({ paths, isLowerBound }, isInverted, format) {
  const all = paths.map((path) => ({ boxes: boxesOf(path, isInverted), amount: path.amount }));
  const whole = all.reduce((sum, { amount }) => sum + amount, 0);
  const frames = all.reduce((sum, { boxes }) => sum + boxes.length, 0);
  const least = whole * (frames > MANY_FRAMES ? LEAST_SHARE_OF_MANY : LEAST_SHARE);
  /** @type {FrameRecord[]} */
  const records = [];
  /** @type {(through: typeof all, depth: number, parent: number | null) => void} */
  const addBox = (through, depth, parent) => {
    /** @type {Map<Step, number>} */
    const lines = new Map();
    /** @type {Map<string, typeof all>} */
    const children = new Map();
    const { name, kind } = through[0].boxes[depth - 1] ?? { name: "all", kind: "note" };
    /** @type {FrameRecord} */
    const record = { parent, name, kind, total: 0, self: 0 };
    for (const path of through) {
      const [step, below] = [path.boxes[depth - 1], path.boxes[depth]];
      record.total += path.amount;
      if (step?.file) lines.set(step, (lines.get(step) ?? 0) + path.amount);
      if (!below) record.self += path.amount;
      else if (!children.get(below.name)?.push(path)) children.set(below.name, [path]);
    }
    if (record.total < least) return;
    const [heaviest] = [...lines].sort((a, b) => b[1] - a[1]);
    if (heaviest) {
      const [{ file, line }, amount] = heaviest;
      Object.assign(record, { file, line, line_total: amount < record.total ? amount : null });
    }
    const index = records.push(record) - 1;
    for (const child of children.values()) addBox(child, depth + 1, index);
  };
  if (whole > 0) addBox(all, 0, null);
  const tree = buildTree(records, format);
  return tree && { ...tree, isLowerBound };
}
