/* Places and ranks the boundaries of the slices. */
#include "analyze/slices/boundaries.h"

#include "analyze/pauses/pause_index.h"
#include "base/units.h"

#include <math.h>

#define MIN_STEP_NS GCT_NS_PER_MS /* the times of allocations are no more exact than this */

/* The page's script and the commands' options hold times in doubles, which round above this. */
#define MAX_EXACT_NS (UINT64_C(1) << 52)

static uint64_t end_of(const struct gct_pause *pause)
{
    return gct_capped_sum(pause->start_ns, pause->duration_ns);
}

/* Goes through the series 1, 2, 5, 10, 20, 50 and so on. */
static uint64_t next_round_step(uint64_t step)
{
    uint64_t digit = step;
    while (digit % 10 == 0)
        digit /= 10;
    return digit == 2 ? step / 2 * 5 : step * 2;
}

static void add_round_times(GArray *wanted, struct gct_time_span run)
{
    uint64_t length = gct_length_of(run);
    for (uint64_t step = MIN_STEP_NS; step <= length; step = next_round_step(step)) {
        uint64_t rank = length / step;
        for (uint64_t ns = run.first_ns / step * step + step;
             rank <= GCT_MAX_BOUNDARY_RANK && ns < run.last_ns; ns += step)
            g_array_append_val(wanted, ((struct gct_boundary){ns, (uint32_t)rank}));
    }
}

static void add_pause_ends(GArray *wanted, const gct_pauses *pauses)
{
    const GPtrArray *longest = pauses->statistics.longest_first;
    for (guint i = 0; i < MIN(longest->len, GCT_MAX_BOUNDARY_RANK); i++) {
        const struct gct_pause *pause = longest->pdata[i];
        g_array_append_val(wanted, ((struct gct_boundary){end_of(pause), i + 1}));
        if (pause != gct_pause_at(pauses->list, 0))
            g_array_append_val(wanted, ((struct gct_boundary){end_of(pause - 1), i + 1}));
    }
}

gct_boundaries gct_boundaries_new(const struct gct_context *context, const gct_pauses *pauses)
{
    const struct gct_scope *scope = &context->scope;
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct gct_boundary));
    struct gct_time_span run = {MAX(pauses->period.first_ns, scope->first_ns),
                                MIN(pauses->period.last_ns, scope->last_ns)};
    if (!context->traits.has_clock || gct_length_of(run) == 0 || run.last_ns >= MAX_EXACT_NS)
        return (gct_boundaries){list, scope, 0};

    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(struct gct_boundary));
    g_array_append_val(wanted, ((struct gct_boundary){run.first_ns, 0}));
    g_array_append_val(wanted, ((struct gct_boundary){run.last_ns + 1, 0}));
    /* Otherwise all that happens between two pauses has the time at which the first one ended. */
    if (!context->traits.times_only_pauses)
        add_round_times(wanted, run);
    add_pause_ends(wanted, pauses);
    g_array_sort(wanted, gct_compare_keys);
    for (guint i = 0; i < wanted->len; i++) {
        const struct gct_boundary *next = gct_boundary_at(wanted, i);
        struct gct_boundary *last = list->len ? gct_boundary_at(list, list->len - 1) : NULL;
        if (last && last->time_ns == next->time_ns)
            last->rank = MIN(last->rank, next->rank);
        else if (next->time_ns >= run.first_ns && next->time_ns <= run.last_ns + 1)
            g_array_append_val(list, *next);
    }
    return (gct_boundaries){list, scope, 0};
}

void gct_boundaries_clear(gct_boundaries *boundaries)
{
    g_clear_pointer(&boundaries->list, g_array_unref);
}

static uint32_t count_up_to(const GArray *list, uint64_t time_ns)
{
    return (uint32_t)gct_count_keys_up_to(list->data, list->len, sizeof(struct gct_boundary),
                                          time_ns);
}

uint32_t gct_search_slice(gct_boundaries *boundaries, uint64_t time_ns)
{
    uint32_t count = count_up_to(boundaries->list, time_ns);
    /* If an entry ends the scope, it also ends the outermost slice, whatever the times are. */
    if (count == 0)
        return boundaries->scope->first_entry > 0 ? 0 : GCT_NONE;
    if (count == boundaries->list->len)
        return boundaries->scope->last_entry < UINT64_MAX ? count - 2 : GCT_NONE;
    return boundaries->last_slice = count - 1;
}

