/* Applies the four tests of costs.h to each pause. */
#include "analyze/culprits/costs.h"

#include "analyze/culprits/phase_work.h"
#include "analyze/pauses/phases.h"
#include "base/sorted.h"

#include <math.h>

/* What a tracing collector usually takes. It can mark an object without references without even
 * fetching it. */
#define NS_PER_OBJECT 30.0
#define NS_PER_UNSCANNED_OBJECT 10.0
#define NS_PER_BYTE 0.5
#define NS_PER_WEAK_SLOT 30.0
#define USUAL_OBJECT_BYTES 48.0
/* A collector may count an object as twice its size, with a header besides. */
#define MAX_ROUNDING_FACTOR 2.0
#define MAX_HEADER_BYTES 16.0

/* How many times the usual cost is plausible, on a slow machine or with many cache misses. The
 * second factor applies on top of that if a contrast shows the cost, or if every move is logged. */
#define PLAUSIBLE_FACTOR 5.0
#define FURTHER_FACTOR 4.0

#define NEARBY_PAUSES 8U /* on each side */
/* A contrast has under half the survivors, and differs by more than chance explains. */
#define CONTRAST_SHARE 0.5
#define CONTRAST_DEVIATIONS 2.5
/* Beside a full collection, a heap is nearly empty if it takes under this share of the effort. */
#define NEARLY_EMPTY_SHARE 0.1
/* Every collection goes through a live weak table, so the quickest ones bound what it costs. */
#define QUICKEST_SHARE 0.1
/* A weak table rivals the survivors if it takes this share of their usual cost. */
#define RIVAL_SHARE 0.5

static int compare_doubles(const void *left, const void *right)
{
    return gct_order_doubles(*(const double *)left, *(const double *)right);
}

double gct_quantile_of(GArray *values, double share)
{
    g_array_sort(values, compare_doubles);
    return values->len ? g_array_index(values, double, (guint)(share * (values->len - 1))) : 0;
}

double gct_effort_for(enum gct_pause_class pause_class, const struct gct_kept *kept)
{
    if (pause_class == GCT_MINOR_PAUSES)
        return kept->objects * NS_PER_OBJECT + kept->amount.bytes * NS_PER_BYTE;
    return (kept->objects - kept->unscanned_objects) * NS_PER_OBJECT +
           kept->unscanned_objects * NS_PER_UNSCANNED_OBJECT + kept->scanned_bytes * NS_PER_BYTE;
}

static enum gct_pause_class class_of(const struct gct_pause *pause)
{
    if (pause->work & (GCT_WORK_MAJOR | GCT_WORK_COLLECTION | GCT_WORK_CONCURRENT_FINISH))
        return GCT_FULL_PAUSES;
    return (pause->work & ~(unsigned)GCT_WORK_CONCURRENT_START) == GCT_WORK_MINOR
               ? GCT_MINOR_PAUSES
               : GCT_PARTIAL_PAUSES;
}

static void divide_time(struct gct_pause_cost *cost)
{
    const struct gct_pause *pause = cost->pause;
    double other_ns = (double)pause->recorder_wait_ns;
    g_autoptr(GArray) phases = gct_phases_of(pause);
    for (guint i = 0; i < phases->len; i++) {
        const struct gct_phase *phase = &g_array_index(phases, struct gct_phase, i);
        enum gct_phase_work work = gct_work_of_phase(phase);
        if (work == GCT_SCANNING_REMEMBERED_SET)
            cost->remembered_ns += (double)phase->duration_ns;
        else if (work == GCT_HANDLING_THREADS)
            cost->threads_ns += (double)phase->duration_ns;
        else if (!gct_may_trace(work) && work != GCT_RECORDING)
            other_ns += (double)phase->duration_ns;
    }
    if (phases->len == 0 && pause->stop_ns != GCT_UNKNOWN_DURATION)
        cost->threads_ns = (double)pause->stop_ns;
    cost->tracing_ns = MAX((double)pause->duration_ns - cost->threads_ns - other_ns, 0);
}

