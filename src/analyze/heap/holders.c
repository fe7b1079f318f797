/* Finds holders one at a time. Each round takes the route that leads to the most members, and cuts
 * it, so that the next round can find only an independent one. Then the cuts are measured. */
#include "analyze/heap/holders.h"

#include "analyze/heap/holder_route.h"

#include <assert.h>

/* A stack that holds less than this share of the members is only working on them. */
#define MIN_STACK_PERCENT 1U

static void clear_holder(struct gct_holder *holder)
{
    gct_route_clear(&holder->route);
    g_ptr_array_unref(holder->cut.fields);
    g_array_unref(holder->cut.indexes);
}

static uint32_t index_at(const struct gct_cut *cut, guint i)
{
    return g_array_index(cut->indexes, uint32_t, i);
}

static void set_cut(struct gct_holder_search *search, const struct gct_cut *cut, uint32_t value)
{
    uint8_t *cuts = cut->owner ? search->reference_cuts : search->root_cuts;
    for (guint i = 0; i < cut->indexes->len; i++)
        cuts[index_at(cut, i)] = (uint8_t)value;
}

/* Marks with `bit` all that the cut leads to without crossing a cut, or entering an object that has
 * the flag `barrier`. Returns how many members that is. The marks must not have the bit yet. */
static uint32_t mark_held(const struct gct_holder_search *search, const struct gct_cut *cut,
                          unsigned barrier, uint8_t *marks, uint8_t bit)
{
    const gct_graph *graph = search->graph;
    g_autofree uint32_t *queue = GCT_NEW_ARRAY(uint32_t, graph->count);
    uint32_t queued = 0;
    for (guint i = 0; i < cut->indexes->len; i++) {
        uint32_t to = cut->owner ? graph->targets[index_at(cut, i)]
                                 : gct_root_at(graph, index_at(cut, i))->object;
        if (!(marks[to] & bit))
            queue[queued++] = to;
        marks[to] |= bit;
    }
    uint32_t members = 0;
    for (uint32_t next = 0; next < queued; next++) {
        uint32_t from = queue[next];
        gct_prefetch_references(search, queue + next, queued - next, NULL);
        members += gct_has_flag(search, from, GCT_IS_MEMBER);
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            uint32_t to = graph->targets[i];
            if (!gct_reference_is_open(search, from, i) || marks[to] & bit ||
                gct_has_flag(search, to, barrier))
                continue;
            marks[to] |= bit;
            queue[queued++] = to;
        }
    }
    return members;
}

static bool is_passing(const struct gct_holder_search *search, const struct gct_holder *holder,
                       size_t member_count)
{
    if (!holder->is_stack)
        return false;
    g_autofree uint8_t *marks = GCT_NEW_ARRAY0(uint8_t, search->graph->count);
    uint64_t held = mark_held(search, &holder->cut, 0, marks, 1);
    return held == 1 ? member_count > 2 || search->releases_stacks
                     : held * 100 < (uint64_t)member_count * MIN_STACK_PERCENT;
}

static void find_cuts(struct gct_holder_search *search, size_t member_count, gct_holders *holders)
{
    while (gct_holder_search_grow(search)) {
        struct gct_holder holder = gct_next_holder(search);
        assert(holder.cut.indexes->len > 0);
        if (holders->count > 0 && !search->skips_stacks &&
            is_passing(search, &holder, member_count)) {
            /* The heaviest route comes first, so the other stacks hold even less. */
            search->skips_stacks = true;
            clear_holder(&holder);
        } else if (holders->count == GCT_MAX_HOLDERS) {
            holders->is_truncated = true;
            clear_holder(&holder);
            return;
        } else {
            holders->list[holders->count++] = holder;
            set_cut(search, &holder.cut, holders->count);
        }
    }
}

/* Bit i of an object's fate is set if it survives the cut of holder i. */
#define SURVIVES_ALL_CUTS (1U << GCT_MAX_HOLDERS)
#define SURVIVES_ANYTHING (2 * SURVIVES_ALL_CUTS - 1)
#define IS_QUEUED (2 * SURVIVES_ALL_CUTS)

/* All cuts are tried in one search. An object returns to the queue when it gains a bit. */
struct trial {
    uint16_t *fates;
    uint32_t *queue; /* a ring, with room for every object */
    uint32_t capacity;
    uint32_t head;
    uint32_t tail;
};

static void pass_fate(struct trial *trial, uint32_t object, unsigned fate, uint8_t cut)
{
    if (cut != 0)
        fate &= ~(SURVIVES_ALL_CUTS | 1U << (cut - 1));
    if ((fate & ~trial->fates[object]) == 0)
        return;
    if (!(trial->fates[object] & IS_QUEUED)) {
        trial->queue[trial->tail] = object;
        trial->tail = trial->tail + 1 == trial->capacity ? 0 : trial->tail + 1;
    }
    trial->fates[object] |= (uint16_t)(fate | IS_QUEUED);
}