uint32_t gct_find_boundary(const GArray *list, uint64_t time_ns)
{
    uint32_t count = count_up_to(list, time_ns);
    return count > 0 && gct_boundary_at(list, count - 1)->time_ns == time_ns ? count - 1 : GCT_NONE;
}

bool gct_find_pause_boundaries(const GArray *list, const gct_pauses *pauses, size_t index,
                               uint32_t *first, uint32_t *end)
{
    const struct gct_pause *pause = gct_pause_at(pauses->list, index);
    *first = index > 0 ? gct_find_boundary(list, end_of(pause - 1)) : 0;
    *end = gct_find_boundary(list, end_of(pause));
    return *first < *end && *end != GCT_NONE;
}

static size_t index_of(const gct_pauses *pauses, const struct gct_pause *pause)
{
    return (size_t)(pause - gct_pause_at(pauses->list, 0));
}

static void favour(GArray *list, const gct_pauses *pauses, size_t index)
{
    uint32_t first = 0;
    uint32_t end = 0;
    if (gct_find_pause_boundaries(list, pauses, index, &first, &end))
        gct_boundary_at(list, first)->rank = gct_boundary_at(list, end)->rank = 0;
}

void gct_favour_pause(gct_boundaries *boundaries, const gct_pauses *pauses, uint64_t entry)
{
    const struct gct_pause *pause = gct_find_listed_pause(pauses->list, entry);
    if (pause)
        favour(boundaries->list, pauses, index_of(pauses, pause));
}

GArray *gct_choose_boundaries(const gct_boundaries *boundaries, const gct_pauses *pauses,
                              uint32_t max_rank, size_t pause_count, uint32_t *merged)
{
    g_autoptr(GArray) all = g_array_copy(boundaries->list);
    const GPtrArray *longest = pauses->statistics.longest_first;
    for (size_t i = 0; i < MIN(pause_count, longest->len); i++)
        favour(all, pauses, index_of(pauses, longest->pdata[i]));
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(struct gct_boundary));
    for (guint i = 0; i < all->len; i++) {
        if (gct_boundary_at(all, i)->rank <= max_rank)
            g_array_append_vals(chosen, gct_boundary_at(all, i), 1);
        if (i + 1 < all->len)
            merged[i] = chosen->len - 1;
    }
    return chosen;
}

static double length_of_slice(const GArray *list, size_t slice)
{
    return (double)(gct_boundary_at(list, slice + 1)->time_ns -
                    gct_boundary_at(list, slice)->time_ns);
}

struct change {
    double size;
    uint32_t boundary;
};

/* Without a boundary, its two slices would share a key's amount by their lengths. The size of the
 * change is how much of the whole would thereby be put on the wrong side. */
static void measure_changes(const GArray *list, const gct_sliced_sums *sums, struct change *changes)
{
    double whole = 1;
    for (guint i = 0; i < gct_slice_cell_count(sums); i++)
        whole += (double)gct_slice_cell_at(sums, i)->sums[0];
    for (guint i = 0; i < gct_slice_cell_count(sums); i++) {
        const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
        for (uint32_t boundary = cell->slice; boundary <= cell->slice + 1; boundary++) {
            uint32_t other = boundary == cell->slice ? boundary - 1 : boundary;
            if (other >= sums->slice_count)
                continue;
            const struct gct_slice_cell *beside =
                gct_keyed_find(&sums->cells, gct_pair_key(cell->key, other));
            double both = (double)cell->sums[0] + (beside ? (double)beside->sums[0] : 0);
            double length = length_of_slice(list, cell->slice);
            double due = both * length / (length + length_of_slice(list, other));
            changes[boundary].size += fmax((double)cell->sums[0] - due, 0) / whole;
        }
    }
}

static int compare_changes(const void *left, const void *right)
{
    return gct_order_doubles(((const struct change *)right)->size,
                             ((const struct change *)left)->size);
}

void gct_rank_sharp_changes(gct_boundaries *boundaries, gct_sliced_sums *const *sums, size_t count)
{
    const GArray *list = boundaries->list;
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(struct change));
    for (guint i = 0; i < list->len; i++)
        g_array_append_val(sorted, ((struct change){0, i}));
    struct change *changes = (void *)sorted->data;
    for (size_t i = 0; i < count; i++)
        measure_changes(list, sums[i], changes);
    g_array_sort(sorted, compare_changes);
    for (guint i = 0; i < list->len && changes[i].size > 0; i++) {
        struct gct_boundary *boundary = gct_boundary_at(list, changes[i].boundary);
        boundary->rank = MIN(boundary->rank, i + 1);
    }
}
