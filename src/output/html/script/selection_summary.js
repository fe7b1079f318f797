// Sums the selection up right below the timeline, since the sections that follow it are far away.

/**
 * The link's words, its section, the column that ranks the rows, and the tables in order of choice.
 * @type {[string, string, string, string[]][]}
 */
const HEADLINES = [
  ["Allocated most", "allocations", "bytes", ["report.allocation_sites", "report.allocations"]],
  ["Survived most", "survivors", "survived_bytes", ["report.survivors", "survivors.rows"]],
  ["Ran most", "cpu", "samples", ["report.cpu"]],
];

/**
 * Words the first row of a narrowed table. Returns nothing if the page may lack a larger row.
 * @param {string[]} paths
 * @param {string} key
 * @param {Stretch} stretch
 * @returns {(Node | string)[]}
 */
function wordFirstRow(paths, key, stretch) {
  const [table] = paths.flatMap((path) => narrowerOf(path)?.(stretch) ?? []);
  const row = table?.rows[0];
  const amount = row && cellOf(table, row, key);
  if (typeof amount !== "number" || !amount || table.caveat) return [];
  const [name, site] = ["Type", "Method", "Site"].flatMap((wanted) => {
    const cell = row[table.columns.findIndex(({ label }) => label === wanted)];
    return typeof cell === "string" ? make("code", "", cell) : [];
  });
  const words =
    key === "samples" ? `${formatSamples(amount)} in ` : `about ${FORMATS.bytes(amount)} of `;
  // The share shows whether the first row stands out at all.
  const total = table.rows.reduce((sum, other) => sum + Number(cellOf(table, other, key)), 0);
  const share = ` (${FORMATS.fraction(amount / total)})`;
  return name ? [words, name, ...(site ? [" from ", site] : []), share] : [];
}

/** Call this before the links to sections are made to keep the state. */
function showSelectionSummary() {
  const items = HEADLINES.map(([words, section, key, paths]) => {
    const link = make("a", "", words);
    link.href = `#${section}`;
    const value = make("dd", "");
    return { key, paths, value, element: make("div", "", make("dt", "", link), value) };
  });
  const list = make("dl", "facts", ...items.map(({ element }) => element));
  const host = make("div", "selection-summary", list, makeOlderObjectsNote());
  findAll("#lanes .explanation")[0]?.after(host);
  STATE.watch(SELECTION_KEYS, () => {
    const stretch = !selectionLacksOlderObjects() && selectionFor("");
    for (const { key, paths, value, element } of items) {
      value.replaceChildren(...(stretch ? wordFirstRow(paths, key, stretch) : []));
      element.hidden = !value.hasChildNodes();
    }
    list.hidden = items.every(({ element }) => element.hidden);
  });
}
