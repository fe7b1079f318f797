// The lane of the timeline that has a bar for each pause, and the explanation of one pause.

const LEAST_PAUSE_PIXELS = 2;

/**
 * @typedef {object} Pause A row of `gctrail pauses`, with its notes.
 * @property {number} entry
 * @property {number} start_ns
 * @property {number} duration_ns
 * @property {Cell} generation
 * @property {string} work
 * @property {string | null} cause
 * @property {string | null} site
 * @property {string | null} file
 * @property {number | null} line
 * @property {number | null} heap_before_bytes
 * @property {number | null} heap_after_bytes
 * @property {number | null} survived_bytes
 * @property {string | null} slowest_thread
 * @property {number} recorder_ns The time of gctrail's own snapshots and collections.
 * @property {number} estimates A bit for each of the three sizes above that is an estimate.
 * @property {string | null} phases
 * @property {boolean} is_brief The page had no room for its phases, and perhaps not for its site.
 */

/** @returns {Pause[]} The longest first. */
function readPauses() {
  /** @type {Pause[][]} */
  const [pauses, notes] = [recordsOf("timeline.pauses"), recordsOf("timeline.pause_notes")];
  const noteOf = new Map(notes.map((note) => [note.entry, note]));
  const explained = findFact("timeline.explained_pauses")?.value ?? 0;
  return pauses.map((pause, i) => ({
    ...pause,
    ...(noteOf.get(pause.entry) ?? { recorder_ns: 0, estimates: 0 }),
    is_brief: i >= explained,
  }));
}

/** @param {Pause} pause */
function isOld(pause) {
  return typeof pause.generation === "number" && pause.generation > 0;
}

/** @param {Pause} pause */
function programTime(pause) {
  return pause.duration_ns - pause.recorder_ns;
}

/**
 * Orders a table of pauses as the findings do, so that gctrail's own cannot hide the program's.
 * @param {Table} table
 * @returns {Table}
 */
function rankPauses(table) {
  /** @type {(row: Cell[], key?: string) => number} */
  const time = (row, key = "program_ns") => Number(cellOf(table, row, key));
  const rows = [...table.rows].sort((a, b) => time(b) - time(a));
  const hasOwnTime = rows.some((row) => time(row) < time(row, "duration_ns"));
  const footnote = "The pauses are ranked without gctrail's own time, so its snapshots come last.";
  return { ...table, rows, ...(hasOwnTime && { footnote }) };
}

/**
 * @param {Pause[]} pauses
 * @param {Span} view
 */
function pausesInView(pauses, view) {
  return pauses.filter((p) => p.start_ns <= view.to && p.start_ns + p.duration_ns >= view.from);
}

/**
 * Each pause is a bar whose height is its duration, with gctrail's own time on top. No bar is drawn
 * too thin to see.
 * @param {Pause[]} pauses The longest first, so that a shorter one is drawn in front of it.
 * @returns {ChartOptions["plotter"]}
 */
function plotPauses(pauses) {
  return ({ drawingContext, dygraph }) => {
    const [from, to] = dygraph.xAxisRange();
    const [young, old, own] = ["young", "old", "own"].map(colour);
    const [floor, edge] = [dygraph.toDomYCoord(0), dygraph.toDomXCoord(to)];
    for (const pause of pausesInView(pauses, { from, to })) {
      const start = dygraph.toDomXCoord(Math.max(pause.start_ns, from));
      const left = Math.min(start, edge - LEAST_PAUSE_PIXELS);
      const right = dygraph.toDomXCoord(Math.min(pause.start_ns + pause.duration_ns, to));
      /** @type {(ns: number, fill: string) => void} */
      const drawBar = (ns, fill) => {
        const height = Math.max(floor - dygraph.toDomYCoord(ns), LEAST_PAUSE_PIXELS);
        const width = Math.max(right - left, LEAST_PAUSE_PIXELS);
        drawingContext.fillStyle = fill;
        drawingContext.fillRect(left, floor - height, width, height);
      };
      if (pause.recorder_ns) drawBar(pause.duration_ns, own);
      if (!pause.recorder_ns || programTime(pause))
        drawBar(programTime(pause), isOld(pause) ? old : young);
    }
  };
}

