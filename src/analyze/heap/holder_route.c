/* Follows the heaviest branch of a search's tree from a root to the members, and places the cut.
 *
 * The route is a list of levels. Level 0 stands for the root, and the last level has members. Each
 * level has the objects that the one before refers to by the same field, together with the objects
 * of the same type that they are linked to. So a list or a tree of any size is one level.
 *
 * The cut should be near the root, where the program's own variables are. But it must lie below
 * every fork, at which another holder branches off, or that holder would never be found. It also
 * lies below the places where other routes join, if that spares the user a list of those routes. */
#include "analyze/heap/holder_route.h"

#include <assert.h>

/* A gap replaces the part of a route between this many levels of one type. */
#define MIN_FOLDED_LEVELS 3U
/* A gap also replaces all but the last of the steps after this many. */
#define MAX_SHOWN_STEPS 40U
/* Where fields have no names, an object with more references than this is taken for an array. */
#define MAX_RECORD_REFERENCES 8U
#define OFF_ROUTE 0U

/* How a level is reached from the one before. At level 1, `field` is the name of the root. */
struct step {
    const char *field;
    uint32_t type;
};

struct level {
    struct step step;
    uint32_t first;       /* where its objects from the tree begin in `objects` */
    uint32_t count;       /* of all its objects */
    bool is_linked;       /* its objects refer to each other */
    bool is_one_of_twins; /* its parent refers to other such objects, which are not in the level */
};

struct tracer {
    struct gct_holder_search *search;
    const gct_graph *graph;
    const struct gct_root *root;
    GArray *levels;
    uint32_t *level_of; /* by object */
    uint32_t *objects;  /* those that have a level */
    uint32_t object_count;
    uint32_t *levels_with_type;  /* by type: how many levels have it, except for the last */
    gct_keyed_array field_names; /* by vtable and offset */
    struct gct_numbering field_numbers;
    gct_keyed_array tallies; /* of struct tally, by field and type */
};

static struct level *level_at(const struct tracer *tracer, uint32_t level)
{
    return &g_array_index(tracer->levels, struct level, level);
}

static uint32_t last_level(const struct tracer *tracer)
{
    return tracer->levels->len - 1;
}

static uint32_t example_of(const struct tracer *tracer, uint32_t level)
{
    return tracer->objects[level_at(tracer, level)->first];
}

static bool is_member(const struct tracer *tracer, uint32_t object)
{
    return gct_has_flag(tracer->search, object, GCT_IS_MEMBER);
}

static const char *field_of(struct tracer *tracer, uint32_t from, uint32_t reference)
{
    const gct_graph *graph = tracer->graph;
    if (!graph->offsets)
        return NULL;
    uint16_t offset = graph->offsets[reference];
    uint64_t key = gct_pair_key(graph->vtable_of[from], offset);
    const char **known = (const char **)gct_keyed_find(&tracer->field_names, key);
    if (known)
        return *known;
    const char *name =
        gct_reference_field(tracer->search->paths, graph, from, offset, graph->targets[reference]);
    /* One key can be in several weak tables, so such a name depends on the target too. */
    if (offset != GCT_EPHEMERON_OFFSET)
        *(const char **)gct_keyed_item(&tracer->field_names, key) = name;
    return name;
}

/* Returns `objects[at]` for a loop that follows the references of each of the objects. */
G_ALWAYS_INLINE static inline uint32_t visit(const struct tracer *tracer, uint32_t at)
{
    gct_prefetch_references(tracer->search, tracer->objects + at, tracer->object_count - at,
                            tracer->level_of);
    if (tracer->object_count - at > GCT_PREFETCH_DISTANCE) {
        uint32_t later = tracer->objects[at + GCT_PREFETCH_DISTANCE];
        __builtin_prefetch(&tracer->level_of[later]);
        __builtin_prefetch(&tracer->graph->vtable_of[later]);
    }
    return tracer->objects[at];
}

