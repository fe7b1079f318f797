/* Measures both sides of a comparison, lists what differs, and checks the limit. */
#include "analyze/heap/diff.h"

#include "analyze/heap/graph_loader.h"
#include "analyze/heap/snapshot_samples.h"

/* Whether both snapshots are defaults, and only the one of `own` follows the teardown. */
static bool is_later_moment(const struct gct_diff_source *own, const struct gct_diff_source *other)
{
    return own->is_default && other->is_default && own->snapshot && other->snapshot &&
           own->snapshot->follows_teardown && !other->snapshot->follows_teardown;
}

void gct_match_moments(struct gct_diff_source sources[2])
{
    for (size_t i = 0; i < 2; i++) {
        struct gct_snapshot *working = gct_last_working_snapshot(sources[i].snapshots);
        if (working && is_later_moment(&sources[i], &sources[1 - i])) {
            sources[i].snapshot = working;
            sources[i].is_matched = true;
        }
    }
}

static void take_census(void *state, struct gct_snapshot *snapshot, gct_graph *loaded)
{
    struct gct_diff_side *side = state;
    g_autoptr(gct_graph) graph = loaded;
    if (!snapshot->flaw)
        side->census = gct_census_of(graph);
}

/* Returns the families of the events from which the allocations were counted. */
static unsigned families_of(const struct gct_allocations *allocations)
{
    bool uses_samples = !allocations->counts_alloc_events || allocations->is_estimated;
    return GCT_FAMILY_BIT(OBJECT) | (uses_samples ? GCT_FAMILY_BIT(ALLOC_SAMPLE) : 0);
}

static void add_item(GArray *items, struct gct_diff_item item)
{
    g_array_append_val(items, item);
}

static void list_allocations(const struct gct_allocations *allocations, GArray *items)
{
    for (guint i = 0; i < allocations->parts->len; i++) {
        const struct gct_allocation_group *group =
            &g_array_index(allocations->parts, struct gct_allocation_group, i);
        add_item(items, (struct gct_diff_item){group->type, group->code, group->bytes,
                                               (double)group->count});
    }
}

static void list_census(struct gct_diff_side *side, bool gives_code)
{
    const struct gct_diff_items *items = &side->items[GCT_DIFF_HEAP];
    for (guint i = 0; i < side->census->types->len; i++) {
        const struct gct_type_census *row = gct_census_row(side->census, i);
        struct gct_diff_item item = {row->name, {0}, row->bytes, (double)row->count};
        add_item(items->by_type, item);
        item.code.site = gct_site_of_type(items->names, row->name).location;
        if (gives_code)
            add_item(items->by_code, item);
    }
}

static void list_samples(struct gct_diff_side *side, const GArray *samples)
{
    const struct gct_diff_items *items = &side->items[GCT_DIFF_HEAP];
    for (guint i = 0; i < samples->len; i++) {
        const struct gct_followed_sample_fields *sample =
            &g_array_index(samples, struct gct_followed_sample_fields, i);
        const char *type = gct_names_find(items->names, GCT_NAMES_TYPE, sample->vtable,
                                          side->source.snapshot->last_entry)
                               .text;
        if (sample->weight > 0)
            add_item(items->by_code,
                     (struct gct_diff_item){
                         type ? type : "",
                         *gct_attribute(side->attributions, sample->vtable, sample->stack),
                         sample->weight, (double)sample->weight / (double)MAX(sample->size, 1)});
    }
}

/* Where types are sites, the census tells which code allocated the objects. Elsewhere only the
 * followed samples among them do. */
