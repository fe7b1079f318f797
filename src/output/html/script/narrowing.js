// Makes the tables and the flame graphs follow the selection, and has each say what it covers.
//
// In page.html, `data-narrows` marks what follows the selection, and names the command that gives
// the same figures. All else covers the whole run, and says so while there is a selection.

const WHOLE_RUN = findFact("timeline.bounds") ? "whole page" : "whole run";
const SELECTION_KEYS = ["since", "until", "pause"];

/** @typedef {(series: Series, stretch: Stretch, whole: Table) => Table} NarrowTable */

/** @type {Map<string, [string, NarrowTable]>} The series and the function for a table's path. */
const NARROW_TABLES = new Map([
  ["report.allocations", ["types", narrowAllocations]],
  ["report.allocation_sites", ["sites", narrowAllocations]],
  ["report.survivors", ["survivor_sites", narrowSurvivors("site")]],
  ["survivors.rows", ["survivor_types", narrowSurvivors("type")]],
  ["report.cpu_roles", ["threads", narrowRoles]],
  ["report.cpu", ["functions", narrowFunctions]],
  ["report.cpu_lines", ["lines", narrowLines]],
  ["pauses.rows", ["totals", narrowPauses]],
]);

/** @type {Map<string, [string, (series: Series, stretch: Stretch) => Paths]>} By a graph's key. */
const NARROW_FLAMES = new Map([
  ["allocations", ["types", allocationPaths]],
  ["survivors", ["survivor_stacks", (series, stretch) => stackPaths(series, stretch, true)]],
  ["cpu", ["cpu_stacks", (series, stretch) => stackPaths(series, stretch, false)]],
]);

/** @returns {Pause | undefined} */
function findSelectedPause() {
  /** @type {Pause[]} */
  const pauses = STATE.get("pause") ? recordsOf("timeline.pauses") : [];
  return pauses.find(({ entry }) => String(entry) === STATE.get("pause"));
}

/** Whether a pause is selected that also worked on objects from before the selection. */
function selectionLacksOlderObjects() {
  const pause = findSelectedPause();
  const stretch = selectionFor("");
  if (!pause || !stretch || stretch.since === BOUNDARIES[0]) return false;
  return !["minor", "minor + concurrent start", "no collection"].includes(pause.work);
}

/**
 * The list of pauses stays whole while a pause is selected, so that the reader can pick the next.
 * @param {string} name Of a table or a command.
 */
function selectionFor(name) {
  if (name.startsWith("pauses") && findSelectedPause()) return undefined;
  return readSelection(STATE.get("since"), STATE.get("until"));
}

/**
 * @param {string} name
 * @param {(stretch: Stretch | undefined) => void} show
 */
function followSelection(name, show) {
  let shown = JSON.stringify(undefined);
  STATE.watch(SELECTION_KEYS, () => {
    const stretch = selectionFor(name);
    if (JSON.stringify(stretch) !== shown) show(stretch);
    shown = JSON.stringify(stretch);
  });
}

/**
 * Returns the function that makes a table for a stretch, if the page has the data for it.
 * @param {string} path
 * @returns {((stretch: Stretch) => Table) | undefined}
 */
function narrowerOf(path) {
  const [key, narrow] = NARROW_TABLES.get(path) ?? [];
  const [series, whole] = [SLICES?.series[key ?? ""], findTable(path)];
  return series && narrow && whole && ((stretch) => narrow(series, stretch, whole));
}

/**
 * Returns the elements of a table that follows the selection, if it can.
 * @param {string} path
 * @param {TableView} view
 * @param {Table} whole
 */
function withNarrowTable(path, view, whole) {
  const narrow = narrowerOf(path);
  if (!narrow) return view.elements;
  const notice = make("p", "notice left-out");
  followSelection(path, (stretch) => {
    const table = stretch ? narrow(stretch) : whole;
    notice.textContent = table.caveat ?? "";
    view.setTable(table);
  });
  return [...view.elements, notice];
}

/**
 * Returns the elements of a flame graph that follows the selection, if it can.
 * @param {string} name
 * @param {FlameView} view
 */
