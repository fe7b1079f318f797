// Stacks the lanes on one axis of time, and zooms them together.

const LEAST_VIEW_NS = 1000;
const HEADROOM = 1.12;

class LaneView {
  /**
   * @param {Lane} lane
   * @param {boolean} hasTimeAxis
   * @param {Timeline} timeline
   */
  constructor(lane, hasTimeAxis, timeline) {
    this.lane = lane;
    this.hasTimeAxis = hasTimeAxis;
    this.timeline = timeline;
    this.readout = make("output", "");
    this.canvas = make("div", hasTimeAxis ? "chart with-axis" : "chart");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `${lane.title} over time`);
    const title = make("div", "lane-title", make("h3", "", lane.title), ...lane.keys, this.readout);
    this.element = make("div", "", title, this.canvas);
    this.element.dataset.lane = lane.id;
    /** @type {Dygraph | undefined} */
    this.chart = undefined;
    this.canvas.addEventListener("wheel", (event) => this.zoomByWheel(event), { passive: false });
  }

  /**
   * A plain turn of the wheel still scrolls the page. A pinch on a touchpad comes with Ctrl.
   * @param {WheelEvent} event
   */
  zoomByWheel(event) {
    if (!event.ctrlKey || !this.chart) return;
    event.preventDefault();
    const [pixel] = this.chart.eventToDomCoords(event);
    this.timeline.zoom(
      2 ** (Math.max(-50, Math.min(event.deltaY, 50)) / 100),
      this.chart.toDataXCoord(pixel),
    );
  }

  /** @param {Span} view */
  draw(view) {
    const { rows, peak, describe, options } = this.lane.draw(
      view,
      Math.max(this.canvas.clientWidth, 1),
    );
    const summary = `Highest in view: ${this.lane.format(peak)}`;
    this.readout.textContent = summary;
    /** @type {ChartOptions} */
    const all = {
      ...chartLook(),
      ...options,
      dateWindow: [view.from, view.to],
      valueRange: [0, peak * HEADROOM || 1],
      axes: {
        x: { ticker: timeTicker, drawAxis: this.hasTimeAxis, axisLabelWidth: 100 },
        y: valueAxis(this.lane.step, this.lane.format),
      },
      highlightCallback: (_event, _x, _points, row) => (this.readout.textContent = describe(row)),
      unhighlightCallback: () => (this.readout.textContent = summary),
    };
    if (this.chart) this.chart.updateOptions({ ...all, file: rows });
    else this.chart = new Dygraph(this.canvas, rows, { ...all, ...this.interaction() });
  }

  /**
   * Uses the chart library's dragging. Its touch gestures would keep the page from scrolling.
   * @returns {ChartOptions}
   */
  interaction() {
    return {
      interactionModel: {
        mousedown: Dygraph.defaultInteractionModel.mousedown,
        dblclick: () => this.timeline.show(this.timeline.whole),
        willDestroyContextMyself: true,
      },
      drawCallback: (chart) => this.timeline.follow(chart),
    };
  }
}

class Timeline {
  /**
   * @param {HTMLElement} host
   * @param {Span} whole
   */
  constructor(host, whole) {
    this.host = host;
    this.whole = this.view = whole;
    this.isDrawing = false;
    /** @type {Pause[]} */
    this.pauses = recordsOf("timeline.pauses");
    const omitted = findTable("timeline.pauses")?.omitted ?? 0;
    const lanes = [
      heapLane(whole),
      allocationLane(whole),
      omitted ? pausedLane(whole) : undefined,
      pauseLane(this.pauses),
    ].flatMap((lane) => lane ?? []);
    /** @type {LaneView[]} */
    this.lanes = lanes.map((lane, i) => new LaneView(lane, i === lanes.length - 1, this));
    this.range = make("output", "range");
    this.reset = makeButton("Reset zoom", () => this.show(whole));
    if (lanes.length)
      host.append(this.makeTools(), ...this.lanes.map((lane) => lane.element), makeHint(omitted));
    host.append(...["heap_size", "allocations", "pauses"].flatMap(makeAdvice));
    this.show(whole);
    DARK_SCHEME.addEventListener("change", () => this.show(this.view));
  }

  makeTools() {
    const tools = make("div", "tools", this.range);
    if (this.pauses.length)
      tools.append(makeButton("Longest pause", () => this.showPause(this.pauses[0])));
    tools.append(
      makeButton("Earlier", () => this.pan(-0.5)),
      makeButton("Later", () => this.pan(0.5)),
      makeButton("Zoom in", () => this.zoom(0.5)),
      makeButton("Zoom out", () => this.zoom(2)),
      this.reset,
    );
    return tools;
  }

  /** @param {Span} wanted It is moved and cut to fit the trace. */
  show(wanted) {
    const whole = this.whole;
    const length = Math.min(
      Math.max(wanted.to - wanted.from, LEAST_VIEW_NS),
      whole.to - whole.from,
    );
    const from = Math.max(whole.from, Math.min(wanted.from, whole.to - length));
    this.view = { from, to: from + length };
    this.isDrawing = true;
    for (const lane of this.lanes) lane.draw(this.view);
    this.isDrawing = false;
    const ends = [from, from + length].map((ns) => formatMoment(ns, length / 100));
    this.range.textContent = `${ends.join(" to ")} (${FORMATS.duration(length)})`;
    this.range.dataset.from = String(from);
    this.range.dataset.to = String(from + length);
    this.reset.disabled = length === whole.to - whole.from;
  }

  /**
   * Called when the library has redrawn one chart after a drag or a resize. All get its view.
   * @param {Dygraph} chart
   */
  follow(chart) {
    if (this.isDrawing) return;
    const [from, to] = chart.xAxisRange();
    queueMicrotask(() => this.show({ from, to }));
  }

  /**
   * @param {number} factor
   * @param {number} centre The moment that stays in place.
   */
  zoom(factor, centre = (this.view.from + this.view.to) / 2) {
    const [from, to] = [this.view.from, this.view.to].map((ns) => centre + (ns - centre) * factor);
    this.show({ from, to });
  }

  /** @param {number} views */
  pan(views) {
    const ns = views * (this.view.to - this.view.from);
    this.show({ from: this.view.from + ns, to: this.view.to + ns });
  }

  /** @param {{start_ns: number, duration_ns: number}} pause */
  showPause({ start_ns, duration_ns }) {
    this.show({ from: start_ns - 4 * duration_ns, to: start_ns + 5 * duration_ns });
    this.host.scrollIntoView({ block: "nearest" });
  }
}

/** @param {number} omitted */
function makeHint(omitted) {
  const hint = make(
    "p",
    "hint",
    "Drag to zoom, drag with Shift to move, and double-click to go back.",
  );
  if (omitted)
    hint.append(
      ` ${FORMATS.count(omitted)} shorter pauses have no bar, but count in the time paused;` +
        " the longest at each moment always has one.",
    );
  return hint;
}
