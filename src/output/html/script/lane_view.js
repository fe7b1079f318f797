// One lane of the timeline on the page: its chart, its marks, and what the pointer does there.

const HEADROOM = 1.12;
/** A pointer that moves less than this has clicked, and not dragged. */
const LEAST_DRAG_PIXELS = 6;
/** A finger is less exact than a mouse. */
const TOUCH_REACH_FACTOR = 2;

/** @typedef {{x: number, ns: number, view: Span, pans: boolean, hasMoved: boolean}} Drag */

/** @returns {Span[]} The stretches in which events were dropped, or the file is damaged. */
function readGaps() {
  const [from, to] = ["start_ns", "end_ns"].map((key) => findFact(`timeline.${key}`)?.value ?? 0);
  const binNs = (to - from) / (findTable("timeline.bins")?.rows.length ?? 1);
  /** @type {{first_bin: number, end_bin: number}[]} */
  const gaps = recordsOf("timeline.gaps");
  return gaps.map((gap) => ({
    from: from + gap.first_bin * binNs,
    to: from + gap.end_bin * binNs,
  }));
}

const GAPS = readGaps();

/** @param {Span} span */
function mayLackEvents({ from, to }) {
  return GAPS.some((gap) => gap.from <= to && gap.to > from);
}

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
    this.marks = {
      selection: make("div", "selection"),
      pause: make("div", "chosen-pause"),
      pointer: make("div", "pointer"),
    };
    this.gaps = GAPS.map(() => make("div", "gap"));
    // The sheet also keeps the pointer from the library, which would mark points out of view.
    this.plot = make("div", "plot", ...this.gaps, ...Object.values(this.marks));
    this.sheet = make("div", "sheet", this.plot);
    /** @type {Dygraph | undefined} */
    this.chart = undefined;
    /** @type {Drawing | undefined} */
    this.drawing = undefined;
    /** @type {Drag | undefined} */
    this.drag = undefined;
    this.listen();
  }

  listen() {
    const { canvas, timeline } = this;
    canvas.addEventListener("wheel", (event) => this.zoomByWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", () => this.endDrag());
    canvas.addEventListener("pointerleave", () => this.showHover(undefined));
    canvas.addEventListener("dblclick", () => timeline.reset());
  }

  /** @param {Span} view */
  draw(view) {
    this.drawing = this.lane.draw(view, Math.max(this.canvas.clientWidth, 1));
    const { rows, peak, options } = this.drawing;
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
    };
    if (this.chart) {
      this.chart.updateOptions({ ...all, file: rows });
    } else {
      /** @param {Dygraph} chart */
      const drawCallback = (chart) => this.placePlot(chart);
      this.chart = new Dygraph(this.canvas, rows, { ...all, interactionModel: {}, drawCallback });
      this.canvas.append(this.sheet);
    }
    GAPS.forEach((gap, i) => this.place(this.gaps[i], gap));
    this.showHover(undefined);
  }

  /** @param {Dygraph} chart */
  placePlot(chart) {
    const { x, y, w, h } = chart.getArea();
    const box = { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px` };
    Object.assign(this.plot.style, box);
  }

  /**
   * @param {keyof LaneView["marks"]} name
   * @param {Span | undefined} span
   */
  mark(name, span) {
    this.place(this.marks[name], span);
  }

  /**
   * @param {HTMLElement} element
   * @param {Span | undefined} span
   */
  place(element, span) {
    const { from, to } = this.timeline.view;
    element.hidden = !span || span.to < from || span.from > to;
    if (!span) return;
    // An end that is out of view lies a little outside the plot, so that its border does not show.
    const [left, right] = [span.from, span.to].map((ns) =>
      clamp((100 * (ns - from)) / (to - from), -2, 102),
    );
    Object.assign(element.style, { left: `${left}%`, width: `${right - left}%` });
  }

  /**
   * Returns the moment in view that is nearest to the pointer, and how far the pointer reaches.
   * @param {MouseEvent & {pointerType?: string}} event
   */
  locate(event) {
    const { from, to } = this.timeline.view;
    const box = this.plot.getBoundingClientRect();
    const nsPerPixel = (to - from) / Math.max(box.width, 1);
    const reach = REACH_PIXELS * (event.pointerType === "touch" ? TOUCH_REACH_FACTOR : 1);
    const ns = clamp(from + (event.clientX - box.left) * nsPerPixel, from, to);
    return { ns, nsPerPixel, reachNs: reach * nsPerPixel };
  }

  /** @param {PointerEvent | undefined} event */
  showHover(event) {
    const at = event && this.locate(event);
    const doubt = at && mayLackEvents(spanOf(at.ns, at.ns)) && "events may be missing here";
    const words = [at && this.drawing?.describe(at.ns, at.reachNs), doubt].filter(Boolean);
    const peak = this.drawing?.peak;
    const summary = peak ? `Highest in view: ${this.lane.format(peak)}` : "Nothing in view";
    this.readout.textContent = words.join("; ") || summary;
    const pause = at && this.drawing?.pauseAt?.(at.ns, at.reachNs);
    this.canvas.classList.toggle("on-pause", !!pause);
    this.timeline.hover(at?.ns, pause);
  }

  /**
   * A plain turn of the wheel still scrolls the page. A pinch on a touchpad comes with Ctrl.
   * @param {WheelEvent} event
   */
  zoomByWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.timeline.zoom(2 ** (clamp(event.deltaY, -50, 50) / 100), this.locate(event).ns, true);
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    const { ns } = this.locate(event);
    const view = this.timeline.view;
    this.drag = { x: event.clientX, ns, view, pans: event.shiftKey, hasMoved: false };
    this.canvas.setPointerCapture(event.pointerId);
    STATE.endMerging();
  }

  /** @param {PointerEvent} event */
  move(event) {
    const drag = this.drag;
    if (!drag) return this.showHover(event);
    drag.hasMoved ||= Math.abs(event.clientX - drag.x) >= LEAST_DRAG_PIXELS;
    if (!drag.hasMoved) return;
    const { ns, nsPerPixel } = this.locate(event);
    const shift = (drag.x - event.clientX) * nsPerPixel;
    if (drag.pans) this.timeline.show(shifted(drag.view, shift), true);
    else this.timeline.markAll("selection", spanOf(drag.ns, ns));
  }

  /** @param {PointerEvent} event */
  release(event) {
    const drag = this.drag;
    if (!drag) return;
    this.endDrag();
    const { ns, reachNs } = this.locate(event);
    const pause = this.drawing?.pauseAt?.(ns, reachNs);
    if (drag.hasMoved && !drag.pans && ns !== drag.ns) this.timeline.select(spanOf(drag.ns, ns));
    else if (!drag.hasMoved && pause) this.timeline.selectPause(pause);
    else if (!drag.hasMoved) this.showHover(event);
  }

  endDrag() {
    this.drag = undefined;
    STATE.endMerging();
    this.timeline.drawSelection();
  }
}
