// The lanes of the timeline. A lane is one chart, and computes what to draw for the time in view.

const PIXELS_PER_BIN = 4;
const LEAST_PAUSE_PIXELS = 2;

/** @typedef {{from: number, to: number}} Span In nanoseconds. */
/** @typedef {{start_ns: number, duration_ns: number, generation: Cell, work: string}} Pause */
/** @typedef {{time_ns: number, bytes: number}} Reading */
/**
 * @typedef {object} Drawing
 * @property {ChartRow[]} rows
 * @property {number} peak The highest value in view.
 * @property {(row: number) => string} describe
 * @property {ChartOptions} options
 */
/**
 * @typedef {object} Lane
 * @property {string} id
 * @property {string} title
 * @property {HTMLElement[]} keys
 * @property {Format} format
 * @property {(least: number) => number} step Between the ticks of its axis.
 * @property {(view: Span, pixels: number) => Drawing} draw
 */

/** @param {number[]} values */
function highest(values) {
  return values.reduce((a, b) => Math.max(a, b), 0);
}

/**
 * Returns the rows in view, and one more on either side so that the line reaches the edges.
 * @param {ChartRow[]} rows
 * @param {Span} view
 */
function rowsInView(rows, view) {
  return rows.filter(
    (row, i) => Number((rows[i + 1] ?? row)[0]) >= view.from && Number(row[0]) <= view.to,
  );
}

/**
 * @param {Span} whole
 * @returns {Lane | undefined}
 */
function heapLane(whole) {
  /** @type {Reading[]} */
  const sizes = recordsOf("timeline.heap_sizes");
  /** @type {Reading[]} */
  const alive = recordsOf("timeline.live_sizes");
  if (sizes.length + alive.length === 0) return undefined;
  const steps = [...sizes, ...sizes.slice(-1).map(({ bytes }) => ({ time_ns: whole.to, bytes }))];
  const stepRows = steps.map(({ time_ns, bytes }) => [time_ns, bytes, null]);
  const dotRows = alive.map(({ time_ns, bytes }) => [time_ns, null, bytes]);
  const rows = [...stepRows, ...dotRows].sort((a, b) => Number(a[0]) - Number(b[0]));
  /** @param {number} row */
  const describe = (row) => {
    const [time, size, live] = rows[row].map(Number);
    const what = rows[row][1] === null ? `${FORMATS.bytes(live)} alive` : FORMATS.bytes(size);
    return `${what} at ${FORMATS.time(time)}`;
  };
  return {
    id: "heap",
    title: "Heap size",
    keys: alive.length ? [makeKey("alive in a snapshot", "live")] : [],
    format: FORMATS.bytes,
    step: binaryStep,
    draw: (view) => ({
      rows,
      peak: highest(
        [...rowsInView(stepRows, view), ...rowsInView(dotRows, view)].map((row) =>
          Number(row[1] ?? row[2]),
        ),
      ),
      describe,
      options: {
        labels: ["time", "size", "alive"],
        colors: [colour("heap"), colour("live")],
        connectSeparatedPoints: true,
        series: {
          size: { stepPlot: true, fillGraph: true },
          alive: { strokeWidth: 0, drawPoints: true, pointSize: 3 },
        },
      },
    }),
  };
}

/**
 * Turns the amounts of the bins into rates. Bins are joined until they are wide enough to see.
 * @param {number[]} amounts Of equal bins.
 * @param {Span} whole
 * @param {string} colourName
 * @param {number} scale Turns the amount for a nanosecond into the value shown.
 * @param {Format} format
 * @returns {Lane["draw"]}
 */
function drawFlow(amounts, whole, colourName, scale, format) {
  const binNs = (whole.to - whole.from) / amounts.length;
  return (view, pixels) => {
    const joined = Math.ceil((((view.to - view.from) / binNs) * PIXELS_PER_BIN) / pixels);
    /** @type {number[][]} */
    const rows = [];
    for (let first = 0; first < amounts.length; first += joined) {
      const group = amounts.slice(first, first + joined);
      const sum = group.reduce((a, b) => a + b);
      rows.push([whole.from + first * binNs, (scale * sum) / (group.length * binNs)]);
    }
    rows.push([whole.to, rows[rows.length - 1][1]]);
    const over = FORMATS.duration(joined * binNs);
    return {
      rows,
      peak: highest(rowsInView(rows, view).map((row) => Number(row[1]))),
      describe: (row) => `${format(rows[row][1])} over ${over} at ${FORMATS.time(rows[row][0])}`,
      options: {
        labels: ["time", "flow"],
        colors: [colour(colourName)],
        stepPlot: true,
        fillGraph: true,
      },
    };
  };
}

