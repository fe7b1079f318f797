// Makes the tables of a selection, with the rows that the commands give for the same bounds.

const LEFT_OUT = "(left out)";
const LEFT_OUT_WORDS =
  `The page has no room for all of this stretch. What it lacks is in ${LEFT_OUT}, so the total ` +
  "is exact, and a figure that may lack some of it is marked as a lower bound. The command above " +
  "gives every figure.";
const OBJECT_FRACTIONS = 65536;

/** @typedef {Record<string, number | null>} Figures */
/**
 * Returns the cells that depend on the selection, by the key of their column or else by its label.
 * @typedef {(parts: Sums[], total: Sums, isLowerBound?: boolean) => Figures} Amounts
 */

/** @param {Sums[]} parts */
function sumOf(parts) {
  return parts.reduce((sum, part) => addSums(sum, part), {});
}

/**
 * Joins the keys of each row. The largest comes first, and gives the row its labels.
 * @param {Series} series
 * @param {KeySums[]} keys
 */
function groupKeys(series, keys) {
  const [size, tie = size] = series.sums.split(" ");
  /** @type {(a: KeySums, b: KeySums) => number} */
  const compare = (a, b) => b.sums[size] - a.sums[size] || b.sums[tie] - a.sums[tie];
  /** @type {Map<number | undefined, KeySums[]>} */
  const groups = new Map();
  for (const part of [...keys].sort(compare)) {
    const group = groups.get(series.groups?.[part.key]);
    if (group) group.push(part);
    else groups.set(series.groups?.[part.key], [part]);
  }
  return [...groups.values()];
}

/**
 * Words a site as source_cells.c does.
 * @param {Series} series
 * @param {KeySums[]} group
 * @param {Cell} text That of the group's largest line.
 */
function withOtherLines(series, group, text) {
  const lines = group.map(({ key }) => ["file", "line"].map((id) => labelCell(series, key, id)));
  const others = new Set(lines.map(String)).size - 1;
  return others && lines[0][1] ? `${text} and ${others} more line${others > 1 ? "s" : ""}` : text;
}

/**
 * Returns a table with a row for each group of keys, and one for the remainder if there is any.
 * @param {Series} series
 * @param {Stretch} stretch
 * @param {Amounts} amountsOf
 * @param {string[]} order The keys of the columns to sort by, highest first.
 * @param {Amounts} amountsOfRemainder
 * @returns {Table}
 */
function narrowTable(series, stretch, amountsOf, order, amountsOfRemainder = amountsOf) {
  const sums = sumSeries(series, stretch);
  const { columns } = series.labels;
  /** @type {(amounts: Figures, column: Column) => number | null} */
  const amountIn = (amounts, { key, label }) => amounts[key ?? label ?? ""] ?? null;
  const groups = groupKeys(series, sums.keys).map((group) => {
    const parts = group.map((part) => part.sums);
    const isLowerBound = group.some((part) => part.isLowerBound);
    return { group, isLowerBound, amounts: amountsOf(parts, sums.total, isLowerBound) };
  });
  groups.sort((a, b) =>
    order.reduce((sign, key) => sign || Number(b.amounts[key]) - Number(a.amounts[key]), 0),
  );
  const rows = groups.map(({ group, isLowerBound, amounts }) =>
    columns.map((column, i) => {
      const label = series.labels.rows[group[0].key][i];
      if (column.label === "Site") return withOtherLines(series, group, label);
      if (!isAmount(column)) return label;
      const value = amountIn(amounts, column);
      const isExact = value === null || !isLowerBound;
      return isExact ? value : { text: `≥ ${FORMATS[column.type](value)}`, value };
    }),
  );
  if (!sums.hasRemainder) return { ...series.labels, rows };
  const rest = amountsOfRemainder([remainderOf(sums)], sums.total);
  const named = columns.map(({ type, label }) => type === "text" && !!label).lastIndexOf(true);
  const cells = columns.map((column) => (isAmount(column) ? amountIn(rest, column) : null));
  rows.push(cells.map((cell, i) => (i === named ? LEFT_OUT : cell)));
  return { ...series.labels, rows, caveat: LEFT_OUT_WORDS };
}

/** @type {Amounts} */
function allocationAmounts(parts, total) {
  const { bytes } = sumOf(parts);
  const counts = parts.map(
    (part) => part.objects + Math.round(part.object_fractions / OBJECT_FRACTIONS),
  );
  return { bytes, share: bytes / Math.max(total.bytes, 1), count: counts.reduce((a, b) => a + b) };
}

