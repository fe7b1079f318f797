/* Finds the approaches to a set of objects, and the shortest paths through them. */
#include "analyze/heap/holder_search.h"

static void flag_strong_objects(struct gct_holder_search *search)
{
    /* The paths from strong roots come first, and those from lasting roots before the stacks. */
    const gct_paths *paths = search->paths;
    for (uint32_t i = 0; i < paths->reached; i++) {
        uint32_t object = paths->order[i];
        if (paths->reached - i > GCT_PREFETCH_DISTANCE)
            __builtin_prefetch(&paths->parents[paths->order[i + GCT_PREFETCH_DISTANCE]]);
        const struct gct_root *root =
            paths->parents[object] == object ? gct_paths_root(paths, object) : NULL;
        if (root && (root->strength != GCT_ROOT_STRONG ||
                     (search->releases_stacks && gct_is_stack_root(root))))
            return;
        search->flags[object] |= GCT_IS_STRONG;
    }
}

/* Object i is referred to by the `sources` from first[i] up to but not including first[i + 1]. */
struct predecessors {
    uint32_t *first;
    uint32_t *sources;
};

static struct predecessors list_predecessors(const gct_graph *graph)
{
    uint32_t *first = GCT_NEW_ARRAY0(uint32_t, graph->count);
    uint32_t *sources = GCT_NEW_ARRAY(uint32_t, graph->reference_count);
    for (uint32_t i = 0; i < graph->reference_count; i++) {
        __builtin_prefetch(&first[gct_target_to_prefetch(graph, i)]);
        first[graph->targets[i]]++;
    }
    for (uint32_t object = 0; object < graph->count; object++)
        first[object + 1] += first[object];
    for (uint32_t from = 0; from < graph->count; from++) {
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            __builtin_prefetch(&first[gct_target_to_prefetch(graph, i)]);
            sources[--first[graph->targets[i]]] = from;
        }
    }
    return (struct predecessors){first, sources};
}

/* Searches backwards from the members. The tree is still empty, so its array serves as the queue.
 */
static void flag_approaches(struct gct_holder_search *search, const uint32_t *members, size_t count)
{
    struct predecessors predecessors = list_predecessors(search->graph);
    uint32_t *queue = search->order;
    size_t queued = 0;
    for (; queued < count; queued++) {
        queue[queued] = members[queued];
        search->flags[members[queued]] |= GCT_IS_MEMBER;
    }
    for (size_t next = 0; next < queued; next++) {
        if (queued - next > 2 * (size_t)GCT_PREFETCH_DISTANCE) {
            __builtin_prefetch(
                &predecessors.first[queue[next + 2 * (size_t)GCT_PREFETCH_DISTANCE]]);
            __builtin_prefetch(
                &predecessors.sources[predecessors.first[queue[next + GCT_PREFETCH_DISTANCE]]]);
        }
        uint32_t to = queue[next];
        uint32_t joining = 0;
        for (uint32_t i = predecessors.first[to]; i < predecessors.first[to + 1]; i++) {
            uint32_t from = predecessors.sources[i];
            if (from == to || search->paths->parents[from] == GCT_NONE ||
                !gct_reference_holds(search, from, to))
                continue;
            joining++;
            if (!gct_has_flag(search, from, GCT_IS_MEMBER | GCT_IS_APPROACH)) {
                search->flags[from] |= GCT_IS_APPROACH;
                queue[queued++] = from;
            } else if (search->flags[from] & search->flags[to] & GCT_IS_MEMBER) {
                search->flags[from] |= GCT_IS_CHAINED;
                search->flags[to] |= GCT_IS_CHAINED;
            }
        }
        /* If a root refers to the object, even the first reference is a second way to it. */
        if (joining + (search->paths->parents[to] == to) > 1)
            search->flags[to] |= GCT_IS_JOINED;
    }
    g_free(predecessors.sources);
    g_free(predecessors.first);
}

