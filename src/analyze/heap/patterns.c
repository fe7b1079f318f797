/* Builds the tree of path patterns, and assigns each object to a pattern. */
#include "analyze/heap/patterns.h"

#define MAX_STEPS 40U
/* A transition records which pattern a step leads to from another. With its pattern it takes about
 * 130 bytes, so these limits keep transitions to 2 bytes per object in a large heap. */
#define MIN_TRANSITIONS (1U << 19)
#define OBJECTS_PER_TRANSITION 64U
#define NO_FIELD 0U

struct gct_patterns {
    const gct_snapshot_metadata *metadata;
    GArray *all;
    struct gct_numbering field_numbers; /* by the address of the name */
    GPtrArray *fields;
    struct gct_numbering steps; /* by field and type */
    /* The items of these three are the numbers of patterns. */
    gct_keyed_array roots;       /* by the address of the name */
    gct_keyed_array transitions; /* by pattern and step */
    gct_keyed_array gaps;        /* by the pattern before the gap, and the type after it */
};

static uint32_t remember(gct_keyed_array *numbers, uint64_t key, uint32_t number)
{
    return *(uint32_t *)gct_keyed_item(numbers, key) = number;
}

static uint32_t number_field(gct_patterns *patterns, const char *name)
{
    uint32_t number = gct_number(&patterns->field_numbers, (uintptr_t)name);
    if (number == patterns->fields->len)
        g_ptr_array_add(patterns->fields, (void *)name);
    return number;
}

gct_patterns *gct_patterns_new(const gct_snapshot_metadata *metadata)
{
    gct_patterns *patterns = g_new(gct_patterns, 1);
    *patterns = (gct_patterns){.metadata = metadata,
                               .all = g_array_new(FALSE, FALSE, sizeof(struct gct_pattern)),
                               .field_numbers = gct_numbering_new(),
                               .fields = g_ptr_array_new(),
                               .steps = gct_numbering_new(),
                               .roots = gct_keyed_array_new(sizeof(uint32_t)),
                               .transitions = gct_keyed_array_new(sizeof(uint32_t)),
                               .gaps = gct_keyed_array_new(sizeof(uint32_t))};
    number_field(patterns, NULL); /* becomes NO_FIELD */
    return patterns;
}

void gct_patterns_free(gct_patterns *patterns)
{
    gct_keyed_array_clear(&patterns->gaps);
    gct_keyed_array_clear(&patterns->transitions);
    gct_keyed_array_clear(&patterns->roots);
    gct_numbering_clear(&patterns->steps);
    g_ptr_array_unref(patterns->fields);
    gct_numbering_clear(&patterns->field_numbers);
    g_array_unref(patterns->all);
    g_free(patterns);
}

const struct gct_pattern *gct_pattern_at(const gct_patterns *patterns, uint32_t pattern)
{
    return &g_array_index(patterns->all, struct gct_pattern, pattern);
}

static uint32_t add_pattern(gct_patterns *patterns, struct gct_pattern pattern)
{
    g_array_append_val(patterns->all, pattern);
    return patterns->all->len - 1;
}

static uint32_t add_child(gct_patterns *patterns, uint32_t parent, const char *field, uint32_t type,
                          bool follows_gap)
{
    struct gct_pattern child = *gct_pattern_at(patterns, parent);
    child.parent = parent;
    child.type = type;
    child.field = field;
    child.steps++;
    child.follows_gap = follows_gap;
    child.is_bookkeeping =
        child.has_bookkeeping_root || gct_metadata_is_bookkeeping(patterns->metadata, type);
    return add_pattern(patterns, child);
}

static uint32_t root_pattern(gct_patterns *patterns, const struct gct_root *root)
{
    const uint32_t *known = gct_keyed_find(&patterns->roots, (uintptr_t)root->name);
    if (known)
        return *known;
    struct gct_pattern pattern = {.parent = GCT_NONE,
                                  .type = GCT_NONE,
                                  .root = root->name,
                                  .root_kind = root->kind,
                                  .is_bookkeeping = root->is_bookkeeping,
                                  .has_bookkeeping_root = root->is_bookkeeping};
    return remember(&patterns->roots, (uintptr_t)root->name, add_pattern(patterns, pattern));
}

static uint32_t after_gap(gct_patterns *patterns, uint32_t before, uint32_t type)
{
    uint64_t key = gct_pair_key(before, type);
    const uint32_t *known = gct_keyed_find(&patterns->gaps, key);
    return known ? *known
                 : remember(&patterns->gaps, key, add_child(patterns, before, NULL, type, true));
}