static void measure_heap(struct gct_diff_side *side, gct_driver *driver, enum gct_allocs_by by)
{
    const struct gct_context *context = &side->context;
    bool census_gives_code = gct_types_are_sites(context->names) && by != GCT_ALLOCS_BY_STACK;
    bool uses_samples = !census_gives_code && gct_trace_has(context, GCT_EV_snapshot_sample);
    g_auto(gct_keyed_array) samples =
        gct_keyed_array_new(sizeof(struct gct_followed_sample_fields));
    gct_load_graph(driver, side->source.snapshots, side->source.snapshot,
                   (struct gct_graph_visitor){.visit = take_census, .state = side});
    if (uses_samples)
        gct_collect_snapshot_samples(driver, side->source.snapshot, &samples);
    gct_driver_run(driver);
    if (!side->census)
        return;
    list_census(side, census_gives_code);
    list_samples(side, samples.items);
    side->heap_rows_are_estimated = gct_is_by_code(by) && uses_samples;
    side->lacks_heap_rows = gct_is_by_code(by) && !census_gives_code && !uses_samples;
}

static void measure_side(struct gct_diff_side *side, struct gct_diff_source source,
                         enum gct_allocs_by by, bool ends_at_snapshot)
{
    *side = (struct gct_diff_side){.source = source, .context = *source.snapshots->context};
    side->attributions = gct_attributions_new(side->context.names, by == GCT_ALLOCS_BY_STACK);
    for (size_t i = 0; i < G_N_ELEMENTS(side->items); i++)
        side->items[i] = (struct gct_diff_items){
            side->context.names, g_array_new(FALSE, FALSE, sizeof(struct gct_diff_item)),
            g_array_new(FALSE, FALSE, sizeof(struct gct_diff_item))};
    if (ends_at_snapshot)
        side->context.scope.last_entry =
            MIN(side->context.scope.last_entry, source.snapshot->last_entry);
    g_autoptr(gct_driver) driver = gct_driver_new(&side->context);
    /* The graph is freed before the other analyses begin, to keep peak memory low. */
    if (source.snapshot && !source.snapshot->flaw)
        measure_heap(side, driver, by);
    enum gct_allocs_by by_code = gct_is_by_code(by) ? by : GCT_ALLOCS_BY_SITE;
    struct gct_profile_options options = {0};
    options.allocations[by] = options.allocations[by_code] = true;
    side->profile = gct_profile_collect(driver, &options);
    side->pauses = gct_pauses_collect(driver);
    gct_driver_run(driver);

    const struct gct_allocations *allocations = side->allocations = side->profile->allocations[by];
    const struct gct_diff_items *items = &side->items[GCT_DIFF_ALLOCATIONS];
    list_allocations(side->profile->allocations[by_code], items->by_code);
    if (by == GCT_ALLOCS_BY_TYPE)
        list_allocations(allocations, items->by_type);
    side->completeness = gct_completeness_of(&side->context);
    side->is_recorded[GCT_DIFF_HEAP] = side->census != NULL;
    side->is_recorded[GCT_DIFF_ALLOCATIONS] = allocations->is_known;
    side->is_recorded[GCT_DIFF_PAUSES] = side->pauses->are_known;
    side->is_partial[GCT_DIFF_ALLOCATIONS] =
        (allocations->is_known && allocations->misses_gc_level) ||
        !gct_is_complete(&side->completeness, families_of(allocations));
    side->is_partial[GCT_DIFF_PAUSES] =
        !gct_is_complete(&side->completeness, GCT_FAMILY_BIT(COLLECTION));
}

static bool both_have(const gct_diff *diff, enum gct_diff_measure measure)
{
    return gct_has_measure(&diff->sides[0], measure) && gct_has_measure(&diff->sides[1], measure);
}

static GArray *list_changes(const gct_diff *diff)
{
    const struct gct_diff_side *sides = diff->sides;
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct gct_change));
    for (enum gct_diff_measure measure = 0; measure < GCT_DIFF_PAUSES; measure++)
        if (both_have(diff, measure) &&
            (measure != GCT_DIFF_HEAP || !(sides[0].lacks_heap_rows || sides[1].lacks_heap_rows)))
            gct_add_changes(
                changes, measure, diff->by,
                (const struct gct_diff_items[]){sides[0].items[measure], sides[1].items[measure]});
    gct_sort_changes(changes);
    return changes;
}

static uint64_t bytes_of(const struct gct_diff_side *side, enum gct_diff_measure measure)
{
    return measure == GCT_DIFF_HEAP ? side->census->bytes : side->allocations->bytes;
}

