// Stacks the lanes on one axis of time, and lets the reader zoom them and select a part of the run.
//
// The state has the keys `zoom` ("FROM-TO" in ns), `since` and `until` (see selection.js), and
// `pause`, which is the entry of the selected pause.

const LEAST_VIEW_NS = 1000;
/** After a drag, the view has this share of the stretch on either side, so that its ends show. */
const MARGIN = 0.04;
const NO_SELECTION = { since: null, until: null, pause: null };

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** @type {(a: number, b: number) => Span} */
const spanOf = (a, b) => ({ from: Math.min(a, b), to: Math.max(a, b) });

/** @type {(span: Span, ns: number) => Span} */
const shifted = ({ from, to }, ns) => ({ from: from + ns, to: to + ns });

/** @param {Span} span */
function wordSpan({ from, to }) {
  const ends = [from, to].map((ns) => formatMoment(ns, Math.max(to - from, 1) / 100));
  return `${ends.join(" to ")} (${FORMATS.duration(to - from)})`;
}

/** @param {Pause} pause */
function spanAround({ start_ns, duration_ns }) {
  return { from: start_ns - 4 * duration_ns, to: start_ns + 5 * duration_ns };
}

class Timeline {
  /**
   * @param {HTMLElement} host
   * @param {Span} whole
   */
  constructor(host, whole) {
    this.host = host;
    this.whole = this.view = whole;
    this.pauses = readPauses();
    this.pausesInOrder = [...this.pauses].sort((a, b) => a.entry - b.entry);
    /** @type {Pause | undefined} */
    this.hoveredPause = undefined;
    const omitted = findTable("timeline.pauses")?.omitted ?? 0;
    const lanes = [
      residentLane(whole),
      heapLane(whole),
      allocationLane(whole),
      omitted ? pausedLane(whole) : undefined,
      pauseLane(this.pauses),
    ].flatMap((lane) => lane ?? []);
    /** @type {LaneView[]} */
    this.lanes = lanes.map((lane, i) => new LaneView(lane, i === lanes.length - 1, this));
    this.range = make("output", "range");
    this.resetZoom = makeButton("Reset zoom", () => this.show(whole));
    this.selected = make("output", "selected");
    this.clear = makeButton("Clear selection", () => STATE.set(NO_SELECTION));
    this.explanation = make("div", "explanation");
    if (lanes.length)
      host.append(
        this.makeZoomTools(),
        this.makeStack(),
        this.makeSelectionTools(),
        this.explanation,
        makeHint(this.pauses.length > 0, omitted),
      );
    host.append(...["heap_size", "allocations", "pauses"].flatMap(makeAdvice));
    STATE.watch(["pause"], () => this.completePause());
    STATE.watch(["zoom"], () => this.draw());
    STATE.watch(Object.keys(NO_SELECTION), () => this.drawSelection());
    DARK_SCHEME.addEventListener("change", () => this.draw());
    window.addEventListener("resize", () => this.draw());
  }

  makeZoomTools() {
    return make(
      "div",
      "tools",
      this.range,
      makeButton("Earlier", () => this.pan(-0.5)),
      makeButton("Later", () => this.pan(0.5)),
      makeButton("Zoom in", () => this.zoom(0.5)),
      makeButton("Zoom out", () => this.zoom(2)),
      this.resetZoom,
    );
  }

  makeSelectionTools() {
    const tools = make("div", "tools", this.selected);
    const longest = this.pauses.reduce(
      (a, b) => (programTime(b) > programTime(a) ? b : a),
      this.pauses[0],
    );
    if (longest)
      tools.append(
        makeButton("Longest pause", () => this.showPause(longest)),
        makeButton("Previous pause", () => this.stepPause(-1)),
        makeButton("Next pause", () => this.stepPause(1)),
      );
    if (CAN_SELECT) tools.append(makeButton("Select what is in view", () => this.selectView()));
    tools.append(this.clear);
    return tools;
  }

