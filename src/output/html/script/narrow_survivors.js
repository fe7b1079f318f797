// Makes the tables of survivors for a selection, by the rules of analyze/survivors/result.h. The
// lifetimes do not add up from slices, so these tables have none.

/** A normal variable lies within this many standard deviations of its mean 95 times in 100. */
const DEVIATIONS = 1.96;

/**
 * Chance can make an estimate of a part larger than the whole.
 * @param {Sums} fates
 */
function capFates({ allocated, ...raw }) {
  const survived = Math.min(raw.survived, allocated);
  const live = Math.min(raw.live, allocated);
  return {
    allocated,
    survived,
    live,
    promoted: Math.min(raw.promoted, survived),
    undecided: Math.min(raw.undecided, allocated - survived),
    unproven: Math.min(raw.unproven, allocated - live),
  };
}

/**
 * @param {number} resolution The bytes that one sample stands for.
 * @param {number} variance
 */
function errorAt(resolution, variance) {
  const offset = (DEVIATIONS * resolution) / 2;
  return DEVIATIONS * (offset + Math.sqrt(variance + offset * offset));
}

/**
 * A column that the trace cannot fill has no type in the labels, and so stays empty.
 * @param {"site" | "type"} by
 * @returns {NarrowTable}
 */
function narrowSurvivors(by) {
  const [resolution, unseenResolution, unprovenPerLive] = [
    "resolution",
    "unseen_resolution",
    "unproven_per_live",
  ].map((key) => findFact(`selection.${by}_${key}`)?.value ?? null);
  /** @type {Amounts} */
  const amountsOf = (parts, _total, isLowerBound) => {
    const sums = sumOf(parts);
    const { allocated, survived, promoted, live, undecided, unproven } = capFates(sums);
    const knowsSurvived = survived > 0 || undecided < allocated;
    const tolerated = Math.max(live * (unprovenPerLive ?? 1), allocated / 100);
    const knowsLive =
      unprovenPerLive === 0
        ? knowsSurvived && survived + unproven === 0 && undecided <= allocated / 10
        : (live > 0 || knowsSurvived) && unproven <= tolerated;
    const error =
      sums.unseen > 0 && unseenResolution !== null
        ? errorAt(unseenResolution, sums.variance)
        : errorAt(resolution ?? 0, sums.variance) + sums.unseen;
    const isWhole = knowsSurvived && !isLowerBound;
    return {
      allocated_bytes: allocated,
      survived_bytes: knowsSurvived ? survived : null,
      survived_error_bytes: isWhole ? Math.ceil(error) : null,
      survival_rate: isWhole ? survived / (allocated - undecided) : null,
      promoted_bytes: knowsSurvived ? promoted : null,
      live_bytes: knowsLive ? live : null,
    };
  };
  const order = ["survived_bytes", "live_bytes", "allocated_bytes"];
  return (series, stretch) => {
    const table = narrowTable(series, stretch, amountsOf, order);
    return { ...table, rows: table.rows.filter((row) => cellOf(table, row, "allocated_bytes")) };
  };
}

/** @param {Stretch} stretch */
function describeSurvivors(stretch) {
  const key = SLICES?.series.survivor_sites ? "survivor_sites" : "survivor_types";
  const { allocated, survived, undecided } = totalOf(key, stretch);
  if (!allocated) return "The trace follows no object that was allocated in this stretch.";
  const words = "These objects were allocated in this stretch, and their fate may have come later.";
  if (survived) return words;
  return undecided < allocated
    ? `${words} None is known to have survived a collection.`
    : `${words} No collection of the program's own has examined them.`;
}
