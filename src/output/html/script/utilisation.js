// The curve of minimum mutator utilisation.

/** @type {Ticker} */
const decadeTicker = (min, max, pixels) => {
  const [low, high] = [Math.log10(min), Math.log10(max)];
  const step = Math.ceil(((high - low) * PIXELS_PER_X_TICK) / 2 / Math.max(pixels, 1));
  const label = withoutZeros(FORMATS.duration);
  return ticksEvery(low, high, step, String).map(({ v }) => ({
    v: 10 ** v,
    label: label(10 ** v),
  }));
};

/** @param {HTMLElement} host */
function showUtilisation(host) {
  const hasOwnTime = !!findTable("timeline.program_utilisation")?.rows.length;
  /** @type {{window_ns: number, utilisation: number}[]} */
  const points = recordsOf(`timeline.${hasOwnTime ? "program_" : ""}utilisation`);
  host.hidden = points.length < 2;
  if (host.hidden) return;
  const readout = make("output", "");
  const canvas = make("div", "chart");
  host.append(
    make("div", "tools", make("h3", "", "Minimum mutator utilisation"), readout),
    canvas,
    make(
      "p",
      "hint",
      "The share left to the program in the worst window of each length.",
      hasOwnTime ? " The time of gctrail's own snapshots and collections is left out." : "",
    ),
  );
  const look = () => ({ ...chartLook(), colors: [colour("heap")] });
  const rows = points.map((point) => [point.window_ns, point.utilisation]);
  const chart = new Dygraph(canvas, rows, {
    ...look(),
    labels: ["window", "utilisation"],
    fillGraph: true,
    valueRange: [0, 1.05],
    interactionModel: {},
    axes: {
      x: { logscale: true, ticker: decadeTicker },
      y: { ...valueAxis(() => 0.25, FORMATS.fraction), axisLabelWidth: 40 },
    },
    highlightCallback: (_event, _x, _points, row) => {
      const [windowNs, share] = rows[row];
      readout.textContent = `${FORMATS.fraction(share)} of any ${FORMATS.duration(windowNs)}`;
    },
    unhighlightCallback: () => (readout.textContent = ""),
  });
  DARK_SCHEME.addEventListener("change", () => chart.updateOptions(look()));
}