  /** The lanes are one stop for the Tab key. */
  makeStack() {
    const stack = make("div", "stack", ...this.lanes.map((lane) => lane.element));
    stack.tabIndex = 0;
    stack.setAttribute("role", "group");
    stack.setAttribute("aria-label", "Timeline");
    stack.addEventListener("keydown", (event) => {
      /** @param {number} direction */
      const step = (direction) =>
        event.shiftKey ? this.pan(direction / 4, true) : this.stepPause(direction, true);
      const act = new Map([
        ["ArrowLeft", () => step(-1)],
        ["ArrowRight", () => step(1)],
        ["+", () => this.zoom(0.5, undefined, true)],
        ["=", () => this.zoom(0.5, undefined, true)],
        ["-", () => this.zoom(2, undefined, true)],
        ["Enter", () => this.selectView()],
        ["Escape", () => this.reset()],
      ]).get(event.key);
      if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    });
    return stack;
  }

  /**
   * Moves and cuts a span to fit the trace.
   * @param {Span} wanted
   */
  fit(wanted) {
    const { whole } = this;
    const length = Math.min(
      Math.max(Math.round(wanted.to - wanted.from), LEAST_VIEW_NS),
      whole.to - whole.from,
    );
    const from = clamp(Math.round(wanted.from), whole.from, whole.to - length);
    return { from, to: from + length };
  }

  /**
   * Returns the value of `zoom` for a span.
   * @param {Span} wanted
   */
  zoomTo(wanted) {
    const { from, to } = this.fit(wanted);
    return to - from < this.whole.to - this.whole.from ? `${from}-${to}` : null;
  }

  readView() {
    const match = /^(\d{1,20})-(\d{1,20})$/.exec(STATE.get("zoom") ?? "") ?? [];
    const [, from, to] = match.map(Number);
    const isSensible = from < to && from < this.whole.to && to > this.whole.from;
    return isSensible ? this.fit({ from, to }) : this.whole;
  }

  selectedPause() {
    return this.pauses.find(({ entry }) => String(entry) === STATE.get("pause"));
  }

  draw() {
    const { from, to } = (this.view = this.readView());
    for (const lane of this.lanes) lane.draw(this.view);
    this.range.textContent = `In view: ${wordSpan(this.view)}`;
    Object.assign(this.range.dataset, { from, to });
    this.resetZoom.disabled = !this.zoomTo(this.view);
    this.drawSelection();
  }

  drawSelection() {
    const stretch = readSelection(STATE.get("since"), STATE.get("until"));
    const span = stretch && { from: stretch.since, to: stretch.until + 1 };
    const pause = this.selectedPause();
    this.markAll("selection", span);
    this.markAll("pause", pause && spanOf(pause.start_ns, pause.start_ns + pause.duration_ns));
    this.selected.textContent = span ? `Selected: ${wordSpan(span)}` : "Nothing is selected.";
    this.clear.disabled = !span && !pause;
    this.explain();
  }

  explain() {
    const selected = this.selectedPause();
    const pause = this.hoveredPause ?? selected;
    const title = pause === selected ? "Selected pause" : "Pause";
    this.explanation.replaceChildren(...(pause ? [explainPause(pause, title)] : []));
  }

  /**
   * @param {keyof LaneView["marks"]} name
   * @param {Span | undefined} span
   */
  markAll(name, span) {
    for (const lane of this.lanes) lane.mark(name, span);
  }

  /**
   * @param {number | undefined} ns
   * @param {Pause | undefined} pause
   */
  hover(ns, pause) {
    this.markAll("pointer", ns === undefined ? undefined : spanOf(ns, ns));
    if (pause === this.hoveredPause) return;
    this.hoveredPause = pause;
    this.explain();
  }

  /**
   * @param {Span} wanted
   * @param {boolean} merge Whether it is one of a series of changes that share a history entry.
   */
  show(wanted, merge = false) {
    STATE.set({ zoom: this.zoomTo(wanted) }, { merge });
  }

  /**
   * @param {number} factor
   * @param {number} centre The moment that stays in place.
   */
  zoom(factor, centre = (this.view.from + this.view.to) / 2, merge = false) {
    const [from, to] = [this.view.from, this.view.to].map((ns) => centre + (ns - centre) * factor);
    this.show({ from, to }, merge);
  }

  /** @param {number} views */
  pan(views, merge = false) {
    this.show(shifted(this.view, views * (this.view.to - this.view.from)), merge);
  }

  reset() {
    STATE.set({ zoom: null, ...NO_SELECTION });
  }