static double effort_like(const struct gct_pause_cost *cost, const struct gct_kept *like,
                          double bytes)
{
    return gct_effort_for(cost->pause_class, like) / like->amount.bytes * bytes;
}

/* Returns the most bytes that the collector can have counted for these survivors. */
static double most_bytes_of(const gct_survivors *survivors, const struct gct_kept *kept)
{
    return MAX_ROUNDING_FACTOR * (kept->amount.bytes + gct_error_of_live(survivors, kept->amount)) +
           MAX_HEADER_BYTES * kept->objects;
}

/* The collector's own figure for the bytes is preferred, since it is exact. The samples then only
 * say what the survivors are like. */
static void find_survivors(const gct_survivors *survivors, struct gct_pause_cost *cost)
{
    static const struct gct_kept usual_object = {
        .amount.bytes = USUAL_OBJECT_BYTES, .objects = 1, .scanned_bytes = USUAL_OBJECT_BYTES};
    const struct gct_pause_details *details = gct_details_of(cost->pause);
    const struct gct_pause_survivors *groups = cost->groups =
        gct_survivors_of_pause(survivors, cost->pause->entry);
    if (details->survival_source == GCT_SURVIVAL_REPORTED ||
        details->survival_source == GCT_SURVIVAL_COUNTED) {
        cost->knows_survivors = true;
        cost->survived.bytes = (double)details->bytes_survived;
    } else if (groups) {
        cost->knows_survivors = true;
        cost->survived = groups->kept.amount;
    }
    const struct gct_kept *like =
        groups && groups->kept.amount.bytes > 0 ? &groups->kept : &usual_object;
    /* The collector's figure includes its own tables, which no sample stands for. */
    double named_bytes =
        groups ? MIN(cost->survived.bytes, most_bytes_of(survivors, &groups->kept)) : 0;
    cost->unnamed_ns = effort_like(cost, &usual_object, cost->survived.bytes - named_bytes);
    cost->usual_ns = effort_like(cost, like, named_bytes) + cost->unnamed_ns;
}

static double cost_of_weak_slot(const gct_pause_costs *costs)
{
    g_autoptr(GArray) bounds = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        if (cost->weak_slots > 0 && cost->pause_class != GCT_PARTIAL_PAUSES) {
            double bound = cost->tracing_ns / (double)cost->weak_slots;
            g_array_append_val(bounds, bound);
        }
    }
    double bound = gct_quantile_of(bounds, QUICKEST_SHARE);
    return MIN(bound, NS_PER_WEAK_SLOT);
}

/* Adds the times of the run's first full collections, if they had next to nothing to mark. One that
 * took much longer than `cost` had some other work, which has ended since. */
static void add_times_of_empty_heap(const gct_pause_costs *costs, const struct gct_pause_cost *cost,
                                    GArray *times)
{
    for (guint i = 0; i < MIN(NEARBY_PAUSES, costs->list->len); i++) {
        const struct gct_pause_cost *first = gct_cost_at(costs, i);
        double time_ns = first->tracing_ns - first->usual_ns;
        if (first->pause_class == GCT_FULL_PAUSES && first->knows_survivors &&
            first->usual_ns < NEARLY_EMPTY_SHARE * cost->usual_ns &&
            CONTRAST_SHARE * time_ns < cost->tracing_ns)
            g_array_append_val(times, time_ns);
    }
}

/* Finds the time that the pause at `index` would have taken without survivors, from those nearby.
 * Returns false if none of them shows it. */
