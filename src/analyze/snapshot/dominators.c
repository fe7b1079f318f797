/* Lengauer and Tarjan's algorithm in its simple form, O(m log n). Semi-NCA would need one array
 * less, but is quadratic on a long list whose last node shares many objects with a root.
 *
 * Vertices are numbered from 1 in the order of a search in depth, and 0 stands for all roots. Each
 * array is freed after its last use, since together they set the program's peak of memory. */
#include "analyze/snapshot/dominators.h"

#define ROOTS 0U
#define UNSEEN 0U

struct solver {
    gct_graph *graph;
    uint32_t last;         /* vertex */
    uint32_t last_strong;  /* later ones are held by conditional roots alone */
    uint32_t *vertex_of;   /* by object */
    uint32_t *object_of;   /* this and the rest are by vertex */
    uint32_t *ancestor;    /* at first the parent in the search */
    uint32_t *semi;        /* the semidominator */
    uint32_t *first_later; /* into `later`, which has the predecessors with higher numbers */
    uint32_t *later;
    uint32_t *least; /* of lowest `semi` from this one to below its ancestor */
    uint32_t *dominator;
};

static uint32_t *new_by_vertex(const struct solver *solver)
{
    return g_new(uint32_t, (size_t)solver->graph->count + 2);
}

static uint32_t visit(struct solver *solver, uint32_t object, uint32_t parent, uint32_t *cursors)
{
    uint32_t vertex = ++solver->last;
    solver->vertex_of[object] = vertex;
    solver->object_of[vertex] = object;
    solver->ancestor[vertex] = parent;
    cursors[vertex] = solver->graph->first_reference[object];
    return vertex;
}

/* The parents serve as its stack. */
static void search(struct solver *solver, enum gct_hold hold, uint32_t *cursors)
{
    const gct_graph *graph = solver->graph;
    for (guint i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (root->hold != hold || solver->vertex_of[root->object] != UNSEEN)
            continue;
        for (uint32_t vertex = visit(solver, root->object, ROOTS, cursors); vertex != ROOTS;) {
            if (cursors[vertex] == graph->first_reference[solver->object_of[vertex] + 1]) {
                vertex = solver->ancestor[vertex];
                continue;
            }
            uint32_t target = graph->targets[cursors[vertex]++];
            if (solver->vertex_of[target] == UNSEEN)
                vertex = visit(solver, target, vertex, cursors);
        }
    }
}