function withNarrowFlame(name, view) {
  const [key, pathsIn] = NARROW_FLAMES.get(name) ?? [];
  const series = SLICES?.series[key ?? ""];
  const whole = view.trees;
  const format = whole[0]?.format;
  if (!series || !pathsIn || !format) return view.elements;
  const notice = make("p", "notice left-out");
  // A graph that has only one direction is the inverted one.
  const directions = whole.length > 1 ? [false, true] : [true];
  followSelection(name, (stretch) => {
    const paths = stretch && pathsIn(series, stretch);
    notice.textContent = paths?.isLowerBound ? LEFT_OUT_WORDS : "";
    // The types then stand alone, because the trace has no stacks.
    if (whole.length === 1) paths?.paths.forEach((path) => path.type && (path.steps = []));
    view.setTrees(paths ? directions.map((way) => treeOfPaths(paths, way, format)) : whole);
  });
  return [...view.elements, notice];
}

/**
 * Writes a time exactly, in seconds.
 * @param {number} ns
 */
function exactSeconds(ns) {
  const fraction = String(ns % 1e9).padStart(9, "0");
  return `${Math.floor(ns / 1e9)}.${fraction}`.replace(/\.?0*$/, "s");
}

/**
 * If an entry bounds the page, it also bounds a stretch that reaches that end.
 * @param {Stretch} stretch
 */
function optionsOf({ since, until }) {
  const isFirst = since === BOUNDARIES[0];
  const isLast = until + 1 === BOUNDARIES[BOUNDARIES.length - 1];
  const first = (isFirst && findFact("selection.first_entry")?.text) || exactSeconds(since);
  const last = (isLast && findFact("selection.last_entry")?.text) || exactSeconds(until);
  return `--since ${first} --until ${last}`;
}

/** @param {Stretch} stretch */
function describeStretch(stretch) {
  const span = wordSpan({ from: stretch.since, to: stretch.until + 1 });
  const pause = findSelectedPause();
  if (!pause || JSON.stringify(stretchOfPause(pause)) !== JSON.stringify(stretch))
    return `Only the selection: ${span}.`;
  const name = `the pause at ${FORMATS.time(pause.start_ns)}`;
  return isIsolated(pause)
    ? `Only the stretch that led to ${name}: ${span}.`
    : `Only the stretch around ${name}: ${span}. ` +
        "The page cannot tell what led to this pause alone.";
}

/**
 * @param {string} key
 * @param {Stretch} stretch
 * @returns {Sums}
 */
function totalOf(key, stretch) {
  const series = SLICES?.series[key];
  return series ? sumSeries(series, stretch).total : {};
}

/** @param {Stretch} stretch */
function describeAllocations(stretch) {
  const { bytes } = totalOf("types", stretch);
  const { type_samples, site_samples, gc_level_ns } = totalOf("totals", stretch);
  const gap =
    gc_level_ns > 0
      ? ` For ${FORMATS.duration(gc_level_ns)} of it the level was \`gc\`, which records none.`
      : "";
  const isSampled = totalOf("totals", stretchBetween(0, BOUNDARIES.length - 1)).type_samples > 0;
  if (!bytes)
    return `The trace has no ${isSampled ? "sampled " : ""}allocations in this stretch.${gap}`;
  const total = `${FORMATS.bytes(bytes)} were allocated`;
  if (findFact("selection.samples_every_allocation")?.value) return `${total}.${gap}`;
  if (type_samples) return `${total}, as estimated from ${formatSamples(type_samples)}.${gap}`;
  const sites = ` The sites are estimated from ${formatSamples(site_samples)}.`;
  return `${total}.${findFact("report.sites_estimated")?.value ? sites : ""}${gap}`;
}

/** @param {Stretch} stretch */
function describeSamples(stretch) {
  const { samples } = totalOf("functions", stretch);
  return `The trace has ${samples ? formatSamples(samples) : "no samples"} in this stretch.`;
}

/** @param {Stretch} stretch */
function describePauses(stretch) {
  const { pauses } = totalOf("totals", stretch);
  const words = pauses === 1 ? "pause begins" : "pauses begin";
  return `${FORMATS.count(pauses)} ${words} in this stretch.`;
}

