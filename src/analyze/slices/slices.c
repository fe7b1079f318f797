/* Adds what the analyses report to the slice of its time. */
#include "analyze/slices/slices.h"

enum total { TYPE_SAMPLES, SITE_SAMPLES, GC_LEVEL_NS, PAUSES, TOTALS };

static void add_total(gct_slices *slices, uint32_t slice, enum total total, uint64_t amount)
{
    gct_sliced_sums *totals = slices->series[GCT_SERIES_TOTALS];
    totals->remainders[(size_t)slice * TOTALS + total] += amount;
    totals->has_remainder[slice] = true;
}

static void add_allocation(void *state, uint64_t time_ns, enum gct_allocs_by by,
                           const struct gct_added_allocation *added)
{
    gct_slices *slices = state;
    uint32_t slice = gct_slice_at(&slices->boundaries, time_ns);
    if (slice == GCT_NONE)
        return;
    bool is_by_type = by == GCT_ALLOCS_BY_TYPE;
    gct_sliced_sums_add(slices->series[is_by_type ? GCT_SERIES_TYPES : GCT_SERIES_SITES],
                        added->part_number, slice,
                        (gct_amounts){added->bytes, added->objects, added->object_fractions});
    if (added->is_sample)
        add_total(slices, slice, is_by_type ? TYPE_SAMPLES : SITE_SAMPLES, 1);
}

static void add_allocation_stack(void *state, uint64_t time_ns, const struct gct_stack *stack,
                                 uint64_t size, uint64_t bytes)
{
    gct_slices *slices = state;
    uint32_t slice = gct_slice_at(&slices->boundaries, time_ns);
    if (slice == GCT_NONE)
        return;
    gct_amounts amounts = {bytes, size != bytes};
    gct_sliced_sums_add(slices->series[GCT_SERIES_ALLOCATION_STACKS], stack->index, slice, amounts);
    gct_sliced_sums_add(slices->series[GCT_SERIES_SAMPLED_TYPES], stack->method->index, slice,
                        amounts);
}

static void add_cpu_sample(void *state, uint64_t time_ns, const struct gct_count *tally)
{
    gct_slices *slices = state;
    uint32_t slice = gct_slice_at(&slices->boundaries, time_ns);
    if (slice != GCT_NONE)
        gct_cpu_slices_add_sample(&slices->cpu, slice, tally);
}

struct gct_profile_observer gct_slices_observer(gct_slices *slices)
{
    return (struct gct_profile_observer){add_allocation, add_allocation_stack, add_cpu_sample,
                                         slices};
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    gct_slices *slices = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        uint32_t slice = gct_slice_at(&slices->boundaries, event->time_ns);
        if (event->kind == GCT_EV_level_change)
            g_array_append_vals(slices->level_changes, event, 1);
        else if (slice != GCT_NONE && gct_is_in_scope(&slices->context->scope, event))
            gct_cpu_slices_add_unsampled(&slices->cpu, slice, event);
    }
    return true;
}

gct_slices *gct_slices_collect(gct_driver *driver, const gct_pauses *pauses)
{
    const struct gct_context *context = gct_driver_context(driver);
    if (!context->traits.has_clock)
        return NULL;
    gct_boundaries boundaries = gct_boundaries_new(context, pauses);
    size_t count = gct_slice_count(&boundaries);
    if (count == 0) {
        gct_boundaries_clear(&boundaries);
        return NULL;
    }
    gct_slices *slices = g_new(gct_slices, 1);
    *slices =
        (gct_slices){.context = context,
                     .pauses = pauses,
                     .boundaries = boundaries,
                     .series = {[GCT_SERIES_TOTALS] = gct_sliced_sums_new(count, TOTALS, 0),
                                [GCT_SERIES_TYPES] = gct_sliced_sums_new(count, 3, 1),
                                [GCT_SERIES_SITES] = gct_sliced_sums_new(count, 3, 1),
                                [GCT_SERIES_ALLOCATION_STACKS] = gct_sliced_sums_new(count, 1, 1),
                                [GCT_SERIES_SAMPLED_TYPES] = gct_sliced_sums_new(count, 2, 1)},
                     .cpu = gct_cpu_slices_new(count),
                     .level_changes = g_array_new(FALSE, FALSE, sizeof(struct gct_event))};
    slices->series[GCT_SERIES_CPU_STACKS] = slices->cpu.stacks;
    slices->series[GCT_SERIES_FUNCTIONS] = slices->cpu.functions;
    slices->series[GCT_SERIES_LINES] = slices->cpu.lines;
    slices->series[GCT_SERIES_THREADS] = slices->cpu.threads;

    /* The filter ignores the scope, because a level from before the scope still holds in it. */
    static const enum gct_kind kinds[] = {GCT_EV_level_change, GCT_EV_cpu_unsampled,
                                          GCT_EV_recorder_cpu};
    gct_driver_add(driver,
                   (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                         .consume = consume,
                                         .state = slices});
    return slices;
}

void gct_slices_free(gct_slices *slices)
{
    g_array_unref(slices->level_changes);
    gct_cpu_slices_clear(&slices->cpu);
    for (enum gct_series series = 0; series < GCT_SERIES_COUNT; series++)
        gct_sliced_sums_free(slices->series[series]);
    gct_boundaries_clear(&slices->boundaries);
    g_free(slices);
}

static void add_gc_level_times(gct_slices *slices)
{
    const GArray *changes = slices->level_changes;
    uint64_t level = slices->context->traits.first_level;
    guint next = 0;
    for (uint32_t slice = 0; slice < gct_slice_count(&slices->boundaries); slice++) {
        const struct gct_boundary *start = gct_boundary_at(slices->boundaries.list, slice);
        for (uint64_t now_ns = start[0].time_ns; now_ns < start[1].time_ns;) {
            const struct gct_event *change =
                next < changes->len ? &g_array_index(changes, struct gct_event, next) : NULL;
            bool is_in_slice = change && change->time_ns < start[1].time_ns;
            uint64_t until_ns = is_in_slice ? MAX(change->time_ns, now_ns) : start[1].time_ns;
            if (level == GCT_LEVEL_GC)
                add_total(slices, slice, GC_LEVEL_NS, until_ns - now_ns);
            level = is_in_slice ? change->as.level_change.level : level;
            next += is_in_slice;
            now_ns = until_ns;
        }
    }
}

void gct_slices_finish(gct_slices *slices, const gct_profile *profile)
{
    gct_cpu_slices_finish(&slices->cpu, &profile->cpu);
    add_gc_level_times(slices);
    const GArray *pauses = slices->pauses->list;
    for (guint i = 0; i < pauses->len; i++) {
        uint32_t slice = gct_slice_at(&slices->boundaries, gct_pause_at(pauses, i)->start_ns);
        if (slice != GCT_NONE)
            add_total(slices, slice, PAUSES, 1);
    }
    gct_sliced_sums *const compared[] = {slices->series[GCT_SERIES_TYPES],
                                         slices->series[GCT_SERIES_SITES], slices->cpu.functions};
    gct_rank_sharp_changes(&slices->boundaries, compared, G_N_ELEMENTS(compared));
    for (enum gct_series series = 0; series < GCT_SERIES_COUNT; series++)
        gct_sliced_sums_finish(slices->series[series]);
}