static const struct gct_pattern *parent_of(const gct_patterns *patterns,
                                           const struct gct_pattern *pattern)
{
    return gct_pattern_at(patterns, pattern->parent);
}

/* Applies the two rules of folding. Returns the pattern that a step from `from` to `type` leads
 * back to, or GCT_NONE if the step needs a new pattern. */
static uint32_t fold(const gct_patterns *patterns, uint32_t from, uint32_t type)
{
    const struct gct_pattern *last = gct_pattern_at(patterns, from);
    if (last->type == type)
        return from;
    for (uint32_t at = from; gct_pattern_at(patterns, at)->steps >= 3;
         at = gct_pattern_at(patterns, at)->parent) {
        const struct gct_pattern *before = parent_of(patterns, gct_pattern_at(patterns, at));
        if (gct_pattern_at(patterns, at)->type == type && before->type == last->type &&
            parent_of(patterns, before)->type == parent_of(patterns, last)->type)
            return at;
    }
    return GCT_NONE;
}

/* Returns the pattern of an object of `type` whose parent has the pattern `from`. */
static uint32_t take_step(gct_patterns *patterns, uint32_t from, uint32_t field, uint32_t type,
                          uint32_t max_transitions)
{
    const struct gct_pattern *last = gct_pattern_at(patterns, from);
    if (last->follows_gap)
        return after_gap(patterns, last->parent, type);
    uint64_t key = gct_pair_key(from, gct_number(&patterns->steps, gct_pair_key(field, type)));
    const uint32_t *known = gct_keyed_find(&patterns->transitions, key);
    if (known)
        return *known;
    uint32_t pattern = fold(patterns, from, type);
    /* When no more transitions may be added, a gap replaces all but the first step of the path. */
    if (patterns->transitions.keys.count >= max_transitions && last->steps > 0) {
        while (gct_pattern_at(patterns, from)->steps > 1)
            from = gct_pattern_at(patterns, from)->parent;
        return pattern != GCT_NONE ? pattern : after_gap(patterns, from, type);
    }
    if (pattern == GCT_NONE)
        pattern = last->steps < MAX_STEPS
                      ? add_child(patterns, from, patterns->fields->pdata[field], type, false)
                      : after_gap(patterns, from, type);
    return remember(&patterns->transitions, key, pattern);
}

struct grouper {
    gct_patterns *patterns;
    const gct_graph *graph;
    const gct_paths *paths;
    gct_grouping *grouping;
    uint32_t max_transitions;
    gct_keyed_array *slot_fields; /* by vtable and offset: the number of the field */
};

static uint32_t field_holding(struct grouper *grouper, uint32_t object)
{
    const gct_paths *paths = grouper->paths;
    if (!paths->offsets)
        return NO_FIELD;
    /* The name of such a step depends on the weak table, and not on the type of the key. */
    if (paths->offsets[object] == GCT_EPHEMERON_OFFSET)
        return number_field(grouper->patterns, gct_paths_field(paths, grouper->graph, object));
    uint32_t vtable = grouper->graph->vtable_of[paths->parents[object]];
    uint64_t slot = gct_pair_key(vtable, paths->offsets[object]);
    const uint32_t *known = gct_keyed_find(grouper->slot_fields, slot);
    if (known)
        return *known;
    const char *name = gct_paths_field(paths, grouper->graph, object);
    return remember(grouper->slot_fields, slot, number_field(grouper->patterns, name));
}

static void assign(struct grouper *grouper, uint32_t object, uint32_t from, uint32_t field,
                   uint32_t depth)
{
    gct_grouping *grouping = grouper->grouping;
    uint32_t pattern = take_step(grouper->patterns, from, field,
                                 gct_type_of(grouper->graph, object), grouper->max_transitions);
    if (pattern >= grouping->groups->len)
        g_array_set_size(grouping->groups, grouper->patterns->all->len);
    struct gct_group *group = gct_group_at(grouping, pattern);
    if (group->count++ == 0 || depth < group->example_depth) {
        group->example = object;
        group->example_depth = depth;
    }
    group->bytes += grouper->graph->sizes[object];
    group->depth = MAX(group->depth, depth);
    group->repeats |= pattern <= from;
    grouping->pattern_of[object] = pattern;
}

G_ALWAYS_INLINE static inline void prefetch_object(const struct grouper *grouper,
                                                   const uint32_t *depths, uint32_t object)
{
    __builtin_prefetch(&grouper->paths->parents[object]);
    __builtin_prefetch(&grouper->graph->vtable_of[object]);
    __builtin_prefetch(&grouper->graph->sizes[object]);
    __builtin_prefetch(&grouper->grouping->pattern_of[object]);
    __builtin_prefetch(&depths[object]);
}