static bool is_named(const char *field)
{
    return field && field != gct_ambiguous_field;
}

/* Whether the object's references are probably fields, although the trace does not name them. */
static bool is_unnamed_record(const struct tracer *tracer, uint32_t object)
{
    const gct_graph *graph = tracer->graph;
    return !gct_metadata_has_fields(graph->metadata) &&
           gct_count_references(graph, object) <= MAX_RECORD_REFERENCES;
}

static void place(struct tracer *tracer, uint32_t object, uint32_t level)
{
    tracer->level_of[object] = level;
    tracer->objects[tracer->object_count++] = object;
    level_at(tracer, level)->count++;
}

/* Choosing the levels */

/* The weight that leaves one level by one step. */
struct tally {
    struct step step;
    uint32_t level;
    uint32_t heaviest; /* the object with the most weight */
    uint64_t weight;
};

/* Adds the object's weight to the tally of its step. Returns whether that is now the `best`. */
static bool add_to_tally(struct tracer *tracer, struct step step, uint32_t object,
                         struct tally *best)
{
    const uint32_t *weights = tracer->search->weights;
    uint32_t field = gct_number(&tracer->field_numbers, (uintptr_t)step.field);
    struct tally *tally = gct_keyed_item(&tracer->tallies, gct_pair_key(field, step.type));
    if (tally->level != tracer->levels->len)
        *tally = (struct tally){step, tracer->levels->len, object, 0};
    tally->weight += weights[object];
    if (weights[object] > weights[tally->heaviest])
        tally->heaviest = object;
    if (tally->weight <= best->weight)
        return false;
    *best = *tally;
    return true;
}

static uint32_t add_level(struct tracer *tracer, struct step step)
{
    struct level level = {.step = step, .first = tracer->object_count};
    g_array_append_val(tracer->levels, level);
    return last_level(tracer);
}

static bool starts_path(const struct tracer *tracer, uint32_t index)
{
    const struct gct_holder_search *search = tracer->search;
    const struct gct_root *root = gct_root_at(tracer->graph, index);
    return gct_root_is_open(search, index) && search->parents[root->object] == root->object &&
           (!gct_is_stack_root(root) || root->strength != GCT_ROOT_STRONG ||
            gct_has_flag(search, root->object, GCT_IS_FROM_STACK));
}

static void add_first_level(struct tracer *tracer)
{
    const gct_graph *graph = tracer->graph;
    struct tally best = {0};
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        struct step step = {root->name, gct_type_of(graph, root->object)};
        if (starts_path(tracer, i) && add_to_tally(tracer, step, root->object, &best))
            chosen = i;
    }
    assert(best.weight > 0);
    tracer->root = gct_root_at(graph, chosen);
    add_level(tracer, best.step);
    for (uint32_t i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (root->name == best.step.field && gct_type_of(graph, root->object) == best.step.type &&
            is_member(tracer, root->object) == is_member(tracer, best.heaviest) &&
            starts_path(tracer, i) && tracer->level_of[root->object] == OFF_ROUTE)
            place(tracer, root->object, 1);
    }
}

static bool is_unplaced_child(const struct tracer *tracer, uint32_t from, uint32_t reference)
{
    uint32_t to = tracer->graph->targets[reference];
    return gct_reference_is_open(tracer->search, from, reference) &&
           tracer->search->parents[to] == from && tracer->level_of[to] == OFF_ROUTE;
}

static bool is_link(const struct tracer *tracer, uint32_t from, uint32_t to)
{
    return gct_type_of(tracer->graph, to) == gct_type_of(tracer->graph, from) &&
           !is_member(tracer, to);
}

