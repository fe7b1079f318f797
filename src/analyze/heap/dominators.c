/* Finds dominators with the simple form of Lengauer and Tarjan's algorithm, in O(m log n) time. The
 * Semi-NCA algorithm would need one array less, but it takes quadratic time on a long list whose
 * last node shares many objects with a root.
 *
 * Vertices are the objects, numbered from 1 in depth-first order. Vertex 0 stands for all the
 * roots. Each array is freed after its last use, because these arrays set the program's peak
 * memory. */
#include "analyze/heap/dominators.h"

#define ROOTS 0U
#define UNSEEN 0U

/* A vertex in the algorithm's forest. `evaluate` visits vertices in random order, so keeping these
 * members together costs it only one cache miss per vertex. */
struct link {
    uint32_t ancestor;
    uint32_t least; /* the vertex with the lowest semidominator from here to below `ancestor` */
    uint32_t least_semi; /* the semidominator of `least` */
};

struct solver {
    gct_graph *graph;
    uint32_t last;        /* the highest vertex */
    uint32_t last_strong; /* higher vertices are reached only from conditional roots */
    uint32_t *vertex_of;  /* by object */

    /* These arrays, except for `later`, have an item for each vertex. */
    uint32_t *object_of;
    uint32_t *parent;      /* in the depth-first search */
    uint32_t *semi;        /* the semidominator */
    uint32_t *first_later; /* where the vertex's list begins in `later` */
    uint32_t *later;       /* lists the predecessors of each vertex that have higher numbers */
    uint32_t *dominator;
};

static uint32_t *new_by_vertex(const struct solver *solver)
{
    return GCT_NEW_ARRAY(uint32_t, solver->graph->count);
}

/* The references of a vertex that the search has yet to follow. A vertex is on the search's stack
 * only while it has some left. */
struct cursor {
    uint32_t vertex;
    uint32_t next;
    uint32_t end;
};

static inline struct cursor visit(struct solver *solver, uint32_t object, uint32_t parent)
{
    const gct_graph *graph = solver->graph;
    struct cursor cursor = {++solver->last, graph->first_reference[object],
                            graph->first_reference[object + 1]};
    solver->vertex_of[object] = cursor.vertex;
    solver->object_of[cursor.vertex] = object;
    solver->parent[cursor.vertex] = parent;
    for (uint32_t i = cursor.next; i < MIN(cursor.end, cursor.next + GCT_PREFETCH_DISTANCE); i++) {
        __builtin_prefetch(&solver->vertex_of[graph->targets[i]]);
        __builtin_prefetch(&graph->first_reference[graph->targets[i]]);
    }
    return cursor;
}

static void search(struct solver *solver, enum gct_root_strength strength, struct cursor *stack)
{
    const gct_graph *graph = solver->graph;
    for (guint i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (root->strength != strength || solver->vertex_of[root->object] != UNSEEN)
            continue;
        size_t height = 0;
        for (struct cursor at = visit(solver, root->object, ROOTS);
             at.next < at.end || height > 0;) {
            if (at.next == at.end) {
                at = stack[--height];
                if (height > GCT_PREFETCH_DISTANCE) {
                    __builtin_prefetch(&graph->targets[stack[height - GCT_PREFETCH_DISTANCE].next]);
                    __builtin_prefetch(
                        &solver->vertex_of
                             [graph->targets[stack[height - GCT_PREFETCH_DISTANCE / 2].next]]);
                }
            }
            uint32_t target = graph->targets[at.next++];
            if (solver->vertex_of[target] != UNSEEN)
                continue;
            if (at.next < at.end)
                stack[height++] = at;
            at = visit(solver, target, at.vertex);
        }
    }
}

static void number_vertices(struct solver *solver)
{
    const gct_graph *graph = solver->graph;
    solver->vertex_of = GCT_NEW_ARRAY0(uint32_t, graph->count);
    solver->object_of = new_by_vertex(solver);
    solver->parent = new_by_vertex(solver);
    solver->parent[ROOTS] = ROOTS;
    struct cursor *stack = GCT_NEW_ARRAY(struct cursor, graph->count);
    search(solver, GCT_ROOT_STRONG, stack);
    solver->last_strong = solver->last;
    search(solver, GCT_ROOT_CONDITIONAL, stack);
    g_free(stack);

    solver->semi = memcpy(new_by_vertex(solver), solver->parent,
                          ((size_t)solver->last + 1) * sizeof *solver->semi);
    for (guint i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        uint32_t vertex = solver->vertex_of[root->object];
        if (root->strength == GCT_ROOT_STRONG ||
            (root->strength == GCT_ROOT_CONDITIONAL && vertex > solver->last_strong))
            solver->semi[vertex] = ROOTS;
    }
}