  /**
   * Selects a stretch and zooms to it.
   * @param {Span} span
   */
  select({ from, to }) {
    const margin = MARGIN * (to - from);
    const zoom = this.zoomTo({ from: from - margin, to: to + margin });
    STATE.set({ zoom, ...NO_SELECTION, ...(CAN_SELECT && snapToSlices(from, to)) });
  }

  selectView() {
    if (CAN_SELECT) STATE.set({ pause: null, ...snapToSlices(this.view.from, this.view.to) });
  }

  /**
   * @param {Pause} pause
   * @param {Span} view
   * @param {{replace?: boolean, merge?: boolean}} options As for STATE.set.
   */
  selectPause(pause, view = this.view, options = {}) {
    const stretch = CAN_SELECT && stretchOfPause(pause);
    const zoom = this.zoomTo(view);
    STATE.set({ zoom, ...NO_SELECTION, ...stretch, pause: pause.entry }, options);
  }

  /** @param {Pause} pause */
  showPause(pause) {
    this.selectPause(pause, spanAround(pause));
    this.explanation.scrollIntoView({ block: "nearest" });
  }

  /** A link may name only a pause. This adds the stretch and the zoom that go with it. */
  completePause() {
    const pause = this.selectedPause();
    if (!pause) return;
    const isComplete = CAN_SELECT
      ? Object.entries(stretchOfPause(pause)).every(([key, ns]) => STATE.get(key) === String(ns))
      : pausesInView([pause], this.readView()).length > 0;
    if (!isComplete) this.selectPause(pause, spanAround(pause), { replace: true });
  }

  /**
   * Selects the pause before or after the selected one, or else the first or the last in view. The
   * view moves only if it must.
   * @param {number} direction 1 or -1
   */
  stepPause(direction, merge = false) {
    const { from, to } = this.view;
    const pauses = direction > 0 ? this.pausesInOrder : [...this.pausesInOrder].reverse();
    const selected = this.selectedPause();
    const pause = selected
      ? pauses[pauses.indexOf(selected) + 1]
      : pauses.find(({ start_ns }) => (direction > 0 ? start_ns >= from : start_ns <= to));
    if (!pause) return;
    const isInView = pause.start_ns >= from && pause.start_ns + pause.duration_ns <= to;
    const offset = pause.start_ns + pause.duration_ns / 2 - (from + to) / 2;
    this.selectPause(pause, shifted(this.view, isInView ? 0 : offset), { merge });
  }

  /**
   * Makes each row of a table of pauses select its pause.
   * @param {HTMLElement} host
   * @returns {RowLink}
   */
  linkRows(host) {
    host.classList.add("selects-pauses");
    host.addEventListener("click", ({ target }) => {
      // A click that ends the marking of some text is meant for copying it.
      if (String(getSelection())) return;
      if (!(target instanceof Element) || target.closest("button")) return;
      const link = target.closest("tbody")?.querySelector("button.link");
      if (link instanceof HTMLElement) link.click();
    });
    /** @param {number} startNs */
    const act = (startNs) => {
      const pause = this.pauses.find(({ start_ns }) => start_ns === startNs);
      if (pause) this.showPause(pause);
    };
    return { key: "start_ns", act, stateKey: "pause" };
  }
}

/**
 * @param {boolean} hasPauses
 * @param {number} omitted
 */
function makeHint(hasPauses, omitted) {
  const sentences = [
    GAPS.length > 0 && "Events may be missing where the charts are hatched.",
    CAN_SELECT
      ? "Drag across a stretch to zoom in and narrow the tables below to it."
      : "Drag across a stretch to zoom in.",
    hasPauses && "Click a pause to explain it, and to select what led to it.",
    "Drag with Shift to move, and double-click to see the whole run again.",
    "Keys: + and − zoom, Shift with ← or → moves,",
    hasPauses && "← and → pick a pause,",
    CAN_SELECT && "Enter selects what is in view,",
    "and Escape starts over.",
    omitted > 0 &&
      `${FORMATS.count(omitted)} shorter pauses have no bar, but count in the time paused;` +
        " the longest at each moment always has one.",
  ];
  return make("p", "hint", sentences.filter(Boolean).join(" "));
}