/** @returns {{allocated: number, paused_ns: number}[]} */
function readBins() {
  return recordsOf("timeline.bins");
}

/**
 * @param {Span} whole
 * @returns {Lane | undefined}
 */
function allocationLane(whole) {
  if (findFact("advice.allocations")) return undefined;
  /** @type {Format} */
  const format = (bytes) => `${FORMATS.bytes(bytes)}/s`;
  return {
    id: "allocation",
    title: `Allocation rate${findFact("report.estimated")?.value ? ", from samples" : ""}`,
    keys: [],
    format,
    step: binaryStep,
    draw: drawFlow(
      readBins().map((bin) => bin.allocated),
      whole,
      "rate",
      1e9,
      format,
    ),
  };
}

/**
 * The share of time paused also includes the pauses that did not fit in the page one by one.
 * @param {Span} whole
 * @returns {Lane}
 */
function pausedLane(whole) {
  return {
    id: "paused",
    title: "Time paused",
    keys: [],
    format: (share) => `${Number((100 * share).toPrecision(3))}%`,
    step: decimalStep,
    draw: drawFlow(
      readBins().map((bin) => bin.paused_ns),
      whole,
      "young",
      1,
      FORMATS.fraction,
    ),
  };
}

/** @param {Pause} pause */
function isOld(pause) {
  return typeof pause.generation === "number" && pause.generation > 0;
}

/**
 * @param {Pause[]} pauses
 * @param {Span} view
 */
function pausesInView(pauses, view) {
  return pauses.filter((p) => p.start_ns <= view.to && p.start_ns + p.duration_ns >= view.from);
}

/**
 * Each pause is a bar whose height is its duration. No bar is drawn too thin to see.
 * @param {Pause[]} pauses The longest first, so that a shorter one is drawn in front of it.
 * @returns {ChartOptions["plotter"]}
 */
function plotPauses(pauses) {
  return ({ drawingContext, dygraph }) => {
    const [from, to] = dygraph.xAxisRange();
    const [young, old] = [colour("young"), colour("old")];
    const [floor, edge] = [dygraph.toDomYCoord(0), dygraph.toDomXCoord(to)];
    for (const pause of pausesInView(pauses, { from, to })) {
      const left = Math.min(
        dygraph.toDomXCoord(Math.max(pause.start_ns, from)),
        edge - LEAST_PAUSE_PIXELS,
      );
      const right = dygraph.toDomXCoord(Math.min(pause.start_ns + pause.duration_ns, to));
      const height = Math.max(floor - dygraph.toDomYCoord(pause.duration_ns), LEAST_PAUSE_PIXELS);
      drawingContext.fillStyle = isOld(pause) ? old : young;
      drawingContext.fillRect(
        left,
        floor - height,
        Math.max(right - left, LEAST_PAUSE_PIXELS),
        height,
      );
    }
  };
}

/**
 * @param {Pause[]} pauses The longest first.
 * @returns {Lane | undefined}
 */
function pauseLane(pauses) {
  if (pauses.length === 0) return undefined;
  /** @type {Lane["draw"]} */
  const draw = (view, pixels) => {
    const visible = pausesInView(pauses, view);
    // If several pauses are under the pointer, describe the longest.
    /** @type {Map<number, Pause>} */
    const leaders = new Map();
    const slotNs = ((view.to - view.from) * 2 * PIXELS_PER_BIN) / pixels;
    for (const pause of visible) {
      const slot = Math.floor(pause.start_ns / slotNs);
      if (!leaders.has(slot)) leaders.set(slot, pause);
    }
    const told = visible.length ? [...leaders.values()] : pauses.slice(0, 1);
    told.sort((a, b) => a.start_ns - b.start_ns);
    return {
      rows: told.map((pause) => [pause.start_ns + pause.duration_ns / 2, pause.duration_ns]),
      peak: visible[0]?.duration_ns ?? 0,
      describe: (row) => {
        const { duration_ns, start_ns, work } = told[row];
        return `${FORMATS.duration(duration_ns)} at ${FORMATS.time(start_ns)} (${work})`;
      },
      options: { labels: ["time", "pause"], colors: [colour("ink")], plotter: plotPauses(pauses) },
    };
  };
  const hasMinor = pauses.some(({ work }) => work.includes("minor"));
  return {
    id: "pauses",
    title: "Pauses",
    keys: hasMinor ? [makeKey("minor", "young"), makeKey("major", "old")] : [],
    format: FORMATS.duration,
    step: (least) => decimalStep(Math.max(least, 1)),
    draw,
  };
}