/* An edge from a lower vertex to a higher one can update `semi` at once, so only the edges from a
 * higher vertex to a lower one need to be stored. This returns how many of those there are. It
 * overwrites the graph's targets: with the target vertex for those edges, and UNSEEN for others. */
static uint32_t count_later_predecessors(struct solver *solver)
{
    const gct_graph *graph = solver->graph;
    for (uint32_t i = 0; i < graph->reference_count; i++)
        graph->targets[i] = solver->vertex_of[graph->targets[i]];
    uint32_t count = 0;
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t from = solver->vertex_of[object];
        for (uint32_t i = graph->first_reference[object]; i < graph->first_reference[object + 1];
             i++) {
            uint32_t to = graph->targets[i];
            __builtin_prefetch(&solver->semi[gct_target_to_prefetch(graph, i)]);
            __builtin_prefetch(&solver->first_later[gct_target_to_prefetch(graph, i)]);
            graph->targets[i] = UNSEEN;
            if (from == UNSEEN || (from > solver->last_strong && to <= solver->last_strong))
                continue;
            if (from < to) {
                solver->semi[to] = MIN(solver->semi[to], from);
            } else if (from > to) {
                graph->targets[i] = to;
                solver->first_later[to]++;
                count++;
            }
        }
    }
    return count;
}

static void list_later_predecessors(struct solver *solver)
{
    gct_graph *graph = solver->graph;
    solver->first_later = GCT_NEW_ARRAY0(uint32_t, solver->last + 1);
    solver->later = GCT_NEW_ARRAY(uint32_t, count_later_predecessors(solver));
    for (uint32_t vertex = 0; vertex <= solver->last; vertex++)
        solver->first_later[vertex + 1] += solver->first_later[vertex];
    for (uint32_t object = 0; object < graph->count; object++) {
        for (uint32_t i = graph->first_reference[object]; i < graph->first_reference[object + 1];
             i++) {
            __builtin_prefetch(&solver->first_later[gct_target_to_prefetch(graph, i)]);
            if (graph->targets[i] != UNSEEN)
                solver->later[--solver->first_later[graph->targets[i]]] = solver->vertex_of[object];
        }
    }
    g_clear_pointer(&graph->first_reference, g_free);
    g_clear_pointer(&graph->targets, g_free);
    g_clear_pointer(&solver->vertex_of, g_free);
}

/* The algorithm's EVAL with path compression. It links the vertex, and every vertex on the way, to
 * the nearest ancestor whose number is at most `current`. It needs no stack, because it reverses
 * the links on the way up and follows them back down. */
static inline const struct link *evaluate(struct link *links, uint32_t vertex, uint32_t current)
{
    uint32_t below = GCT_NONE;
    while (links[vertex].ancestor > current) {
        uint32_t above = links[vertex].ancestor;
        links[vertex].ancestor = below;
        below = vertex;
        vertex = above;
    }
    while (below != GCT_NONE) {
        uint32_t next = links[below].ancestor;
        if (links[vertex].least_semi < links[below].least_semi)
            links[below] = links[vertex];
        links[below].ancestor = links[vertex].ancestor;
        vertex = below;
        below = next;
    }
    return &links[vertex];
}

