// The two charts of each leak: how it has grown, and when its objects were born.

const FIRST_CHARTED_LEAKS = 3;

/**
 * @typedef {object} ChartedLeak See report/page/leak_charts.h.
 * @property {number} rank
 * @property {string} type
 * @property {number} growth
 * @property {number[]} times_ns
 * @property {number[]} sizes
 * @property {string} about_sizes
 * @property {number[]} periods_ns
 * @property {number[]} ages
 * @property {string} about_ages
 */
/**
 * @typedef {object} LeakChart
 * @property {string} id
 * @property {string} title
 * @property {string} about
 * @property {number[][]} rows None if the trace does not show it.
 * @property {string} summary
 * @property {(row: number) => string} describe
 * @property {Ticker} ticker
 * @property {ChartOptions} options
 */

/**
 * @param {ChartedLeak} leak
 * @returns {LeakChart}
 */
function growthChart({ times_ns, sizes, about_sizes }) {
  const [first, last] = [sizes[0], sizes[sizes.length - 1]].map((n) => FORMATS.bytes(n ?? 0));
  const hasLength = times_ns[times_ns.length - 1] > times_ns[0];
  return {
    id: "growth",
    title: "Growth",
    about: hasLength ? about_sizes : "The trace shows its size at only one moment.",
    rows: hasLength ? times_ns.map((ns, i) => [ns, sizes[i]]) : [],
    summary: `From ${first} to ${last}`,
    describe: (row) => `${FORMATS.bytes(sizes[row])} at ${FORMATS.time(times_ns[row])}`,
    ticker: timeTicker,
    options: { fillGraph: true, drawPoints: true, pointSize: 2, xRangePad: 4 },
  };
}

/** @type {ChartOptions["plotter"]} */
const plotAges = ({ drawingContext, dygraph, points }) => {
  const width = 0.86 * (dygraph.toDomXCoord(1) - dygraph.toDomXCoord(0));
  drawingContext.fillStyle = colour("live");
  for (const { canvasx, canvasy } of points)
    drawingContext.fillRect(canvasx - width / 2, canvasy, width, dygraph.toDomYCoord(0) - canvasy);
};

/**
 * @param {ChartedLeak} leak
 * @returns {LeakChart}
 */
function ageChart({ periods_ns, ages, about_ages }) {
  const total = ages.reduce((a, b) => a + b, 0);
  return {
    id: "ages",
    title: "Ages",
    about: about_ages,
    rows: ages.map((bytes, i) => [i, bytes]),
    summary: `${FORMATS.bytes(total)} in all`,
    describe: (row) =>
      `${FORMATS.bytes(ages[row])}, born ${wordSpan(spanOf(periods_ns[row], periods_ns[row + 1]))}`,
    ticker: () => [
      { v: 0, label: "oldest" },
      { v: ages.length - 1, label: "newest" },
    ],
    options: { plotter: plotAges, dateWindow: [-0.5, ages.length - 0.5] },
  };
}

/**
 * @param {HTMLElement} host It must be on the page, because a chart needs to know its width.
 * @param {LeakChart} chart
 */
function showLeakChart(host, { id, title, about, rows, summary, describe, ticker, options }) {
  const readout = make("output", "", rows.length ? summary : "");
  const canvas = make("div", "chart");
  const heading = make("div", "lane-title", make("h4", "", title), readout);
  host.append(heading, ...(rows.length ? [canvas] : []), make("p", "hint", about));
  host.dataset.chart = id;
  if (!rows.length) return;
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${title}: ${rows.map((_, i) => describe(i)).join("; ")}`);
  const look = () => ({ ...chartLook(), colors: [colour("live")] });
  const chart = new Dygraph(canvas, rows, {
    ...look(),
    ...options,
    labels: ["x", "bytes"],
    valueRange: [0, highest(rows.map(([, bytes]) => bytes)) * HEADROOM || 1],
    interactionModel: {},
    axes: {
      x: { ticker, drawGrid: false, axisLabelWidth: 70 },
      y: valueAxis(binaryStep, FORMATS.bytes),
    },
    highlightCallback: (_event, _x, _points, row) => (readout.textContent = describe(row)),
    unhighlightCallback: () => (readout.textContent = summary),
  });
  DARK_SCHEME.addEventListener("change", () => chart.updateOptions(look()));
}

/** @param {HTMLElement} host */
function showLeakCharts(host) {
  /** @type {ChartedLeak[]} */
  const waiting = recordsOf("timeline.leaks");
  if (!waiting.length) return;
  const omitted = findTable("timeline.leaks")?.omitted;
  const more = make("p", "more");
  host.append(more);
  /** @param {number} count */
  const showNext = (count) => {
    for (const leak of waiting.splice(0, count)) {
      const places = [make("div", ""), make("div", "")];
      const name = make("code", "", leak.type);
      const growth = FORMATS.bytes(leak.growth);
      const heading = make("h3", "", `#${leak.rank} `, name, ` grew by ${growth}`);
      more.before(make("div", "leak", heading, make("div", "pair", ...places)));
      [growthChart(leak), ageChart(leak)].forEach((chart, i) => showLeakChart(places[i], chart));
    }
    const label = `Show the charts of ${waiting.length} more`;
    if (waiting.length) more.replaceChildren(makeButton(label, () => showNext(Infinity), "link"));
    else more.replaceChildren(omitted ? `The page has no charts for ${omitted} smaller ones.` : "");
  };
  showNext(FIRST_CHARTED_LEAKS);
}