static bool exceeds(struct gct_diff_limit limit, uint64_t before, uint64_t after)
{
    if (after <= before)
        return false;
    return limit.is_percentage ? (double)(after - before) * 100 > limit.amount * (double)before
                               : (double)(after - before) > limit.amount;
}

/* Whether the side's snapshot is whole, and is the one that the user meant. A side without any
 * snapshot is acceptable, unless the recorder was told to take some. */
static bool has_intended_heap(const struct gct_diff_side *side)
{
    if (side->source.snapshot)
        return !side->source.snapshot->flaw && !side->source.is_substitute;
    return side->source.snapshots->in_trace == 0 && !side->context.traits.schedules_snapshots;
}

/* The limit applies to the measures up to `last`. Also sets the obstacle's side and measure. */
static enum gct_diff_obstacle find_obstacle(gct_diff *diff, enum gct_diff_measure last)
{
    for (size_t i = 0; i < 2; i++) {
        const struct gct_diff_side *side = &diff->sides[i];
        diff->obstacle_side = i;
        if (side->completeness.is_damaged)
            return GCT_OBSTACLE_DAMAGE;
        if (last == GCT_DIFF_ALLOCATIONS && side->is_partial[GCT_DIFF_ALLOCATIONS])
            return GCT_OBSTACLE_PARTIAL_RUN;
        if (!has_intended_heap(side))
            return GCT_OBSTACLE_NO_SNAPSHOT;
    }
    for (size_t i = 0; i < 2; i++) {
        diff->obstacle_side = i;
        if (is_later_moment(&diff->sides[i].source, &diff->sides[1 - i].source))
            return GCT_OBSTACLE_UNLIKE_MOMENTS;
    }
    bool has_any = false;
    for (enum gct_diff_measure measure = GCT_DIFF_HEAP; measure <= last; measure++) {
        bool first_has_it = gct_has_measure(&diff->sides[0], measure);
        diff->obstacle_side = first_has_it ? 0 : 1;
        diff->obstacle_measure = measure;
        if (first_has_it != gct_has_measure(&diff->sides[1], measure))
            return GCT_OBSTACLE_ONE_SIDED;
        has_any |= first_has_it;
    }
    return has_any ? GCT_NO_OBSTACLE : GCT_OBSTACLE_NO_DATA;
}

gct_diff *gct_diff_of(const struct gct_diff_source sources[2], enum gct_allocs_by by,
                      struct gct_diff_limit limit)
{
    gct_diff *diff = g_new0(gct_diff, 1);
    struct gct_diff_side *sides = diff->sides;
    bool is_one_trace = sources[0].snapshots == sources[1].snapshots;
    for (size_t i = 0; i < 2; i++)
        measure_side(&sides[i], sources[i], by, is_one_trace);
    diff->by = by;
    diff->changes = list_changes(diff);
    diff->limit = limit;
    if (!limit.is_set)
        return diff;
    enum gct_diff_measure last = is_one_trace ? GCT_DIFF_HEAP : GCT_DIFF_ALLOCATIONS;
    for (enum gct_diff_measure measure = GCT_DIFF_HEAP; measure <= last; measure++)
        diff->exceeds_limit[measure] =
            both_have(diff, measure) &&
            exceeds(limit, bytes_of(&sides[0], measure), bytes_of(&sides[1], measure));
    diff->obstacle = find_obstacle(diff, last);
    return diff;
}

void gct_diff_free(gct_diff *diff)
{
    for (size_t i = 0; i < 2; i++) {
        g_clear_pointer(&diff->sides[i].census, gct_census_free);
        for (size_t k = 0; k < G_N_ELEMENTS(diff->sides[i].items); k++) {
            g_array_unref(diff->sides[i].items[k].by_type);
            g_array_unref(diff->sides[i].items[k].by_code);
        }
        gct_attributions_free(diff->sides[i].attributions);
        gct_profile_free(diff->sides[i].profile);
        gct_pauses_free(diff->sides[i].pauses);
    }
    g_array_unref(diff->changes);
    g_free(diff);
}