static void find_dominators(struct solver *solver)
{
    uint32_t *semi = solver->semi;
    /* The two can share an array, as a vertex's parent is not needed once its dominator is set. */
    uint32_t *dominator = solver->dominator = solver->parent;
    g_autofree struct link *links = GCT_NEW_ARRAY(struct link, solver->last);
    /* The algorithm's buckets: for each vertex, a list of the vertices whose semidominator it is.
     * The lists are linked through `dominator`. */
    g_autofree uint32_t *waiting = GCT_NEW_ARRAY0(uint32_t, solver->last);
    for (uint32_t current = solver->last; current != ROOTS; current--) {
        for (uint32_t vertex = waiting[current], next = 0; vertex != ROOTS; vertex = next) {
            next = dominator[vertex];
            const struct link *link = evaluate(links, vertex, current);
            dominator[vertex] = link->least_semi < current ? link->least : current;
        }
        for (uint32_t i = solver->first_later[current + 1]; i-- > solver->first_later[current];) {
            __builtin_prefetch(&links[solver->later[i - MIN(i, GCT_PREFETCH_DISTANCE)]]);
            uint32_t least_semi = evaluate(links, solver->later[i], current)->least_semi;
            semi[current] = MIN(semi[current], least_semi);
        }
        links[current] = (struct link){solver->parent[current], current, semi[current]};
        if (semi[current] == links[current].ancestor || semi[current] == ROOTS) {
            dominator[current] = semi[current];
        } else {
            dominator[current] = waiting[semi[current]];
            waiting[semi[current]] = current;
        }
    }
    for (uint32_t vertex = 1; vertex <= solver->last; vertex++)
        if (dominator[vertex] != semi[vertex])
            dominator[vertex] = dominator[dominator[vertex]];
    g_free(solver->later);
    g_free(solver->first_later);
    g_free(solver->semi);
}

/* Stores the tree in preorder. A dominator has a lower number than the vertices that it dominates,
 * so two loops over the vertices do this without walking the tree. */
static void lay_out(const struct solver *solver, gct_dominators *tree)
{
    /* At first this holds the size of each vertex's subtree. Once the vertex has a position, it
     * holds the next free position in that subtree. */
    g_autofree uint32_t *room = GCT_NEW_ARRAY0(uint32_t, solver->last);
    for (uint32_t vertex = solver->last; vertex != ROOTS; vertex--)
        room[solver->dominator[vertex]] += ++room[vertex];
    room[ROOTS] = 0;
    for (uint32_t vertex = 1; vertex <= solver->last; vertex++) {
        uint32_t position = room[solver->dominator[vertex]];
        tree->objects[position] = solver->object_of[vertex];
        tree->ends[position] = room[solver->dominator[vertex]] = position + room[vertex];
        room[vertex] = position + 1;
    }
}

gct_dominators *gct_dominators_find(gct_graph *graph)
{
    struct solver solver = {.graph = graph};
    g_clear_pointer(&graph->offsets, g_free);
    number_vertices(&solver);
    list_later_predecessors(&solver);
    find_dominators(&solver);

    gct_dominators *tree = g_new(gct_dominators, 1);
    *tree = (gct_dominators){solver.last, GCT_NEW_ARRAY0(uint32_t, solver.last),
                             GCT_NEW_ARRAY(uint32_t, solver.last), NULL};
    lay_out(&solver, tree);
    g_free(solver.dominator);
    g_free(solver.object_of);
    tree->bytes_before = GCT_NEW_ARRAY(uint64_t, solver.last);
    tree->bytes_before[0] = 0;
    for (uint32_t position = 0; position < tree->count; position++)
        tree->bytes_before[position + 1] =
            tree->bytes_before[position] + graph->sizes[tree->objects[position]];
    return tree;
}

void gct_dominators_free(gct_dominators *tree)
{
    g_free(tree->objects);
    g_free(tree->ends);
    g_free(tree->bytes_before);
    g_free(tree);
}

uint64_t *gct_retained_by_set(const gct_dominators *tree, const uint32_t *keys,
                              const uint32_t *set_of, uint32_t set_count)
{
    uint64_t *retained = GCT_NEW_ARRAY0(uint64_t, set_count);
    g_autofree uint32_t *counted_until = GCT_NEW_ARRAY0(uint32_t, set_count);
    for (uint32_t position = 0; position < tree->count; position++) {
        __builtin_prefetch(
            &keys[tree->objects[MIN(position + 2 * GCT_PREFETCH_DISTANCE, tree->count)]]);
        uint32_t set = set_of[keys[tree->objects[position]]];
        if (set == GCT_NONE || position < counted_until[set])
            continue;
        retained[set] += gct_retained_at(tree, position);
        counted_until[set] = tree->ends[position];
    }
    return retained;
}