static void number_vertices(struct solver *solver)
{
    const gct_graph *graph = solver->graph;
    solver->vertex_of = g_new0(uint32_t, (size_t)graph->count + 1);
    solver->object_of = new_by_vertex(solver);
    solver->ancestor = new_by_vertex(solver);
    solver->ancestor[ROOTS] = ROOTS;
    uint32_t *cursors = new_by_vertex(solver);
    search(solver, GCT_HOLD_STRONG, cursors);
    solver->last_strong = solver->last;
    search(solver, GCT_HOLD_CONDITIONAL, cursors);

    solver->semi = memcpy(cursors, solver->ancestor, ((size_t)solver->last + 1) * sizeof *cursors);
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
    uint32_t count = 0;
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t from = solver->vertex_of[object];
        for (uint32_t i = graph->first_reference[object]; i < graph->first_reference[object + 1];
             i++) {
            uint32_t to = solver->vertex_of[graph->targets[i]];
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
    solver->first_later = g_new0(uint32_t, (size_t)solver->last + 2);
    solver->later = g_new(uint32_t, (size_t)count_later_predecessors(solver) + 1);
    for (uint32_t vertex = 0; vertex <= solver->last; vertex++)
        solver->first_later[vertex + 1] += solver->first_later[vertex];
    for (uint32_t object = 0; object < graph->count; object++)
        for (uint32_t i = graph->first_reference[object]; i < graph->first_reference[object + 1];
             i++)
            if (graph->targets[i] != UNSEEN)
                solver->later[--solver->first_later[graph->targets[i]]] = solver->vertex_of[object];
    g_clear_pointer(&graph->first_reference, g_free);
    g_clear_pointer(&graph->targets, g_free);
    g_clear_pointer(&solver->vertex_of, g_free);
}

/* The vertex of lowest `semi` among this one and its ancestors above `current`. It compresses the
 * path, which it reverses on the way up so as to need no stack. */
static uint32_t evaluate(const struct solver *solver, uint32_t vertex, uint32_t current)
{
    uint32_t *ancestor = solver->ancestor;
    uint32_t *least = solver->least;
    uint32_t below = GCT_NONE;
    while (ancestor[vertex] > current) {
        uint32_t above = ancestor[vertex];
        ancestor[vertex] = below;
        below = vertex;
        vertex = above;
    }
    while (below != GCT_NONE) {
        uint32_t next = ancestor[below];
        if (solver->semi[least[vertex]] < solver->semi[least[below]])
            least[below] = least[vertex];
        ancestor[below] = ancestor[vertex];
        vertex = below;
        below = next;
    }
    return least[vertex];
}

static void find_dominators(struct solver *solver)
{
    uint32_t *semi = solver->semi;
    uint32_t *dominator = solver->dominator = new_by_vertex(solver);
    solver->least = new_by_vertex(solver);
    /* By semidominator, the vertices that wait for it: lists that are linked through `dominator`.
     */
    g_autofree uint32_t *waiting = g_new0(uint32_t, (size_t)solver->last + 1);
    for (uint32_t current = solver->last; current != ROOTS; current--) {
        for (uint32_t vertex = waiting[current], next = 0; vertex != ROOTS; vertex = next) {
            next = dominator[vertex];
            uint32_t least = evaluate(solver, vertex, current);
            dominator[vertex] = semi[least] < current ? least : current;
        }
        for (uint32_t i = solver->first_later[current]; i < solver->first_later[current + 1]; i++) {
            uint32_t least = evaluate(solver, solver->later[i], current);
            semi[current] = MIN(semi[current], semi[least]);
        }
        solver->least[current] = current;
        if (semi[current] == solver->ancestor[current] || semi[current] == ROOTS) {
            dominator[current] = semi[current];
        } else {
            dominator[current] = waiting[semi[current]];
            waiting[semi[current]] = current;
        }
    }
    for (uint32_t vertex = 1; vertex <= solver->last; vertex++)
        if (dominator[vertex] != semi[vertex])
            dominator[vertex] = dominator[dominator[vertex]];
    g_free(solver->least);
    g_free(solver->later);
    g_free(solver->first_later);
    g_free(solver->semi);
    g_free(solver->ancestor);
}

/* A dominator has a lower number than what it dominates, so no walk of the tree is needed. */
static void lay_out(const struct solver *solver, gct_dominators *tree)
{
    /* First the size of each subtree; once its top has a place, the next free place within it. */
    g_autofree uint32_t *room = g_new0(uint32_t, (size_t)solver->last + 1);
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
    size_t room = (size_t)solver.last + 1;
    *tree = (gct_dominators){solver.last, g_new0(uint32_t, room), g_new(uint32_t, room), NULL};
    lay_out(&solver, tree);
    g_free(solver.dominator);
    g_free(solver.object_of);
    tree->bytes_before = g_new(uint64_t, room);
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
    uint64_t *retained = g_new0(uint64_t, (size_t)set_count + 1);
    g_autofree uint32_t *counted_until = g_new0(uint32_t, (size_t)set_count + 1);
    for (uint32_t place = 0; place < tree->count; place++) {
        uint32_t set = set_of[keys[tree->objects[place]]];
        if (set == GCT_NONE || place < counted_until[set])
            continue;
        retained[set] += gct_retained_at(tree, place);
        counted_until[set] = tree->ends[place];
    }
    return retained;
}