static bool find_fixed_time(const gct_pause_costs *costs, guint index, GArray *times,
                            double *fixed_ns)
{
    const struct gct_pause_cost *cost = gct_cost_at(costs, index);
    double bytes = cost->survived.bytes;
    g_array_set_size(times, 0);
    guint end = MIN(index + NEARBY_PAUSES + 1, costs->list->len);
    for (guint i = index - MIN(index, NEARBY_PAUSES); i < end; i++) {
        const struct gct_pause_cost *other = gct_cost_at(costs, i);
        if (other->pause_class != GCT_MINOR_PAUSES || !other->knows_survivors)
            continue;
        double time_ns = other->tracing_ns - other->explained_ns - other->remembered_ns;
        if (cost->pause_class == GCT_MINOR_PAUSES) {
            double fewer = other->survived.bytes;
            double deviation = sqrt(cost->survived.variance + other->survived.variance);
            if (fewer >= CONTRAST_SHARE * bytes || bytes - fewer < CONTRAST_DEVIATIONS * deviation)
                continue;
            /* This extends the line through the two pauses to no survivors at all. */
            time_ns = (other->tracing_ns * bytes - cost->tracing_ns * fewer) / (bytes - fewer);
        }
        g_array_append_val(times, time_ns);
    }
    if (times->len == 0 && cost->pause_class == GCT_FULL_PAUSES)
        add_times_of_empty_heap(costs, cost, times);
    double median_ns = gct_quantile_of(times, 0.5);
    *fixed_ns = MAX(median_ns, 0);
    return times->len > 0;
}

static void explain(gct_pause_costs *costs, enum gct_pause_class pause_class, bool logs_moves)
{
    double slot_ns = cost_of_weak_slot(costs);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < costs->list->len; i++) {
        struct gct_pause_cost *cost = gct_cost_at(costs, i);
        if (cost->pause_class != pause_class || cost->survived.bytes <= 0)
            continue;
        double fixed_ns = 0;
        bool has_contrast =
            find_fixed_time(costs, i, times, &fixed_ns) && pause_class == GCT_MINOR_PAUSES;
        double weak_ns = slot_ns * (double)cost->weak_slots;
        /* The cards that a full collection scans are due to writes, and not to the live heap. */
        double cards_ns = pause_class == GCT_FULL_PAUSES ? cost->remembered_ns : 0;
        double left_ns = cost->tracing_ns - cards_ns - MAX(fixed_ns, weak_ns);
        double chance = 1 + sqrt(cost->survived.variance) / cost->survived.bytes;
        double limit_ns = cost->usual_ns * chance * PLAUSIBLE_FACTOR *
                          (has_contrast || logs_moves ? FURTHER_FACTOR : 1);
        if (weak_ns >= RIVAL_SHARE * cost->usual_ns)
            limit_ns = cost->usual_ns;
        cost->explained_ns = left_ns <= limit_ns ? MAX(left_ns, 0) : cost->usual_ns;
    }
}

gct_pause_costs *gct_pause_costs_of(const struct gct_pause_evidence *evidence)
{
    gct_pause_costs *costs = g_new(gct_pause_costs, 1);
    costs->list = g_array_new(FALSE, FALSE, sizeof(struct gct_pause_cost));
    const GArray *pauses = evidence->pauses->program_list;
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses, i);
        if (pause->cause == GCT_PAUSE_FOR_SHUTDOWN)
            continue;
        struct gct_pause_cost cost = {.pause = pause,
                                      .pause_class = class_of(pause),
                                      .weak_slots =
                                          gct_weak_slots_at(evidence->weak_tables, pause->entry)};
        divide_time(&cost);
        if (cost.pause_class != GCT_PARTIAL_PAUSES)
            find_survivors(evidence->survivors, &cost);
        g_array_append_val(costs->list, cost);
    }
    bool logs_moves = gct_trace_has(evidence->context, GCT_EV_copy);
    explain(costs, GCT_MINOR_PAUSES, logs_moves);
    explain(costs, GCT_FULL_PAUSES, logs_moves);
    return costs;
}

void gct_pause_costs_free(gct_pause_costs *costs)
{
    g_array_unref(costs->list);
    g_free(costs);
}
