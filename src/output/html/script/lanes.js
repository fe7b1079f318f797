// The lanes of the timeline that show sizes and rates. A lane is one chart, and computes what to
// draw for the time in view.

const PIXELS_PER_BIN = 4;
/** How near to a point or a bar the pointer must come. */
const REACH_PIXELS = 8;

/** @typedef {{from: number, to: number}} Span In nanoseconds. */
/** @typedef {{time_ns: number, bytes: number}} Reading */
/**
 * @typedef {object} Drawing
 * @property {ChartRow[]} rows
 * @property {number} peak The highest value in view.
 * @property {(ns: number, reachNs: number) => string | undefined} describe What is at a moment.
 * @property {(ns: number, reachNs: number) => Pause | undefined} [pauseAt]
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
/**
 * @typedef {object} Gauge One series of sizes.
 * @property {Reading[]} readings In order of time.
 * @property {string} key Its words in the legend, or "" if the lane's title is enough.
 * @property {(bytes: string) => string} word
 * @property {string} colourName
 * @property {"area" | "line" | "dots"} shape An area holds each value until the next reading.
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

/** @type {Record<Gauge["shape"], ChartOptions>} */
const GAUGE_LOOKS = {
  area: { stepPlot: true, fillGraph: true },
  line: { drawPoints: true, pointSize: 1.75, strokeWidth: 1.25 },
  dots: { drawPoints: true, pointSize: 3, strokeWidth: 0 },
};

/**
 * Returns the reading that holds at a moment or, for points, the nearest one within reach.
 * @param {Gauge} gauge
 * @param {Span} view
 * @param {number} ns
 * @param {number} reachNs
 */
function readingAt({ readings, shape }, view, ns, reachNs) {
  if (shape === "area") return readings.filter(({ time_ns }) => time_ns <= ns).pop();
  const [from, to] = [Math.max(ns - reachNs, view.from), Math.min(ns + reachNs, view.to)];
  return readings
    .filter(({ time_ns }) => time_ns >= from && time_ns <= to)
    .sort((a, b) => Math.abs(a.time_ns - ns) - Math.abs(b.time_ns - ns))[0];
}

/**
 * Returns the highest value of a gauge that is drawn in view.
 * @param {Gauge} gauge
 * @param {Span} view
 */
function peakInView({ readings, shape }, view) {
  const inside = readings.filter(({ time_ns }) => time_ns >= view.from && time_ns <= view.to);
  const before = readings.filter(({ time_ns }) => time_ns < view.from).pop();
  const after = readings.find(({ time_ns }) => time_ns > view.to);
  const values = inside.map(({ bytes }) => bytes);
  /** @type {(a: Reading | undefined, b: Reading | undefined, ns: number) => number} */
  const between = (a, b, ns) =>
    a && b ? a.bytes + ((b.bytes - a.bytes) * (ns - a.time_ns)) / (b.time_ns - a.time_ns) : 0;
  if (shape === "area") values.push(before?.bytes ?? 0);
  if (shape === "line")
    values.push(
      between(before, inside[0] ?? after, view.from),
      between(inside[inside.length - 1] ?? before, after, view.to),
    );
  return highest(values);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Gauge[]} all
 * @param {Span} whole
 * @returns {Lane | undefined}
 */