/* Completes the last level with its links in the tree, and returns its heaviest step. */
static struct tally weigh_steps(struct tracer *tracer)
{
    const gct_graph *graph = tracer->graph;
    uint32_t level = last_level(tracer);
    struct tally best = {0};
    for (uint32_t at = level_at(tracer, level)->first; at < tracer->object_count; at++) {
        uint32_t from = visit(tracer, at);
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            uint32_t to = graph->targets[i];
            if (!is_unplaced_child(tracer, from, i))
                continue;
            if (is_link(tracer, from, to)) {
                place(tracer, to, level);
                level_at(tracer, level)->is_linked = true;
            } else {
                struct step step = {field_of(tracer, from, i), gct_type_of(graph, to)};
                add_to_tally(tracer, step, to, &best);
            }
        }
    }
    return best;
}

/* Whether the reference leads from an object's level to the next in the way that the route does. */
static bool takes_step(struct tracer *tracer, uint32_t from, uint32_t reference)
{
    uint32_t next = tracer->level_of[from] + 1;
    uint32_t to = tracer->graph->targets[reference];
    struct step step = level_at(tracer, next)->step;
    if (level_at(tracer, next)->is_one_of_twins)
        return tracer->level_of[to] == next;
    return gct_type_of(tracer->graph, to) == step.type &&
           is_member(tracer, to) == is_member(tracer, example_of(tracer, next)) &&
           field_of(tracer, from, reference) == step.field;
}

static void add_next_level(struct tracer *tracer)
{
    const gct_graph *graph = tracer->graph;
    uint32_t above = last_level(tracer);
    struct tally best = weigh_steps(tracer);
    uint32_t end = tracer->object_count;
    uint32_t level = add_level(tracer, best.step);
    place(tracer, best.heaviest, level);
    tracer->levels_with_type[level_at(tracer, above)->step.type]++;
    /* Without names, two tables of one type in one record would otherwise look like one table. */
    level_at(tracer, level)->is_one_of_twins =
        level_at(tracer, above)->count == 1 &&
        is_unnamed_record(tracer, example_of(tracer, above)) && !is_member(tracer, best.heaviest);
    for (uint32_t at = level_at(tracer, above)->first; at < end; at++) {
        uint32_t from = visit(tracer, at);
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++)
            if (is_unplaced_child(tracer, from, i) && takes_step(tracer, from, i))
                place(tracer, graph->targets[i], level);
    }
}

/* Adds the objects that belong to a level, although the tree reaches them in another way. Those at
 * the far end of a doubly linked list are an example. */
static void widen_levels(struct tracer *tracer)
{
    const gct_graph *graph = tracer->graph;
    for (uint32_t at = 0; at < tracer->object_count; at++) {
        uint32_t from = visit(tracer, at);
        uint32_t level = tracer->level_of[from];
        if (level == last_level(tracer))
            continue;
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            uint32_t to = graph->targets[i];
            if (to == from || !gct_reference_is_open(tracer->search, from, i))
                continue;
            level_at(tracer, level)->is_linked |= is_link(tracer, from, to);
            if (tracer->level_of[to] != OFF_ROUTE)
                continue;
            if (is_link(tracer, from, to))
                place(tracer, to, level);
            else if (takes_step(tracer, from, i))
                place(tracer, to, level + 1);
        }
    }
}

/* Placing the cut */

/* Whether the object is a node of one of the route's lists or trees. */
static bool is_node(const struct tracer *tracer, uint32_t object)
{
    return !is_member(tracer, object) &&
           (level_at(tracer, tracer->level_of[object])->is_linked ||
            tracer->levels_with_type[gct_type_of(tracer->graph, object)] > 1);
}

/* Whether the reference belongs to the route, so that a cut after its level includes it. */
static bool is_on_route(struct tracer *tracer, uint32_t from, uint32_t reference)
{
    uint32_t next = tracer->level_of[from] + 1;
    uint32_t to = tracer->graph->targets[reference];
    struct step step = level_at(tracer, next)->step;
    if (takes_step(tracer, from, reference))
        return true;
    const char *field = field_of(tracer, from, reference);
    if (is_named(field) && field == step.field)
        return true;
    /* The slots of an array may have members of several types. */
    if (!is_named(field) && field == step.field && next == last_level(tracer))
        return is_member(tracer, to);
    /* A list may have both a head and a tail, and its nodes point both forwards and backwards. */
    if (gct_type_of(tracer->graph, to) != step.type)
        return false;
    if (is_member(tracer, to))
        return gct_has_flag(tracer->search, to, GCT_IS_CHAINED) ||
               gct_type_of(tracer->graph, from) == step.type;
    return tracer->level_of[to] == next && is_node(tracer, to);
}