/** @param {Pause} pause */
function namePause({ duration_ns, start_ns, work }) {
  return `${FORMATS.duration(duration_ns)} at ${FORMATS.time(start_ns)} (${work})`;
}

/**
 * @param {Pause[]} pauses The longest first.
 * @returns {Lane | undefined}
 */
function pauseLane(pauses) {
  if (pauses.length === 0) return undefined;
  /** @type {Lane["draw"]} */
  const draw = (view) => {
    const visible = pausesInView(pauses, view);
    // Of several pauses within reach this takes the longest, unless the pointer is on a wide bar.
    /** @type {(ns: number, reachNs: number) => Pause | undefined} */
    const pauseAt = (ns, reachNs) =>
      pausesInView(visible, { from: ns, to: ns }).find((p) => p.duration_ns >= reachNs / 2) ??
      pausesInView(visible, { from: ns - reachNs, to: ns + reachNs })[0];
    return {
      // The plotter draws the bars, but the library calls it only for a series that has points.
      rows: [view.from, view.to].map((ns) => [ns, 0]),
      peak: visible[0]?.duration_ns ?? 0,
      pauseAt,
      describe: (ns, reachNs) => {
        const pause = pauseAt(ns, reachNs);
        return pause && namePause(pause);
      },
      options: { labels: ["time", "pause"], colors: [colour("ink")], plotter: plotPauses(pauses) },
    };
  };
  const hasMinor = pauses.some(({ work }) => work.includes("minor"));
  const keys = hasMinor ? [makeKey("minor", "young"), makeKey("major", "old")] : [];
  if (pauses.some(({ recorder_ns }) => recorder_ns)) {
    if (!hasMinor) keys.push(makeKey("the program's", pauses.some(isOld) ? "old" : "young"));
    keys.push(makeKey("the recorder's own snapshots and collections", "own"));
  }
  return {
    id: "pauses",
    title: "Pauses",
    keys,
    format: FORMATS.duration,
    step: (least) => decimalStep(Math.max(least, 1)),
    draw,
  };
}

/** @param {Pause} pause */
function wordSite({ site, file, line }) {
  if (!site) return null;
  const place = file ? `${file.split("/").pop()}:${line}` : "";
  return make("code", "", site, site.includes(place) ? "" : ` at ${place}`);
}

/** @param {Pause} pause */
function wordSizes(pause) {
  const sizes = [pause.heap_before_bytes, pause.heap_after_bytes, pause.survived_bytes];
  return sizes.map((bytes, bit) => {
    const about = pause.estimates & (1 << bit) ? "about " : "";
    return bytes === null ? null : about + FORMATS.bytes(bytes);
  });
}

/**
 * Lists what the trace says about a pause.
 * @param {Pause} pause
 * @param {string} title
 */
function explainPause(pause, title) {
  const { recorder_ns, entry } = pause;
  const own = programTime(pause) ? FORMATS.duration(recorder_ns) : "all of it";
  const [before, after, survived] = wordSizes(pause);
  const heap = [before && `${before} before`, after && `${after} after`].filter(Boolean);
  const pauses = findFact("selection.pauses")?.text ?? "gctrail pauses TRACE";
  const command = `${pauses} --since ${entry} --until ${entry}`;
  /** @type {[string, Node | string | null][]} */
  const facts = [
    [title, namePause(pause)],
    ["Cause", pause.cause ?? "not in the trace"],
    ["Triggered in", wordSite(pause)],
    ["gctrail's own time", recorder_ns ? own : null],
    ["Objects in the heap", heap.join(", ")],
    ["Survived", survived],
    ["Slowest thread to stop", pause.slowest_thread],
    ["Phases", pause.phases],
    ["The page has no room for the rest", pause.is_brief ? makeCopyable(command) : null],
  ];
  const items = facts.flatMap(([label, value]) =>
    value ? make("div", "", make("dt", "", label), make("dd", "", value)) : [],
  );
  return make("dl", "facts", ...items);
}