struct gct_holder_search gct_holder_search_new(const gct_graph *graph, const uint32_t *members,
                                               size_t count, bool releases_stacks)
{
    struct gct_holder_search search = {.graph = graph,
                                       .releases_stacks = releases_stacks,
                                       .paths = gct_paths_find(graph, GCT_PATHS_STABLE),
                                       .flags = GCT_NEW_ARRAY0(uint8_t, graph->count),
                                       .reference_cuts =
                                           GCT_NEW_ARRAY0(uint8_t, graph->reference_count),
                                       .root_cuts = GCT_NEW_ARRAY0(uint8_t, graph->roots->len)};
    flag_strong_objects(&search);
    search.order = g_steal_pointer(&search.paths->order);
    flag_approaches(&search, members, count);
    search.parents = gct_new_nones(graph->count);
    search.weights = GCT_NEW_ARRAY(uint32_t, graph->count);
    return search;
}

void gct_holder_search_clear(struct gct_holder_search *search)
{
    g_free(search->weights);
    g_free(search->parents);
    g_free(search->order);
    g_free(search->root_cuts);
    g_free(search->reference_cuts);
    g_free(search->flags);
    gct_paths_free(search->paths);
}

static void reach(struct gct_holder_search *search, uint32_t object, uint32_t parent,
                  bool is_from_stack)
{
    if (is_from_stack)
        search->flags[object] |= GCT_IS_IN_USE;
    if (search->parents[object] != GCT_NONE)
        return;
    search->parents[object] = parent;
    search->order[search->reached++] = object;
    if (is_from_stack)
        search->flags[object] |= GCT_IS_FROM_STACK;
}

/* The roots of each rank get only the objects that the earlier ranks have left. */
enum rank {
    RANK_LASTING,
    /* A stack often points to an owner and also into its container. The owner tells more. */
    RANK_STACK_TO_OUTERMOST,
    RANK_STACK,
    RANK_RUNTIME,
    RANK_CONDITIONAL,
    RANK_COUNT
};

static enum rank rank_of(const struct gct_holder_search *search, const struct gct_root *root)
{
    if (root->strength != GCT_ROOT_STRONG)
        return RANK_CONDITIONAL;
    if (root->is_bookkeeping || root->is_finalizer_queue)
        return RANK_RUNTIME;
    if (!gct_is_stack_root(root))
        return RANK_LASTING;
    return search->paths->parents[root->object] != root->object ? RANK_STACK
                                                                : RANK_STACK_TO_OUTERMOST;
}

static void grow_from_rank(struct gct_holder_search *search, enum rank rank)
{
    const gct_graph *graph = search->graph;
    uint32_t next = search->reached;
    bool is_stack = rank == RANK_STACK_TO_OUTERMOST || rank == RANK_STACK;
    for (uint32_t i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (rank_of(search, root) == rank && gct_root_is_open(search, i))
            reach(search, root->object, root->object, is_stack);
    }
    for (; next < search->reached; next++) {
        uint32_t from = search->order[next];
        gct_prefetch_references(search, search->order + next, search->reached - next,
                                search->parents);
        if (gct_has_flag(search, from, GCT_IS_MEMBER))
            continue;
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++)
            if (gct_reference_is_open(search, from, i))
                reach(search, graph->targets[i], from, is_stack);
    }
}

static bool weigh(struct gct_holder_search *search, bool counts_ambiguous)
{
    bool has_member = false;
    for (uint32_t i = 0; i < search->reached; i++) {
        uint32_t object = search->order[i];
        bool counts = gct_has_flag(search, object, GCT_IS_MEMBER) &&
                      (counts_ambiguous || !gct_is_held_ambiguously(search->graph, object));
        search->weights[object] = counts;
        has_member |= counts;
    }
    for (uint32_t i = search->reached; has_member && i-- > 0;) {
        uint32_t object = search->order[i];
        if (search->parents[object] != object)
            search->weights[search->parents[object]] += search->weights[object];
    }
    return has_member;
}

bool gct_holder_search_grow(struct gct_holder_search *search)
{
    while (search->reached > 0) {
        uint32_t object = search->order[--search->reached];
        search->parents[object] = GCT_NONE;
        search->flags[object] &= (uint8_t) ~(GCT_IS_FROM_STACK | GCT_IS_IN_USE);
    }
    for (enum rank rank = RANK_LASTING; rank < RANK_COUNT; rank++)
        grow_from_rank(search, rank);
    return weigh(search, false) || weigh(search, true);
}