/* What a branch off the route leads to. It is one of these, or else the deepest level at which the
 * branch meets the route again. */
enum { LEADS_NOWHERE, LEADS_TO_OTHER_MEMBERS };

static uint32_t outcome_of(const struct tracer *tracer, uint32_t from, uint32_t reference)
{
    const struct gct_holder_search *search = tracer->search;
    uint32_t to = tracer->graph->targets[reference];
    if (!gct_reference_is_open(search, from, reference))
        return LEADS_NOWHERE;
    /* Routes that meet at linked nodes are parts of one container, such as a map with a list. */
    if (tracer->level_of[to] != OFF_ROUTE)
        return tracer->level_of[to] == 1 || is_node(tracer, to) ? LEADS_NOWHERE
                                                                : tracer->level_of[to];
    if (is_member(tracer, to))
        return LEADS_TO_OTHER_MEMBERS;
    /* If the tree reaches the target in another way, no cut above `from` can hide it. */
    return search->parents[to] == from ? search->weights[to] : LEADS_NOWHERE;
}

/* Replaces the weight of each object off the route with the outcome of its subtree. */
static void find_outcomes(const struct tracer *tracer)
{
    const gct_graph *graph = tracer->graph;
    struct gct_holder_search *search = tracer->search;
    for (uint32_t at = search->reached; at-- > 0;) {
        uint32_t from = search->order[at];
        if (at >= GCT_PREFETCH_DISTANCE) {
            uint32_t later = search->order[at - GCT_PREFETCH_DISTANCE];
            __builtin_prefetch(&search->weights[later]);
            __builtin_prefetch(&tracer->level_of[later]);
            __builtin_prefetch(&graph->first_reference[later]);
        }
        search->weights[from] = LEADS_NOWHERE;
        if (tracer->level_of[from] != OFF_ROUTE || is_member(tracer, from))
            continue;
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            uint32_t outcome = outcome_of(tracer, from, i);
            search->weights[from] = MAX(search->weights[from], outcome);
        }
    }
}

static bool is_fork(struct tracer *tracer, uint32_t from, uint32_t reference)
{
    uint32_t level = tracer->level_of[from];
    uint32_t to = tracer->graph->targets[reference];
    uint32_t outcome = outcome_of(tracer, from, reference);
    if (outcome == LEADS_NOWHERE || is_on_route(tracer, from, reference) ||
        tracer->levels_with_type[gct_type_of(tracer->graph, to)] > 1)
        return false;
    if (outcome > level)
        return true;
    /* A branch that leads only to other members is a holder if it leaves by a field of its own. */
    bool has_members = outcome == LEADS_TO_OTHER_MEMBERS || tracer->level_of[to] == OFF_ROUTE;
    if (!has_members || is_node(tracer, from))
        return false;
    return is_named(field_of(tracer, from, reference)) ||
           (is_unnamed_record(tracer, from) &&
            gct_type_of(tracer->graph, to) != level_at(tracer, level + 1)->step.type);
}

/* Returns the deepest level from which another holder branches off, or 0. */
static uint32_t deepest_fork(struct tracer *tracer)
{
    const gct_graph *graph = tracer->graph;
    find_outcomes(tracer);
    uint32_t deepest = 0;
    for (uint32_t at = 0; at < tracer->object_count; at++) {
        uint32_t from = visit(tracer, at);
        uint32_t level = tracer->level_of[from];
        if (level == last_level(tracer))
            continue;
        if (level > deepest && gct_has_flag(tracer->search, from, GCT_IS_ABOVE_CUT))
            deepest = level;
        for (uint32_t i = graph->first_reference[from];
             level > deepest && i < graph->first_reference[from + 1]; i++)
            if (is_fork(tracer, from, i))
                deepest = level;
    }
    return deepest;
}

