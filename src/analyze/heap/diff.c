/* Measures both sides of a comparison, lists the types that differ, and checks the limit. */
#include "analyze/heap/diff.h"

#include "analyze/heap/graph_loader.h"

#include <string.h>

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

static void measure_side(struct gct_diff_side *side, struct gct_diff_source source,
                         bool ends_at_snapshot)
{
    *side = (struct gct_diff_side){.source = source, .context = *source.snapshots->context};
    if (ends_at_snapshot)
        side->context.scope.last_entry =
            MIN(side->context.scope.last_entry, source.snapshot->last_entry);
    g_autoptr(gct_driver) driver = gct_driver_new(&side->context);
    /* The graph is freed before the other analyses begin, to keep peak memory low. */
    if (source.snapshot && !source.snapshot->flaw)
        gct_load_graph(driver, source.snapshots, source.snapshot,
                       (struct gct_graph_visitor){.visit = take_census, .state = side});
    gct_driver_run(driver);
    side->profile = gct_profile_collect(
        driver, &(struct gct_profile_options){.allocations[GCT_ALLOCS_BY_TYPE] = true});
    side->pauses = gct_pauses_collect(driver);
    gct_driver_run(driver);

    const struct gct_allocations *allocations = side->allocations =
        side->profile->allocations[GCT_ALLOCS_BY_TYPE];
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

/* Returns the item for a type, and adds it if it is new. `indexes` maps names to the items. */
static struct gct_type_change *change_of(GArray *changes, GHashTable *indexes,
                                         enum gct_diff_measure measure, const char *type)
{
    if (!g_hash_table_contains(indexes, type)) {
        g_hash_table_insert(indexes, (void *)type, GUINT_TO_POINTER(changes->len));
        g_array_append_vals(changes, &(struct gct_type_change){.type = type, .measure = measure},
                            1);
    }
    return &g_array_index(changes, struct gct_type_change,
                          GPOINTER_TO_UINT(g_hash_table_lookup(indexes, type)));
}

static void add_heap_types(const gct_diff *diff, GArray *changes)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t side = 0; side < 2; side++) {
        const gct_census *census = diff->sides[side].census;
        for (guint i = 0; i < census->types->len; i++) {
            const struct gct_type_census *row = gct_census_row(census, i);
            struct gct_type_change *change = change_of(changes, indexes, GCT_DIFF_HEAP, row->name);
            change->bytes[side] += row->bytes;
            change->counts[side] += row->count;
        }
    }
}

static void add_allocated_types(const gct_diff *diff, GArray *changes)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t side = 0; side < 2; side++) {
        const struct gct_allocations *allocations = diff->sides[side].allocations;
        for (guint i = 0; i < allocations->groups->len; i++) {
            const struct gct_allocation_group *group = gct_allocation_group_at(allocations, i);
            struct gct_type_change *change =
                change_of(changes, indexes, GCT_DIFF_ALLOCATIONS, group->type);
            change->bytes[side] += group->bytes;
            change->counts[side] += group->count;
        }
    }
}

static uint64_t size_of_change(const struct gct_type_change *change)
{
    return MAX(change->bytes[0], change->bytes[1]) - MIN(change->bytes[0], change->bytes[1]);
}

static int compare_changes(const void *left, const void *right)
{
    const struct gct_type_change *a = left;
    const struct gct_type_change *b = right;
    int order = gct_order(size_of_change(b), size_of_change(a));
    return order ? order : strcmp(a->type, b->type);
}

static GArray *list_changes(const gct_diff *diff)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct gct_type_change));
    if (both_have(diff, GCT_DIFF_HEAP))
        add_heap_types(diff, all);
    if (both_have(diff, GCT_DIFF_ALLOCATIONS))
        add_allocated_types(diff, all);
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct gct_type_change));
    for (guint i = 0; i < all->len; i++) {
        const struct gct_type_change *change = &g_array_index(all, struct gct_type_change, i);
        if (change->bytes[0] != change->bytes[1] || change->counts[0] != change->counts[1])
            g_array_append_val(changes, *change);
    }
    g_array_sort(changes, compare_changes);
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

gct_diff *gct_diff_of(const struct gct_diff_source sources[2], struct gct_diff_limit limit)
{
    gct_diff *diff = g_new0(gct_diff, 1);
    struct gct_diff_side *sides = diff->sides;
    bool is_one_trace = sources[0].snapshots == sources[1].snapshots;
    for (size_t i = 0; i < 2; i++)
        measure_side(&sides[i], sources[i], is_one_trace);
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
        gct_profile_free(diff->sides[i].profile);
        gct_pauses_free(diff->sides[i].pauses);
    }
    g_array_unref(diff->changes);
    g_free(diff);
}
