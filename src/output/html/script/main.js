// Fills the places that page.html marks with data- attributes.

/**
 * @param {string} attribute
 * @param {(value: string, host: HTMLElement) => Node[]} contents
 */
function fill(attribute, contents) {
  for (const host of findAll(`[data-${attribute}]`)) {
    host.append(...contents(host.getAttribute(`data-${attribute}`) ?? "", host));
    host.hidden = !host.hasChildNodes();
  }
}

function showOrigin() {
  const words = ["command", "runtime", "duration_ns", "started"].flatMap(
    (key) => findFact(`info.${key}`)?.text ?? [],
  );
  findAll("#origin")[0].append(words.join(" · "));
  const [bounds, host] = [findFact("timeline.bounds"), findAll("#bounds")[0]];
  host.hidden = !bounds;
  if (bounds) host.append("This page covers only ", makeCopyable(bounds.text));
}

/** @param {string} part */
function makeFacts(part) {
  const items = PARTS[part].facts.flatMap(({ label, cell }) =>
    label && cell ? make("div", "", make("dt", "", label), make("dd", "", cell.text)) : [],
  );
  return items.length ? [make("dl", "facts", ...items)] : [];
}

/** @param {HTMLElement} host */
function exceptionsOf(host) {
  return host.dataset.except?.split(" ") ?? [];
}

/**
 * @param {string} part
 * @param {HTMLElement} host It names the parts whose notices this one repeats.
 */
function makeNotices(part, host) {
  const elsewhere = exceptionsOf(host).flatMap((other) => PARTS[other].notices);
  elsewhere.push(findFact(`${part}.reason`)?.text ?? "");
  return PARTS[part].notices
    .filter((notice) => !elsewhere.includes(notice))
    .map((notice) => makeProse("notice", asSentence(notice)));
}

/**
 * Says why a verdict is unknown, unless the section's advice on missing data does.
 * @param {string} part
 */
function makeReason(part) {
  const reason = findFact(`${part}.reason`);
  if (!reason || findFact(`advice.${part}`)) return [];
  return [makeProse("reason", asSentence(reason.text))];
}

/**
 * @param {string} path
 * @param {HTMLElement} host
 * @param {Timeline | undefined} timeline
 */
function makeTable(path, host, timeline) {
  const table = findTable(path);
  // As in the text output, a table without a title has nothing to add to the others.
  const title = host.dataset.title ?? table?.label;
  if (!table?.rows.length || !title) return [];
  const { needsColumn } = host.dataset;
  if (needsColumn && !table.rows.some((row) => cellOf(table, row, needsColumn))) return [];
  const isOfPauses = path === "pauses.rows";
  const link = isOfPauses ? timeline?.linkRows(host) : undefined;
  const whole = isOfPauses ? rankPauses(table) : table;
  return withNarrowTable(path, new TableView(path, whole, title, link), whole);
}

/** Appends a section for each table that page.html has no place for. */
function placeOtherTables() {
  fill("other-tables", (part, host) =>
    PARTS[part].tables.flatMap(({ key, rows }) => {
      const isPlaced = findAll(`[data-table="${part}.${key}"]`).length > 0;
      if (isPlaced || !rows.length || exceptionsOf(host).includes(key)) return [];
      const place = make("div", "");
      place.dataset.table = `${part}.${key}`;
      return place;
    }),
  );
}

/**
 * @param {string} key
 * @param {HTMLElement} host
 */
function makeFlame(key, host) {
  const trees = [key, `${key}_inverted`].flatMap((name) => readTree(name) ?? []);
  return trees.length ? withNarrowFlame(key, new FlameView(key, trees, host.dataset)) : [];
}

function showPage() {
  showOrigin();
  showFindings();
  const [from, to] = ["start_ns", "end_ns"].map((key) => findFact(`timeline.${key}`)?.value ?? 0);
  const timeline = to > from ? new Timeline(findAll("#lanes")[0], { from, to }) : undefined;
  placeOtherTables();
  fill("facts", (part) => (findFact(`advice.${part}`) ? [] : makeFacts(part)));
  fill("reason", makeReason);
  fill("notices", makeNotices);
  fill("advice", makeAdvice);
  fill("table", (path, host) => makeTable(path, host, timeline));
  showUtilisation(findAll("#utilisation")[0]);
  showLeakCharts(findAll("#leak-charts")[0]);
  fill("flame", makeFlame);
  finishSections();
  showCoverage();
  showSelectionSummary();
  followSectionLinks();
}

showPage();
