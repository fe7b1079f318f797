/* Searches a graph breadth first, adding the roots in their order of preference. */
#include "analyze/heap/paths.h"

/* A weak table's entries lie this many objects below the table's holder at most. */
#define MAX_TABLE_DEPTH 8U
/* These bound the search for the containers that objects on stacks own. An object with more
 * references than an owner may have is a container itself. */
#define MAX_OWNER_DEPTH 4U
#define MAX_OWNER_FIELDS 64U
#define MAX_OWNER_SEARCH 100000U

const char gct_ambiguous_field[] = "";

enum rank {
    RANK_VARIABLE,
    RANK_STATIC,
    RANK_OTHER,
    RANK_LIKE_STACK,
    RANK_STACK,
    RANK_FINALIZER_QUEUE,
    RANK_TO_BOOKKEEPING, /* an ordinary root that points to one of the runtime's own objects */
    RANK_BOOKKEEPING,
    RANK_CONDITIONAL,
    RANK_WEAK
};

static enum rank rank_of(const gct_graph *graph, const struct gct_root *root)
{
    if (root->strength != GCT_ROOT_STRONG)
        return root->strength == GCT_ROOT_WEAK ? RANK_WEAK : RANK_CONDITIONAL;
    if (root->is_bookkeeping)
        return RANK_BOOKKEEPING;
    if (gct_metadata_is_bookkeeping(graph->metadata, gct_type_of(graph, root->object)))
        return RANK_TO_BOOKKEEPING;
    if (root->is_static)
        return root->is_variable ? RANK_VARIABLE : RANK_STATIC;
    if (root->is_finalizer_queue)
        return RANK_FINALIZER_QUEUE;
    if (root->may_be_stack)
        return RANK_LIKE_STACK;
    return root->is_stack ? RANK_STACK : RANK_OTHER;
}

/* While a thread works on a list, its stack points to the list's array as well as to the list's
 * owner. This finds the containers that lie a few fields below an object on a stack, so that their
 * paths can go through that owner. */
static struct gct_numbering find_owned_containers(const gct_graph *graph)
{
    struct gct_numbering owned = gct_numbering_new();
    struct gct_numbering seen = gct_numbering_new();
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->roots->len; i++)
        if (gct_root_at(graph, i)->is_stack)
            g_array_append_val(queue, gct_root_at(graph, i)->object);
    guint next = 0;
    for (unsigned depth = 0; depth < MAX_OWNER_DEPTH; depth++) {
        for (guint end = queue->len; next < end && next < MAX_OWNER_SEARCH; next++) {
            uint32_t from = g_array_index(queue, uint32_t, next);
            if (gct_count_references(graph, from) > MAX_OWNER_FIELDS ||
                gct_numbering_find(&seen, from) != GCT_NONE)
                continue;
            gct_numbering_add(&seen, from);
            for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1];
                 i++) {
                uint32_t to = graph->targets[i];
                g_array_append_val(queue, to);
                if (gct_count_references(graph, to) > MAX_OWNER_FIELDS ||
                    !gct_is_own_type(graph->context, gct_type_name_of(graph, to)))
                    gct_number(&owned, to);
            }
        }
    }
    gct_numbering_clear(&seen);
    return owned;
}

/* Adds the roots of this rank, apart from those that point to a `postponed` object. */
static void add_roots(gct_paths *paths, const gct_graph *graph, enum rank rank,
                      const struct gct_numbering *postponed)
{
    for (uint32_t i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (paths->parents[root->object] != GCT_NONE || rank_of(graph, root) != rank ||
            (postponed && gct_numbering_find(postponed, root->object) != GCT_NONE))
            continue;
        paths->parents[root->object] = root->object;
        paths->order[paths->reached++] = root->object;
        *(const struct gct_root **)gct_keyed_item(&paths->starts, root->object) = root;
    }
}

/* Follows the references of the objects in `order`, starting at index `next`, until no more objects
 * can be reached. Returns the index at which to continue after adding more roots. */
static uint32_t search(gct_paths *paths, const gct_graph *graph, uint32_t next)
{
    for (; next < paths->reached; next++) {
        uint32_t from = paths->order[next];
        if (paths->reached - next > 2 * GCT_PREFETCH_DISTANCE) {
            __builtin_prefetch(
                &graph->first_reference[paths->order[next + 2 * GCT_PREFETCH_DISTANCE]]);
            __builtin_prefetch(
                &graph
                     ->targets[graph->first_reference[paths->order[next + GCT_PREFETCH_DISTANCE]]]);
        }
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            uint32_t to = graph->targets[i];
            if (paths->parents[to] != GCT_NONE)
                continue;
            paths->parents[to] = from;
            paths->order[paths->reached++] = to;
            if (paths->offsets && graph->offsets)
                paths->offsets[to] = graph->offsets[i];
        }
    }
    return next;
}