static void measure_freed_bytes(const struct gct_holder_search *search, gct_holders *holders)
{
    const gct_graph *graph = search->graph;
    g_autofree uint16_t *fates = GCT_NEW_ARRAY0(uint16_t, graph->count);
    g_autofree uint32_t *queue = GCT_NEW_ARRAY(uint32_t, graph->count);
    struct trial trial = {fates, queue, graph->count + 1, 0, 0};
    for (uint32_t i = 0; i < graph->roots->len; i++)
        if (gct_root_holds(search, gct_root_at(graph, i)))
            pass_fate(&trial, gct_root_at(graph, i)->object, SURVIVES_ANYTHING,
                      search->root_cuts[i]);
    while (trial.head != trial.tail) {
        uint32_t from = queue[trial.head];
        if (trial.tail > trial.head && trial.tail - trial.head > GCT_PREFETCH_DISTANCE)
            __builtin_prefetch(&graph->first_reference[queue[trial.head + GCT_PREFETCH_DISTANCE]]);
        trial.head = trial.head + 1 == trial.capacity ? 0 : trial.head + 1;
        unsigned fate = fates[from] &= SURVIVES_ANYTHING;
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++)
            if (gct_reference_holds(search, from, graph->targets[i]))
                pass_fate(&trial, graph->targets[i], fate, search->reference_cuts[i]);
    }
    uint64_t bytes_by_fate[SURVIVES_ANYTHING + 1] = {0};
    for (uint32_t object = 0; object < graph->count; object++)
        if (search->paths->parents[object] != GCT_NONE)
            bytes_by_fate[fates[object]] += graph->sizes[object];
    for (unsigned fate = 0; fate < SURVIVES_ALL_CUTS; fate++) {
        holders->freed_bytes += bytes_by_fate[fate];
        for (uint32_t i = 0; i < holders->count; i++)
            holders->list[i].freed_bytes += fate & 1U << i ? 0 : bytes_by_fate[fate];
    }
}

static bool precedes(const struct gct_holder *a, const struct gct_holder *b)
{
    if (a->is_ambiguous != b->is_ambiguous)
        return b->is_ambiguous;
    return a->held_count != b->held_count ? a->held_count > b->held_count
                                          : b->is_stack && !a->is_stack;
}

/* Also drops a holder whose route was cut again further on, in a later round. */
static void count_and_sort(struct gct_holder_search *search, const uint32_t *objects, size_t count,
                           gct_holders *holders)
{
    g_autofree uint8_t *marks = GCT_NEW_ARRAY0(uint8_t, search->graph->count);
    /* A reference back to an owner would lead on to the objects of the holders that are unlisted.
     */
    unsigned barrier = holders->is_truncated ? GCT_IS_ABOVE_CUT : 0;
    uint8_t bits[GCT_MAX_HOLDERS]; /* by position in the sorted list */
    uint32_t kept = 0;
    for (uint32_t i = 0; i < holders->count; i++) {
        struct gct_holder holder = holders->list[i];
        uint8_t bit = (uint8_t)(1U << i);
        holder.held_count = mark_held(search, &holder.cut, barrier, marks, bit);
        if (holder.held_count == 0) {
            set_cut(search, &holder.cut, 0);
            clear_holder(&holder);
            continue;
        }
        uint32_t at = kept++;
        for (; at > 0 && precedes(&holder, &holders->list[at - 1]); at--) {
            holders->list[at] = holders->list[at - 1];
            bits[at] = bits[at - 1];
        }
        holders->list[at] = holder;
        bits[at] = bit;
    }
    holders->count = kept;
    for (uint32_t i = 0; i < kept; i++)
        set_cut(search, &holders->list[i].cut, i + 1);
    for (size_t member = 0; member < count; member++)
        for (uint32_t i = 0; i < holders->count; i++)
            holders->held_by[member] |= (uint8_t)(marks[objects[member]] & bits[i] ? 1U << i : 0);
}

static gct_holders *find(const gct_graph *graph, const uint32_t *objects, size_t count,
                         bool releases_stacks)
{
    gct_holders *holders = g_new0(gct_holders, 1);
    holders->releases_stacks = releases_stacks;
    holders->held_by = GCT_NEW_ARRAY0(uint8_t, count);
    if (count == 0)
        return holders;
    struct gct_holder_search search = gct_holder_search_new(graph, objects, count, releases_stacks);
    find_cuts(&search, count, holders);
    count_and_sort(&search, objects, count, holders);
    measure_freed_bytes(&search, holders);
    gct_holder_search_clear(&search);
    return holders;
}

gct_holders *gct_holders_find(const gct_graph *graph, const uint32_t *objects, size_t count)
{
    return find(graph, objects, count, false);
}

static bool is_working_copy(const gct_holders *holders, const struct gct_holder *stack)
{
    for (uint32_t i = 0; i < holders->count; i++)
        if (!holders->list[i].is_stack &&
            gct_route_ends_with(&holders->list[i].route, &stack->route))
            return true;
    return false;
}

gct_holders *gct_lasting_holders_find(const gct_graph *graph, const uint32_t *objects, size_t count)
{
    gct_holders *holders = find(graph, objects, count, false);
    bool has_work_in_progress = false;
    for (uint32_t i = 0; i < holders->count; i++) {
        const struct gct_holder *holder = &holders->list[i];
        if (holder->is_stack && !is_working_copy(holders, holder))
            return holders;
        has_work_in_progress |= holder->is_stack || holder->cut.is_below_stack;
    }
    if (!has_work_in_progress)
        return holders;
    gct_holders_free(holders);
    return find(graph, objects, count, true);
}

void gct_holders_free(gct_holders *holders)
{
    for (uint32_t i = 0; i < holders->count; i++)
        clear_holder(&holders->list[i]);
    g_free(holders->held_by);
    g_free(holders);
}