static bool is_joined_by_stack(const struct tracer *tracer, uint32_t object)
{
    return gct_has_flag(tracer->search, object, GCT_IS_IN_USE) &&
           !gct_has_flag(tracer->search, object, GCT_IS_FROM_STACK);
}

/* Returns the deepest level at which other routes join this one and should not be listed, or 0.
 *
 * The trunk is the first part of the route, in which each level is one object. It ends with the
 * container: a list's header, or an array with the object before it. Whatever refers to the
 * container is a holder, unless it is a stack. What refers to an earlier object only holds the
 * owner. */
static uint32_t deepest_join(const struct tracer *tracer)
{
    uint32_t trunk = 0;
    while (trunk + 1 < last_level(tracer) && level_at(tracer, trunk + 1)->count == 1)
        trunk++;
    const struct level *next = level_at(tracer, trunk + 1);
    uint32_t container = trunk + 1;
    if (trunk > 0 && !is_named(next->step.field) && !next->is_linked)
        container = trunk - 1;
    else if (next->count > 1 || next->is_linked)
        container = trunk;
    for (uint32_t level = trunk; level > 0; level--) {
        uint32_t object = example_of(tracer, level);
        if (is_joined_by_stack(tracer, object) ||
            (level < container && gct_has_flag(tracer->search, object, GCT_IS_JOINED)))
            return level;
    }
    return 0;
}

static void cut_roots(const struct tracer *tracer, struct gct_cut *cut)
{
    for (uint32_t i = 0; i < tracer->graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(tracer->graph, i);
        if (root->name != tracer->root->name || !gct_root_is_open(tracer->search, i))
            continue;
        /* A thread is one holder, however many of its variables lead to the members. */
        if (gct_type_of(tracer->graph, root->object) == level_at(tracer, 1)->step.type ||
            gct_is_stack_root(root))
            if (!gct_has_flag(tracer->search, root->object, GCT_IS_ABOVE_CUT))
                g_array_append_val(cut->indexes, i);
    }
}

static void flag_above_cut(struct gct_holder_search *search, uint32_t object)
{
    /* A path may differ from that of an earlier round, so the flag cannot end the loop. The weight
     * records what this round has flagged. */
    for (; search->weights[object] != GCT_NONE; object = search->parents[object]) {
        search->weights[object] = GCT_NONE;
        search->flags[object] |= GCT_IS_ABOVE_CUT;
    }
}

static void cut_references(struct tracer *tracer, uint32_t level, struct gct_cut *cut)
{
    const gct_graph *graph = tracer->graph;
    g_autoptr(GHashTable) fields = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    cut->owner = gct_type_name_of(graph, example_of(tracer, level));
    for (uint32_t at = 0; at < tracer->object_count; at++) {
        uint32_t from = visit(tracer, at);
        if (tracer->level_of[from] != level)
            continue;
        guint before = cut->indexes->len;
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            /* The route of an earlier holder must stay whole. */
            if (!gct_reference_is_open(tracer->search, from, i) || !is_on_route(tracer, from, i) ||
                gct_has_flag(tracer->search, graph->targets[i], GCT_IS_ABOVE_CUT))
                continue;
            g_array_append_val(cut->indexes, i);
            const char *field = field_of(tracer, from, i);
            if (is_named(field) && g_hash_table_add(fields, (void *)field))
                g_ptr_array_add(cut->fields, (void *)field);
        }
        if (cut->indexes->len > before)
            g_array_append_val(owners, from);
    }
    cut->owner_count = owners->len;
    cut->address = graph->addresses[g_array_index(owners, uint32_t, 0)];
    for (guint i = 0; i < owners->len; i++)
        flag_above_cut(tracer->search, g_array_index(owners, uint32_t, i));
}

