/* Decides when GCT_HEAP_AUTO takes a snapshot; see snapshot_pacing.h. */
#include "record/snapshot_pacing.h"

#include "base/units.h"

#define KIB 1024ULL

/* The factors by which the run must grow. With a step of 1.5, the last snapshot is at two thirds of
 * the run or later. A level heap gets a longer step, because a later snapshot would show much the
 * same. */
#define STEP 1.5
#define STEP_IF_COLLECTING 1.4
#define STEP_IF_LEVEL 3.0
#define STEP_IN_TIME 2.0

/* Less growth than this is not worth a snapshot, whatever its factor. */
#define LEAST_BYTES (256 * KIB)
#define LEAST_FORCED_BYTES (1024 * KIB)
#define LEAST_RESIDENT_BYTES (16384 * KIB)
#define LEAST_TIME_NS (1 * GCT_NS_PER_S)

/* The clock grows by many steps in the first milliseconds. So snapshots keep this distance, apart
 * from the first few, which a very short run needs. */
#define LEAST_GAP_NS (30 * GCT_NS_PER_MS)
#define EARLY_SNAPSHOTS 4
#define STEP_IF_EARLY 1.6

/* Snapshots may take this share of the program's own time, plus the grace. */
#define TIME_SHARE 0.1
#define GRACE_NS (200 * GCT_NS_PER_MS)

/* A program that never collects spends no time on it, and only a snapshot shows what it keeps. So
 * the peak of such a program is followed more closely, with a longer grace. */
#define STEP_IF_UNCOLLECTED 1.35
#define GRACE_IF_UNCOLLECTED_NS (1500 * GCT_NS_PER_MS)

#define LEVEL_TOLERANCE 0.01

#define SHORTEST_POLL_NS (5 * GCT_NS_PER_MS)
#define LONGEST_POLL_NS (250 * GCT_NS_PER_MS)
#define POLLS_PER_RUN 50

static bool has_grown(uint64_t before, uint64_t now, double factor, uint64_t least)
{
    return now >= before + least && (double)now >= (double)before * factor;
}

static bool is_within_budget(const struct gct_snapshot_history *history, uint64_t elapsed_ns,
                             uint64_t grace_ns)
{
    double own_ns = (double)elapsed_ns - (double)history->spent_ns;
    /* The next snapshot is expected to take as long as the latest. */
    return (double)(history->spent_ns + history->last_cost_ns) <=
           own_ns * TIME_SHARE + (double)grace_ns;
}

bool gct_is_auto_snapshot_due(const struct gct_snapshot_history *history,
                              const struct gct_run_progress *now, bool is_collecting)
{
    const struct gct_run_progress *last = &history->last;
    if (!now->has_collected &&
        has_grown(last->peak_resident_bytes, now->peak_resident_bytes, STEP_IF_UNCOLLECTED,
                  LEAST_RESIDENT_BYTES) &&
        is_within_budget(history, now->elapsed_ns, GRACE_IF_UNCOLLECTED_NS))
        return true;
    if (!is_within_budget(history, now->elapsed_ns, GRACE_NS))
        return false;
    if (now->elapsed_ns < last->elapsed_ns + LEAST_GAP_NS)
        return is_collecting && history->count < EARLY_SNAPSHOTS &&
               (!now->has_clock ||
                has_grown(last->allocated_bytes, now->allocated_bytes, STEP_IF_EARLY, LEAST_BYTES));

    double step = is_collecting ? STEP_IF_COLLECTING : STEP;
    if (has_grown(last->peak_resident_bytes, now->peak_resident_bytes, step, LEAST_RESIDENT_BYTES))
        return true;
    double factor =
        history->is_level && history->count >= EARLY_SNAPSHOTS ? STEP_IF_LEVEL / STEP : 1;
    if (!now->has_clock)
        return has_grown(last->elapsed_ns, now->elapsed_ns, step * factor, 0);
    if (has_grown(last->allocated_bytes, now->allocated_bytes, step * factor,
                  is_collecting ? LEAST_BYTES : LEAST_FORCED_BYTES))
        return true;
    return now->allocated_bytes >= last->allocated_bytes + LEAST_BYTES &&
           has_grown(last->elapsed_ns, now->elapsed_ns, STEP_IN_TIME * factor, LEAST_TIME_NS);
}

bool gct_is_heap_level(uint64_t earlier_items, uint64_t later_items)
{
    uint64_t change =
        later_items > earlier_items ? later_items - earlier_items : earlier_items - later_items;
    return (double)change < (double)earlier_items * LEVEL_TOLERANCE;
}

uint64_t gct_auto_poll_ns(uint64_t elapsed_ns)
{
    uint64_t poll_ns = elapsed_ns / POLLS_PER_RUN;
    if (poll_ns < SHORTEST_POLL_NS)
        return SHORTEST_POLL_NS;
    return poll_ns < LONGEST_POLL_NS ? poll_ns : LONGEST_POLL_NS;
}