static void assign_all(struct grouper *grouper)
{
    const gct_graph *graph = grouper->graph;
    const gct_paths *paths = grouper->paths;
    g_autofree uint32_t *depths = GCT_NEW_ARRAY(uint32_t, graph->count);
    for (uint32_t i = 0; i < paths->reached; i++) {
        uint32_t object = paths->order[i];
        uint32_t parent = paths->parents[object];
        if (paths->reached - i > GCT_PREFETCH_DISTANCE)
            prefetch_object(grouper, depths, paths->order[i + GCT_PREFETCH_DISTANCE]);
        depths[object] = parent == object ? 1 : depths[parent] + 1;
        if (parent == object) {
            const struct gct_root *root = gct_paths_root(paths, object);
            assign(grouper, object, root_pattern(grouper->patterns, root), NO_FIELD, 1);
        } else {
            assign(grouper, object, grouper->grouping->pattern_of[parent],
                   field_holding(grouper, object), depths[object]);
        }
    }
    for (uint32_t object = 0; paths->reached < graph->count && object < graph->count; object++)
        if (paths->parents[object] == GCT_NONE)
            assign(grouper, object, root_pattern(grouper->patterns, &(struct gct_root){0}),
                   NO_FIELD, 1);
}

static struct gct_object_total *total_ambiguous_members(const gct_grouping *grouping,
                                                        const gct_graph *graph)
{
    struct gct_object_total *totals =
        GCT_NEW_ARRAY0(struct gct_object_total, grouping->groups->len);
    for (uint32_t object = 0; object < graph->count; object++)
        if (gct_is_held_ambiguously(graph, object))
            gct_add_objects(&totals[grouping->pattern_of[object]], 1, graph->sizes[object]);
    return totals;
}

gct_grouping *gct_group_by_pattern(gct_patterns *patterns, const gct_graph *graph,
                                   const gct_paths *paths)
{
    gct_grouping *grouping = g_new(gct_grouping, 1);
    *grouping = (gct_grouping){patterns, GCT_NEW_ARRAY(uint32_t, graph->count),
                               g_array_new(FALSE, TRUE, sizeof(struct gct_group)), NULL};
    g_auto(gct_keyed_array) slot_fields = gct_keyed_array_new(sizeof(uint32_t));
    uint32_t max_transitions = MAX(MIN_TRANSITIONS, graph->count / OBJECTS_PER_TRANSITION);
    assign_all(&(struct grouper){patterns, graph, paths, grouping, max_transitions, &slot_fields});
    g_array_set_size(grouping->groups, patterns->all->len);
    if (graph->certainty)
        grouping->ambiguous = total_ambiguous_members(grouping, graph);
    return grouping;
}

void gct_grouping_free(gct_grouping *grouping)
{
    g_free(grouping->pattern_of);
    g_free(grouping->ambiguous);
    g_array_unref(grouping->groups);
    g_free(grouping);
}

/* `depth` is the length of the real path. If that is longer than the pattern, the route shows each
 * step that repeats as "type, gap, type". */
static struct gct_route new_route(const gct_grouping *grouping, uint32_t pattern, uint32_t depth)
{
    const gct_patterns *patterns = grouping->patterns;
    const struct gct_pattern *last = gct_pattern_at(patterns, pattern);
    bool is_folded = depth > last->steps;
    uint32_t chain[MAX_STEPS + 1];
    size_t length = 0;
    for (; gct_pattern_at(patterns, pattern)->steps > 0;
         pattern = gct_pattern_at(patterns, pattern)->parent)
        chain[length++] = pattern;

    struct gct_route route = gct_route_new(last->root, last->root_kind);
    while (length-- > 0) {
        const struct gct_pattern *step = gct_pattern_at(patterns, chain[length]);
        const char *type = gct_metadata_type_name(patterns->metadata, step->type);
        if (step->follows_gap)
            gct_route_add(&route, NULL, NULL);
        gct_route_add(&route, step->field, type);
        if (is_folded && !step->follows_gap && gct_group_at(grouping, chain[length])->repeats) {
            gct_route_add(&route, NULL, NULL);
            gct_route_add(&route, NULL, type);
        }
    }
    return route;
}

struct gct_route gct_group_route(const gct_grouping *grouping, uint32_t pattern)
{
    return new_route(grouping, pattern, gct_group_at(grouping, pattern)->depth);
}

struct gct_route gct_member_route(const gct_grouping *grouping, uint32_t object)
{
    uint32_t pattern = grouping->pattern_of[object];
    const struct gct_group *group = gct_group_at(grouping, pattern);
    return new_route(grouping, pattern,
                     object == group->example ? group->example_depth : group->depth);
}
