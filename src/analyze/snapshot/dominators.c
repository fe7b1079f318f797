/* Lengauer and Tarjan's algorithm in its simple form, O(m log n). Semi-NCA would need one array
 * less, but is quadratic on a long list whose last node shares many objects with a root.
 *
 * Vertices are numbered from 1 in the order of a search in depth, and 0 stands for all roots. Each
 * array is freed after its last use, since together they set the program's peak of memory. */
#include "analyze/snapshot/dominators.h"

#define ROOTS 0U
#define UNSEEN 0U

/* What evaluating needs of a vertex is together, since each step of it goes to a random one. */
struct link {
    uint32_t ancestor;
    uint32_t least; /* the vertex of lowest semidominator from this one to below its ancestor */
    uint32_t least_semi;
};

struct solver {
    gct_graph *graph;
    uint32_t last;         /* vertex */
    uint32_t last_strong;  /* later ones are held by conditional roots alone */
    uint32_t *vertex_of;   /* by object */
    uint32_t *object_of;   /* this and the rest are by vertex */
    uint32_t *parent;      /* in the search */
    uint32_t *semi;        /* the semidominator */
    uint32_t *first_later; /* into `later`, which has the predecessors with higher numbers */
    uint32_t *later;
    uint32_t *dominator;
};

static uint32_t *new_by_vertex(const struct solver *solver)
{
    return GCT_NEW_ARRAY(uint32_t, solver->graph->count);
}

/* The references that a vertex has yet to follow. Only those with some left are on the stack. */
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
    for (uint32_t i = cursor.next; i < MIN(cursor.end, cursor.next + GCT_AHEAD); i++) {
        __builtin_prefetch(&solver->vertex_of[graph->targets[i]]);
        __builtin_prefetch(&graph->first_reference[graph->targets[i]]);
    }
    return cursor;
}

static void search(struct solver *solver, enum gct_hold hold, struct cursor *stack)
{
    const gct_graph *graph = solver->graph;
    for (guint i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (root->hold != hold || solver->vertex_of[root->object] != UNSEEN)
            continue;
        size_t height = 0;
        for (struct cursor at = visit(solver, root->object, ROOTS);
             at.next < at.end || height > 0;) {
            if (at.next == at.end) {
                at = stack[--height];
                if (height > GCT_AHEAD) {
                    __builtin_prefetch(&graph->targets[stack[height - GCT_AHEAD].next]);
                    __builtin_prefetch(
                        &solver->vertex_of[graph->targets[stack[height - GCT_AHEAD / 2].next]]);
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
    search(solver, GCT_HOLD_STRONG, stack);
    solver->last_strong = solver->last;
    search(solver, GCT_HOLD_CONDITIONAL, stack);
    g_free(stack);

    solver->semi = memcpy(new_by_vertex(solver), solver->parent,
                          ((size_t)solver->last + 1) * sizeof *solver->semi);
    for (guint i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        uint32_t vertex = solver->vertex_of[root->object];
        if (root->hold == GCT_HOLD_STRONG ||
            (root->hold == GCT_HOLD_CONDITIONAL && vertex > solver->last_strong))
            solver->semi[vertex] = ROOTS;
    }
}

/* An edge from a lower number lowers `semi` at once, so only the others need to be stored. Leaves
 * the graph's targets as the vertices of those, and UNSEEN for the rest. Returns their number. */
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
            __builtin_prefetch(&solver->semi[gct_target_ahead(graph, i)]);
            __builtin_prefetch(&solver->first_later[gct_target_ahead(graph, i)]);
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
            __builtin_prefetch(&solver->first_later[gct_target_ahead(graph, i)]);
            if (graph->targets[i] != UNSEEN)
                solver->later[--solver->first_later[graph->targets[i]]] = solver->vertex_of[object];
        }
    }
    g_clear_pointer(&graph->first_reference, g_free);
    g_clear_pointer(&graph->targets, g_free);
    g_clear_pointer(&solver->vertex_of, g_free);
}

/* Links the vertex to its first ancestor that is not above `current`, as are those between. The
 * path is reversed on the way up, so as to need no stack. */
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
    /* A vertex's parent is last needed when its dominator is first set. */
    uint32_t *dominator = solver->dominator = solver->parent;
    g_autofree struct link *links = GCT_NEW_ARRAY(struct link, solver->last);
    /* By semidominator, the vertices that wait for it: lists that are linked through `dominator`.
     */
    g_autofree uint32_t *waiting = GCT_NEW_ARRAY0(uint32_t, solver->last);
    for (uint32_t current = solver->last; current != ROOTS; current--) {
        for (uint32_t vertex = waiting[current], next = 0; vertex != ROOTS; vertex = next) {
            next = dominator[vertex];
            const struct link *link = evaluate(links, vertex, current);
            dominator[vertex] = link->least_semi < current ? link->least : current;
        }
        for (uint32_t i = solver->first_later[current + 1]; i-- > solver->first_later[current];) {
            __builtin_prefetch(&links[solver->later[i - MIN(i, GCT_AHEAD)]]);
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

/* A dominator has a lower number than what it dominates, so no walk of the tree is needed. */
static void lay_out(const struct solver *solver, gct_dominators *tree)
{
    /* First the size of each subtree; once its top has a place, the next free place within it. */
    g_autofree uint32_t *room = GCT_NEW_ARRAY0(uint32_t, solver->last);
    for (uint32_t vertex = solver->last; vertex != ROOTS; vertex--)
        room[solver->dominator[vertex]] += ++room[vertex];
    room[ROOTS] = 0;
    for (uint32_t vertex = 1; vertex <= solver->last; vertex++) {
        uint32_t place = room[solver->dominator[vertex]];
        tree->objects[place] = solver->object_of[vertex];
        tree->ends[place] = room[solver->dominator[vertex]] = place + room[vertex];
        room[vertex] = place + 1;
    }
}

struct gct_dominators *gct_dominators_find(gct_graph *graph)
{
    struct solver solver = {.graph = graph};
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
    for (uint32_t place = 0; place < tree->count; place++)
        tree->bytes_before[place + 1] =
            tree->bytes_before[place] + graph->sizes[tree->objects[place]];
    return tree;
}

void gct_dominators_free(struct gct_dominators *tree)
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
    for (uint32_t place = 0; place < tree->count; place++) {
        __builtin_prefetch(&keys[tree->objects[MIN(place + 2 * GCT_AHEAD, tree->count)]]);
        uint32_t set = set_of[keys[tree->objects[place]]];
        if (set == GCT_NONE || place < counted_until[set])
            continue;
        retained[set] += gct_retained_at(tree, place);
        counted_until[set] = tree->ends[place];
    }
    return retained;
}
