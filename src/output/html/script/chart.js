// What the charts share: their look, and the ticks of their axes.

const DARK_SCHEME = window.matchMedia("(prefers-color-scheme: dark)");
const PIXELS_PER_X_TICK = 110;
const PIXELS_PER_Y_TICK = 22;

/** @param {string} name Of a colour in style/page.css. */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @returns {ChartOptions} */
function chartLook() {
  return {
    legend: "never",
    axisLabelFontSize: 11,
    axisLineColor: colour("faint"),
    gridLineColor: colour("line"),
    gridLineWidth: 1,
    strokeWidth: 1.5,
    fillAlpha: 0.16,
    rightGap: 8,
  };
}

/**
 * Rounds up to the next of 1, 2, 5, 10, 20 and so on.
 * @param {number} least
 */
function decimalStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {number} least */
function binaryStep(least) {
  return 2 ** Math.ceil(Math.log2(Math.max(least, 1)));
}

/**
 * @param {number} min
 * @param {number} max
 * @param {number} step
 * @param {Format} format
 * @returns {Tick[]}
 */
function ticksEvery(min, max, step, format) {
  const first = Math.ceil(min / step);
  const count = Math.floor(max / step) - first + 1;
  return Array.from({ length: count }, (_, i) => (first + i) * step).map((v) => ({
    v,
    label: format(v),
  }));
}

/**
 * Makes the ticks of an axis that starts at 0. The tick at 0 needs no label.
 * @param {(least: number) => number} round
 * @param {Format} format
 * @returns {ChartAxis}
 */
function valueAxis(round, format) {
  return {
    axisLabelWidth: 72,
    ticker: (min, max, pixels) => {
      const step = round(((max - min) * PIXELS_PER_Y_TICK) / Math.max(pixels, 1));
      return ticksEvery(step, max, step, withoutZeros(format));
    },
  };
}

/**
 * Formats a time in seconds, with enough digits to show a difference of `stepNs`.
 * @param {number} ns
 * @param {number} stepNs
 */
function formatMoment(ns, stepNs) {
  const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(stepNs)), 0), 9);
  return `${(ns / 1e9).toFixed(decimals)}s`;
}

/** @type {Ticker} */
const timeTicker = (min, max, pixels) => {
  const step = decimalStep((Math.max(max - min, 1) * PIXELS_PER_X_TICK) / Math.max(pixels, 1));
  return ticksEvery(min, max, step, (ns) => formatMoment(ns, step));
};

/**
 * @param {string} label
 * @param {string} colourName
 * @param {Gauge["shape"]} shape
 */
function makeKey(label, colourName, shape = "area") {
  const key = make("span", `key ${shape}`, label);
  key.style.setProperty("--swatch", `var(--${colourName})`);
  return key;
}
