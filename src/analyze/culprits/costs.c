/* Applies the four tests of costs.h to each pause. */
#include "analyze/culprits/costs.h"

#include "analyze/culprits/phase_work.h"
#include "analyze/pauses/phases.h"
#include "base/sorted.h"

#include <math.h>

/* What a tracing collector usually takes. Marking reads only the references of an object, so its
 * size counts only up to a limit, unless it is known to be full of them. */
#define NS_PER_OBJECT 30.0
#define NS_PER_BYTE 0.5
#define MAX_MARKED_BYTES 128.0
#define NS_PER_WEAK_SLOT 30.0
#define USUAL_OBJECT_BYTES 48.0

/* How many times the usual cost is plausible, on a slow machine or with many cache misses. The
 * second factor applies on top of that if a contrast shows the cost, or if every move is logged. */
#define PLAUSIBLE_FACTOR 5.0
#define FURTHER_FACTOR 4.0

#define NEARBY_PAUSES 8U /* on each side */
/* A contrast has under half the survivors, and differs by more than chance explains. */
#define CONTRAST_SHARE 0.5
#define CONTRAST_DEVIATIONS 2.5
/* Every collection goes through a live weak table, so the quickest ones bound what it costs. */
#define QUICKEST_SHARE 0.1

static int compare_doubles(const void *left, const void *right)
{
    return gct_order_doubles(*(const double *)left, *(const double *)right);
}

double gct_quantile_of(GArray *values, double share)
{
    g_array_sort(values, compare_doubles);
    return values->len ? g_array_index(values, double, (guint)(share * (values->len - 1))) : 0;
}

static guint hash_group(const void *key)
{
    const struct gct_allocation_group *group = key;
    return g_str_hash(group->type) * 31 + (group->site ? g_str_hash(group->site) : 0);
}

static gboolean is_same_group(const void *left, const void *right)
{
    const struct gct_allocation_group *a = left;
    const struct gct_allocation_group *b = right;
    return g_str_equal(a->type, b->type) && g_strcmp0(a->site, b->site) == 0;
}

static GHashTable *index_groups(const struct gct_allocations *allocations)
{
    GHashTable *groups = g_hash_table_new(hash_group, is_same_group);
    for (guint i = 0; i < allocations->groups->len; i++) {
        const struct gct_allocation_group *group = gct_allocation_group_at(allocations, i);
        if (group->type && group->count > 0 && group->bytes >= group->count)
            g_hash_table_add(groups, (void *)group);
    }
    return groups;
}

static double mean_size_of(const gct_pause_costs *costs, const struct gct_survivor_group *group)
{
    if (!group || !group->type)
        return USUAL_OBJECT_BYTES;
    const struct gct_allocation_group *all = g_hash_table_lookup(
        costs->by_site, &(struct gct_allocation_group){.type = group->type, .site = group->site});
    if (!all)
        all = g_hash_table_lookup(costs->by_type,
                                  &(struct gct_allocation_group){.type = group->type});
    return all ? (double)all->bytes / (double)all->count : USUAL_OBJECT_BYTES;
}

double gct_effort_for(const gct_pause_costs *costs, enum gct_pause_class pause_class,
                      const struct gct_survivor_group *group, double bytes)
{
    double size = mean_size_of(costs, group);
    bool reads_all = pause_class == GCT_MINOR_PAUSES ||
                     (group && group->type && costs->traits->is_scanned_whole &&
                      costs->traits->is_scanned_whole(group->type));
    double touched = reads_all ? size : MIN(size, MAX_MARKED_BYTES);
    return bytes / size * (NS_PER_OBJECT + touched * NS_PER_BYTE);
}

static enum gct_pause_class class_of(const struct gct_pause *pause)
{
    if (pause->work == GCT_WORK_MINOR)
        return GCT_MINOR_PAUSES;
    return pause->work & (GCT_WORK_MAJOR | GCT_WORK_COLLECTION) ? GCT_FULL_PAUSES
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

/* The collector's own figure for the bytes is preferred, since it is exact. The samples then only
 * say what the survivors are like. */
static void find_survivors(const gct_pause_costs *costs, const gct_survivors *survivors,
                           struct gct_pause_cost *cost)
{
    const struct gct_pause_details *details = gct_details_of(cost->pause);
    const struct gct_pause_survivors *groups = cost->groups =
        survivors ? gct_survivors_of_pause(survivors, cost->pause->entry) : NULL;
    double unnamed = groups ? groups->survived.bytes : 0;
    for (unsigned i = 0; groups && i < GCT_TOP_SURVIVORS && groups->top[i].group; i++) {
        double bytes = groups->top[i].survived.bytes;
        cost->effort += gct_effort_for(costs, cost->pause_class, groups->top[i].group, bytes);
        unnamed -= bytes;
    }
    cost->effort += gct_effort_for(costs, cost->pause_class, NULL, MAX(unnamed, 0));
    if (details->survival_source == GCT_SURVIVAL_REPORTED ||
        details->survival_source == GCT_SURVIVAL_COUNTED) {
        cost->knows_survivors = true;
        cost->survived.bytes = (double)details->bytes_survived;
    } else if (groups) {
        cost->knows_survivors = true;
        cost->survived = groups->survived;
    }
}

static double usual_cost_of(const gct_pause_costs *costs, const struct gct_pause_cost *cost)
{
    if (cost->groups && cost->groups->survived.bytes > 0)
        return cost->effort / cost->groups->survived.bytes * cost->survived.bytes;
    return gct_effort_for(costs, cost->pause_class, NULL, cost->survived.bytes);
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
        double left_ns = cost->tracing_ns - MAX(fixed_ns, slot_ns * (double)cost->weak_slots);
        double usual_ns = usual_cost_of(costs, cost);
        double chance = 1 + sqrt(cost->survived.variance) / cost->survived.bytes;
        double limit_ns = usual_ns * chance * PLAUSIBLE_FACTOR *
                          (has_contrast || logs_moves ? FURTHER_FACTOR : 1);
        cost->explained_ns = left_ns <= limit_ns ? MAX(left_ns, 0) : usual_ns;
    }
}

gct_pause_costs *gct_pause_costs_of(const struct gct_pause_evidence *evidence)
{
    gct_pause_costs *costs = g_new(gct_pause_costs, 1);
    costs->list = g_array_new(FALSE, FALSE, sizeof(struct gct_pause_cost));
    costs->traits = &evidence->context->traits;
    costs->by_type = index_groups(evidence->allocations);
    costs->by_site = index_groups(evidence->sites);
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
            find_survivors(costs, evidence->survivors, &cost);
        g_array_append_val(costs->list, cost);
    }
    bool logs_moves = gct_trace_has(evidence->context, GCT_EV_copy);
    explain(costs, GCT_MINOR_PAUSES, logs_moves);
    explain(costs, GCT_FULL_PAUSES, logs_moves);
    return costs;
}

void gct_pause_costs_free(gct_pause_costs *costs)
{
    g_hash_table_unref(costs->by_type);
    g_hash_table_unref(costs->by_site);
    g_array_unref(costs->list);
    g_free(costs);
}