/** @type {Amounts} */
function sampleAmounts([{ samples, collector_samples, jit_samples }], total) {
  return {
    samples,
    share: samples / Math.max(total.samples, 1),
    collector_samples,
    jit_samples,
    "In collector": collector_samples || null,
    "In JIT": jit_samples || null,
  };
}

/** @type {Amounts} */
function functionAmounts(parts, total) {
  const [{ total_samples }] = parts;
  const total_share = total_samples / Math.max(total.samples, 1);
  return { ...sampleAmounts(parts, total), total_samples, total_share };
}

/** @type {(series: Series, stretch: Stretch) => Table} */
function narrowAllocations(series, stretch) {
  return narrowTable(series, stretch, allocationAmounts, ["bytes"]);
}

/**
 * The totals of several functions overlap, so the remainder has only its own samples.
 * @type {(series: Series, stretch: Stretch) => Table}
 */
function narrowFunctions(series, stretch) {
  return narrowTable(series, stretch, functionAmounts, ["samples", "total_samples"], sampleAmounts);
}

/** @type {(series: Series, stretch: Stretch) => Table} */
function narrowLines(series, stretch) {
  return narrowTable(series, stretch, sampleAmounts, ["samples"]);
}

const SAMPLED_ROLES = ["program", "collector", "JIT", "recorder"];

/**
 * Divides the CPU time as cpu_time.c does. The time that the page cannot assign to a thread is
 * unknown.
 * @param {Series} series
 * @param {Stretch} stretch
 * @param {Table} whole
 * @returns {Table}
 */
function narrowRoles(series, stretch, whole) {
  const sums = sumSeries(series, stretch);
  const { total } = sums;
  const period = findFact("selection.sample_period_ns")?.value ?? 0;
  const rest = remainderOf(sums);
  /** @type {Sums} */
  const times = { unknown: rest.missed_ns + rest.blocked_ns };
  for (const role of SAMPLED_ROLES) times[role] = total[role] * period;
  for (const { key, sums: thread } of sums.keys) {
    let count = SAMPLED_ROLES.reduce((sum, role) => sum + thread[role], 0);
    let left = thread.missed_ns;
    for (const role of SAMPLED_ROLES.filter((role) => thread[role] > 0)) {
      const part = thread[role] === count ? left : Math.floor(left / count) * thread[role];
      times[role] += part;
      left -= part;
      count -= thread[role];
    }
    times[String(labelCell(series, key, "role"))] += left + thread.blocked_ns;
  }
  const roles = [...SAMPLED_ROLES, "unknown"];
  const weights = roles.map((role) => (period ? times[role] : (total[role] ?? 0)));
  const sum = weights.reduce((a, b) => a + b);
  const rows = roles.flatMap((role, i) => {
    /** @type {Record<string, Cell>} */
    const cells = { role, samples: total[role] ?? 0, share: weights[i] / sum };
    cells.cpu_ns = period ? weights[i] : null;
    return weights[i] > 0 ? [whole.columns.map(({ key }) => cells[key ?? ""])] : [];
  });
  const caveat = "The page has no room for every thread, so it counts the time that some of them " +
    "used without samples as unknown. The command above divides that time too.";
  return { ...whole, rows, omitted: 0, ...(rest.missed_ns + rest.blocked_ns > 0 && { caveat }) };
}

/**
 * Lists the pauses that begin in the stretch. The page has only the longer pauses of a long run.
 * @param {Series} series
 * @param {Stretch} stretch
 * @param {Table} whole
 * @returns {Table}
 */
function narrowPauses(series, stretch, whole) {
  const drawn = findTable("timeline.pauses") ?? whole;
  /** @type {(row: Cell[], key: string) => number} */
  const number = (row, key) => Number(cellOf(drawn, row, key));
  const rows = drawn.rows
    .filter((row) => number(row, "start_ns") >= stretch.since)
    .filter((row) => number(row, "start_ns") <= stretch.until);
  const omitted = Math.max(sumSeries(series, stretch).total.pauses - rows.length, 0);
  const caveat = "A pause that the page leaves out may be longer than one in this list.";
  return rankPauses({ ...drawn, rows, omitted, ...(omitted > 0 && { caveat }) });
}