static struct gct_cut place_cut(struct tracer *tracer)
{
    uint32_t fork = deepest_fork(tracer);
    uint32_t join = deepest_join(tracer);
    uint32_t level = MAX(fork, join);
    struct gct_cut cut = {.fields = g_ptr_array_new(),
                          .target = gct_type_name_of(tracer->graph, example_of(tracer, level + 1)),
                          .indexes = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (uint32_t above = 1; above <= level; above++)
        cut.is_below_stack |= is_joined_by_stack(tracer, example_of(tracer, above));
    if (level == 0)
        cut_roots(tracer, &cut);
    else
        cut_references(tracer, level, &cut);
    return cut;
}

/* Returns the last level that has the same type as this one, if the route keeps coming back to that
 * type, and otherwise this level. */
static uint32_t end_of_loop(const struct tracer *tracer, uint32_t level)
{
    uint32_t type = level_at(tracer, level)->step.type;
    uint32_t end = last_level(tracer) - 1;
    if (end <= level || tracer->levels_with_type[type] < MIN_FOLDED_LEVELS)
        return level;
    while (level_at(tracer, end)->step.type != type)
        end--;
    return end;
}

/* Call this before the levels are widened, so that it shows the paths that the tree has. */
static struct gct_route describe_route(const struct tracer *tracer)
{
    struct gct_route route = gct_route_new(tracer->root->name, tracer->root->kind);
    uint32_t last = last_level(tracer);
    for (uint32_t at = 1; at <= last; at++) {
        if (route.steps->len >= MAX_SHOWN_STEPS && at < last) {
            gct_route_add(&route, NULL, NULL);
            at = last;
        }
        const struct level *level = level_at(tracer, at);
        const char *type = gct_metadata_type_name(tracer->graph->metadata, level->step.type);
        gct_route_add(&route, at > 1 ? level->step.field : NULL, type);
        uint32_t end = end_of_loop(tracer, at);
        if (level->is_linked || end > at) {
            gct_route_add(&route, NULL, NULL);
            gct_route_add(&route, NULL, type);
        }
        at = end;
    }
    return route;
}

struct gct_holder gct_next_holder(struct gct_holder_search *search)
{
    const gct_graph *graph = search->graph;
    struct tracer tracer = {.search = search,
                            .graph = graph,
                            .levels = g_array_new(FALSE, FALSE, sizeof(struct level)),
                            .level_of = GCT_NEW_ARRAY0(uint32_t, graph->count),
                            .objects = GCT_NEW_ARRAY(uint32_t, search->reached),
                            .levels_with_type =
                                GCT_NEW_ARRAY0(uint32_t, gct_metadata_type_count(graph->metadata)),
                            .field_names = gct_keyed_array_new(sizeof(const char *)),
                            .field_numbers = gct_numbering_new(),
                            .tallies = gct_keyed_array_new(sizeof(struct tally))};
    add_level(&tracer, (struct step){0});
    add_first_level(&tracer);
    while (!is_member(&tracer, example_of(&tracer, last_level(&tracer))))
        add_next_level(&tracer);
    struct gct_holder holder = {
        .route = describe_route(&tracer),
        .is_stack = gct_is_stack_root(tracer.root),
        .is_ambiguous = gct_is_held_ambiguously(graph, example_of(&tracer, last_level(&tracer)))};
    widen_levels(&tracer);
    holder.cut = place_cut(&tracer);

    gct_keyed_array_clear(&tracer.tallies);
    gct_numbering_clear(&tracer.field_numbers);
    gct_keyed_array_clear(&tracer.field_names);
    g_free(tracer.levels_with_type);
    g_free(tracer.objects);
    g_free(tracer.level_of);
    g_array_unref(tracer.levels);
    return holder;
}