gct_paths *gct_paths_find(const gct_graph *graph, enum gct_path_choice choice)
{
    gct_paths *paths = g_new(gct_paths, 1);
    *paths = (gct_paths){.order = GCT_NEW_ARRAY(uint32_t, graph->count),
                         .parents = gct_new_nones(graph->count),
                         .offsets = graph->offsets ? GCT_NEW_ARRAY(uint16_t, graph->count) : NULL,
                         .starts = gct_keyed_array_new(sizeof(struct gct_root *))};
    /* The roots up to this rank compete on the length of their paths. Those of each later rank get
     * only the objects that are left. */
    bool is_stable = choice == GCT_PATHS_STABLE || graph->context->traits.is_conservative;
    enum rank last_equal = is_stable ? RANK_OTHER : RANK_STACK;
    uint32_t done = 0;
    for (enum rank rank = RANK_VARIABLE; rank < RANK_WEAK; rank++) {
        if (rank == RANK_STACK) {
            struct gct_numbering owned = find_owned_containers(graph);
            add_roots(paths, graph, rank, &owned);
            done = search(paths, graph, done);
            gct_numbering_clear(&owned);
        }
        add_roots(paths, graph, rank, NULL);
        if (rank == RANK_VARIABLE || rank >= last_equal)
            done = search(paths, graph, done);
    }
    return paths;
}

void gct_paths_keep_only_starts(gct_paths *paths)
{
    g_clear_pointer(&paths->order, g_free);
    g_clear_pointer(&paths->parents, g_free);
    g_clear_pointer(&paths->offsets, g_free);
}

void gct_paths_free(gct_paths *paths)
{
    gct_paths_keep_only_starts(paths);
    gct_keyed_array_clear(&paths->starts);
    g_free(paths);
}

const struct gct_root *gct_paths_root(const gct_paths *paths, uint32_t object)
{
    const struct gct_root **root = (const struct gct_root **)gct_keyed_find(&paths->starts, object);
    return root ? *root : NULL;
}

/* Returns NULL if the reference has no name, or is not an ordinary one. */
static const char *ordinary_field(const gct_graph *graph, uint32_t from, uint16_t offset)
{
    if (offset >= GCT_FAR_OFFSET)
        return NULL;
    return gct_metadata_field(graph->metadata, gct_vtable_of(graph, from)->address, offset);
}

/* Names a weak table as its programmer would: by the nearest field of one of the program's own
 * types on the table's path, or else by the root. */
static const char *name_weak_table(const gct_paths *paths, const gct_graph *graph, uint32_t table)
{
    for (unsigned depth = 0;
         depth < MAX_TABLE_DEPTH && table != GCT_NONE && paths->parents[table] != GCT_NONE;
         depth++, table = paths->parents[table]) {
        const struct gct_root *root = gct_paths_root(paths, table);
        /* Only a variable's name is of use. The name of a stack would change over time. */
        if (root)
            return gct_metadata_weak_table(graph->metadata, root->variable, NULL);
        const char *holder = gct_type_name_of(graph, paths->parents[table]);
        const char *field = ordinary_field(graph, paths->parents[table], paths->offsets[table]);
        if (field && gct_is_own_type(graph->context, holder))
            return gct_metadata_weak_table(graph->metadata, holder, field);
    }
    return gct_metadata_weak_table(graph->metadata, NULL, NULL);
}

const char *gct_reference_field(const gct_paths *paths, const gct_graph *graph, uint32_t from,
                                uint16_t offset, uint32_t to)
{
    if (offset == GCT_AMBIGUOUS_OFFSET)
        return gct_ambiguous_field;
    if (offset == GCT_EPHEMERON_OFFSET)
        return name_weak_table(paths, graph, gct_graph_weak_table(graph, from, to));
    return ordinary_field(graph, from, offset);
}

const char *gct_paths_field(const gct_paths *paths, const gct_graph *graph, uint32_t object)
{
    uint32_t parent = paths->parents[object];
    if (!paths->offsets || parent == object)
        return NULL;
    return gct_reference_field(paths, graph, parent, paths->offsets[object], object);
}