function sizeLane(id, title, all, whole) {
  const gauges = all.filter(({ readings }) => readings.length);
  if (gauges.length === 0) return undefined;
  const rows = gauges
    .flatMap(({ readings, shape }, index) => {
      const last = { time_ns: whole.to, bytes: readings[readings.length - 1].bytes };
      return [...readings, ...(shape === "area" ? [last] : [])].map(({ time_ns, bytes }) => [
        time_ns,
        ...gauges.map((_, i) => (i === index ? bytes : null)),
      ]);
    })
    .sort((a, b) => Number(a[0]) - Number(b[0]));
  // A single reading at the end of the run would have no width.
  const looks = gauges.map(({ shape, readings }) =>
    readings.length > 1 ? GAUGE_LOOKS[shape] : { drawPoints: true, ...GAUGE_LOOKS[shape] },
  );
  /** @type {Lane["draw"]} */
  const draw = (view) => ({
    rows,
    peak: highest(gauges.map((gauge) => peakInView(gauge, view))),
    describe: (ns, reachNs) => {
      const found = gauges.flatMap((gauge) => {
        const reading = readingAt(gauge, view, ns, reachNs);
        return reading ? { ...gauge, ...reading } : [];
      });
      const words = found.map(({ word, bytes }) => word(FORMATS.bytes(bytes))).join(", ");
      const time = found.find(({ shape }) => shape !== "area")?.time_ns ?? ns;
      return words ? `${words} at ${FORMATS.time(time)}` : undefined;
    },
    options: {
      labels: ["time", ...gauges.map((_, i) => `gauge${i}`)],
      colors: gauges.map(({ colourName }) => colour(colourName)),
      connectSeparatedPoints: true,
      series: Object.fromEntries(looks.map((look, i) => [`gauge${i}`, look])),
    },
  });
  const keys = gauges.flatMap(({ key, colourName, shape }) =>
    key ? makeKey(key, colourName, shape) : [],
  );
  return { id, title, keys, format: FORMATS.bytes, step: binaryStep, draw };
}

/**
 * @param {string} key
 * @returns {Reading[]}
 */
function readGauge(key) {
  return recordsOf(`timeline.${key}_sizes`);
}

/** @param {Span} whole */
function heapLane(whole) {
  const isEstimated = !!findFact("timeline.used_is_estimated")?.value;
  const alive = [...readGauge("live"), ...readGauge("surviving")];
  const estimates = readGauge("estimated_live");
  const used = readGauge("used");
  // Where every collection is a full one, what is in use after it is what is alive.
  const proven = new Set([...alive, ...estimates].map(({ time_ns }) => time_ns));
  const showsMore = used.some(({ time_ns }) => !proven.has(time_ns));
  /** @type {Gauge[]} */
  const gauges = [
    {
      readings: readGauge("heap"),
      key: "size",
      word: (bytes) => bytes,
      colourName: "heap",
      shape: "area",
    },
    {
      readings: showsMore ? used : [],
      key: `left by each collection, old garbage included${isEstimated ? " (estimate)" : ""}`,
      word: (bytes) => `${isEstimated ? "about " : ""}${bytes} left`,
      colourName: "faint",
      shape: "line",
    },
    {
      readings: estimates,
      key: "alive (estimate)",
      word: (bytes) => `about ${bytes} alive`,
      colourName: "estimate",
      shape: "dots",
    },
    {
      readings: alive.sort((a, b) => a.time_ns - b.time_ns),
      key: readGauge("surviving").length ? "alive" : "alive in a snapshot",
      word: (bytes) => `${bytes} alive`,
      colourName: "live",
      shape: "dots",
    },
  ];
  return sizeLane("heap", "Heap", gauges, whole);
}

/**
 * The recorder logs the size only when it has changed. A line between two readings would turn a
 * late jump into a slow rise, which looks like a leak.
 * @param {Span} whole
 */
function residentLane(whole) {
  /** @type {Gauge} */
  const gauge = {
    readings: readGauge("resident"),
    key: "",
    word: (bytes) => bytes,
    colourName: "resident",
    shape: "area",
  };
  return sizeLane("resident", "Resident size of the process", [gauge], whole);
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
      describe: (ns) => {
        const [time, value] = rows[Math.floor((ns - whole.from) / (joined * binNs))] ?? rows[0];
        return `${format(value)} over ${over} at ${FORMATS.time(time)}`;
      },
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
  const hasOwnTime = !!findTable("timeline.program_utilisation")?.rows.length;
  return {
    id: "paused",
    title: `Time paused${hasOwnTime ? ", without gctrail's own" : ""}`,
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