/** @type {Map<string, (stretch: Stretch) => string>} By the name of the command. */
const SUMMARIES = new Map([
  ["allocs", describeAllocations],
  ["survivors", describeSurvivors],
  ["cpu", describeSamples],
  ["pauses", describePauses],
]);

/** @param {boolean} hasPauses Whether the place holds the list of pauses, which may be narrowed. */
function makeWholeRunNote(hasPauses = false) {
  const note = make("p", "whole-run");
  STATE.watch(SELECTION_KEYS, () => {
    const rest = hasPauses && selectionFor("pauses") ? "except the list" : "not the selection";
    note.textContent = `Covers the ${WHOLE_RUN}, ${rest}`;
    note.hidden = !selectionFor("");
  });
  return note;
}

/** The few objects that were allocated just before a full collection do not explain its length. */
function makeOlderObjectsNote() {
  const words =
    "This pause also worked on older objects, so what was allocated just before it does not " +
    "explain its length. ";
  const widen = () => {
    const until = STATE.get("until");
    STATE.set({ zoom: null, pause: null, since: BOUNDARIES[0], until });
  };
  const button = makeButton("Select everything up to this pause", widen, "link");
  const note = make("p", "older-objects", words, button);
  STATE.watch(SELECTION_KEYS, () => (note.hidden = !selectionLacksOlderObjects()));
  return note;
}

/**
 * Returns a line that stays in view while its place does, and a second with the command.
 * @param {string} name That of the command.
 */
function makeCoverage(name) {
  const bounds = make("span", "");
  const clear = makeButton(`Show the ${WHOLE_RUN}`, () => STATE.set(NO_SELECTION));
  const lines = [make("div", "coverage", bounds, clear), make("div", "equivalent")];
  STATE.watch(SELECTION_KEYS, () => {
    const stretch = selectionFor(name);
    for (const line of lines) line.hidden = !stretch;
    bounds.textContent = stretch ? describeStretch(stretch) : "";
    if (stretch && mayLackEvents({ from: stretch.since, to: stretch.until }))
      bounds.append(" Some of its events may be missing from the trace.");
    lines[1].replaceChildren();
    if (!stretch) return;
    const command = `${findFact(`selection.${name}`)?.text} ${optionsOf(stretch)}`;
    lines[1].append(makeProse("", SUMMARIES.get(name)?.(stretch) ?? ""), makeCopyable(command));
  });
  return name === "survivors" ? [...lines, makeOlderObjectsNote()] : lines;
}

/** Call this when the sections have their contents. */
function showCoverage() {
  if (!CAN_SELECT) return;
  for (const section of findAll("section:not(#timeline)")) {
    const hasFigures = section.querySelector("table, .flame");
    const listsPauses = !!section.querySelector("[data-narrows=pauses] table");
    const { narrows } = section.dataset;
    if (narrows && hasFigures) section.querySelector("h2")?.after(...makeCoverage(narrows));
    else if (!narrows) section.prepend(makeWholeRunNote(listsPauses));
  }
  // These totals are those of the whole run, and would contradict the tables below them.
  for (const facts of findAll("section[data-narrows] .facts"))
    STATE.watch(SELECTION_KEYS, () => (facts.hidden = !!selectionFor("")));
  for (const notices of findAll("section[data-narrows] [data-notices]")) {
    const heading = make("p", "about-whole-run", `About the ${WHOLE_RUN}:`);
    if (notices.hasChildNodes()) notices.prepend(heading);
    STATE.watch(SELECTION_KEYS, () => (heading.hidden = !selectionFor("")));
  }
  for (const host of findAll("[data-table][data-narrows]"))
    if (host.hasChildNodes()) host.prepend(...makeCoverage(host.dataset.narrows ?? ""));
  for (const host of findAll("section[data-narrows] [data-table]"))
    if (!NARROW_TABLES.has(host.dataset.table ?? ""))
      host.querySelector("h3")?.after(makeWholeRunNote());
}
