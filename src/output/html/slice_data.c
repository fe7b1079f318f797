/* Fits the slices into a budget of bytes. While they do not fit, this gives up in turn:
 *
 *   1. the finer boundaries, which keeps every figure exact;
 *   2. the least important cells of the flame graphs, and some more boundaries if that keeps the
 *      tables exact;
 *   3. the least important cells of the tables too. */
#include "output/html/slice_data.h"

#include "output/html/series_data.h"

#include <inttypes.h>

/* Cells are cut rather than boundaries up to the first rank given up, and cells of tables rather
 * than those up to the second. */
#define RANK_BEFORE_CUTS 256U
#define RANK_BEFORE_TABLE_CUTS 64U

/* The share of the room in which the cells of tables come before those of flame graphs. */
#define TABLES_SHARE 0.75

/* This has room for 10,000 usual names, and keeps very long ones from filling the page. */
#define MAX_TEXT_BYTES 600000U

/* The boundaries and the remainders must leave this share of the budget for cells. */
#define MIN_CELLS_SHARE 0.4

enum goal { ALL_CELLS, WHOLE_TABLES, IMPORTANT_CELLS };

/* One try at writing the slices with some of their boundaries. */
struct attempt {
    GString *head;
    GPtrArray *series; /* of gct_series_data */
    gct_page_texts *texts;
    size_t texts_before;
};

static void append_boundaries(GString *out, const GArray *boundaries, const gct_pauses *pauses)
{
    g_string_append(out, "{\"boundaries\":[");
    for (guint i = 0; i < boundaries->len; i++)
        g_string_append_printf(out, "%s%" PRIu64, i ? "," : "",
                               gct_boundary_at(boundaries, i)->time_ns);
    g_string_append(out, "],\n\"pauses\":[");
    const char *comma = "";
    for (guint i = 0; i < pauses->list->len; i++) {
        uint32_t first = 0;
        uint32_t end = 0;
        if (!gct_find_pause_boundaries(boundaries, pauses, i, &first, &end))
            continue;
        g_string_append_printf(out, "%s[%" PRIu64 ",%u]", comma,
                               gct_pause_at(pauses->list, i)->entry, first);
        comma = ",";
    }
    g_string_append(out, "],\n\"series\":{");
}

static size_t bytes_used(const struct attempt *attempt)
{
    size_t bytes = attempt->head->len + attempt->texts->list->len - attempt->texts_before;
    for (guint i = 0; i < attempt->series->len; i++)
        bytes += gct_series_data_size(attempt->series->pdata[i]);
    return bytes;
}

static size_t room_left(const struct attempt *attempt, size_t max_bytes)
{
    size_t text_bytes = attempt->texts->list->len - attempt->texts_before;
    return MIN(max_bytes - MIN(bytes_used(attempt), max_bytes),
               MAX_TEXT_BYTES - MIN(text_bytes, MAX_TEXT_BYTES));
}

static bool keep_all_cells(const struct attempt *attempt, gct_series_data *series, size_t max_bytes)
{
    for (guint cell = 0; cell < gct_slice_cell_count(series->sums); cell++)
        if (!gct_series_data_keep(series, cell, room_left(attempt, max_bytes)))
            return false;
    return bytes_used(attempt) <= max_bytes;
}

/* Adds each series, with its cells if the goal is to keep them all. Returns false as soon as those
 * do not fit. */
static bool add_series(const struct attempt *attempt, const struct gct_page_slices *slices,
                       const uint32_t *merged, size_t slice_count, enum goal goal, size_t max_bytes)
{
    size_t limit = goal == ALL_CELLS ? max_bytes : (size_t)(TABLES_SHARE * (double)max_bytes);
    for (guint i = 0; i < slices->series->len; i++) {
        const struct gct_page_series *source =
            &g_array_index(slices->series, struct gct_page_series, i);
        gct_series_data *series = gct_series_data_new(
            source, gct_merge_slices(source->sums, merged, slice_count), attempt->texts);
        g_ptr_array_add(attempt->series, series);
        if (goal == IMPORTANT_CELLS || (goal == WHOLE_TABLES && source->nodes))
            gct_series_data_reserve_remainders(series);
        else if (!keep_all_cells(attempt, series, limit))
            return false;
    }
    return true;
}

struct candidate {
    gct_series_data *series;
    guint cell;
    float rating;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->rating != b->rating)
        return gct_order_doubles(b->rating, a->rating);
    return gct_order(gct_slice_cell_at(b->series->sums, b->cell)->sums[0],
                     gct_slice_cell_at(a->series->sums, a->cell)->sums[0]);
}

static void keep_important_cells(const struct attempt *attempt, size_t max_bytes)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (guint i = 0; i < attempt->series->len; i++) {
        gct_series_data *series = attempt->series->pdata[i];
        g_autofree float *ratings = gct_rate_slice_cells(series->sums);
        for (guint cell = 0; cell < gct_slice_cell_count(series->sums); cell++)
            g_array_append_val(candidates, ((struct candidate){series, cell, ratings[cell]}));
    }
    size_t room = max_bytes - MIN(bytes_used(attempt), max_bytes);
    g_array_sort(candidates, compare_candidates);
    const struct candidate *first = (const void *)candidates->data;
    size_t for_tables = max_bytes - room + (size_t)(TABLES_SHARE * (double)room);
    for (guint i = 0; i < candidates->len; i++)
        if (!first[i].series->source->nodes &&
            !gct_series_data_keep(first[i].series, first[i].cell, room_left(attempt, for_tables)))
            break;
    for (guint i = 0; i < candidates->len; i++)
        if (!gct_series_data_keep(first[i].series, first[i].cell, room_left(attempt, max_bytes)))
            break;
}

/* Returns false, and leaves `out` and `texts` as they were, if the slices do not fit. */
static bool try_to_encode(GString *out, gct_page_texts *texts, const struct gct_page_slices *slices,
                          uint32_t max_rank, size_t listed_pauses, size_t max_bytes, enum goal goal)
{
    const gct_slices *source = slices->source;
    g_autofree uint32_t *merged = g_new(uint32_t, gct_slice_count(&source->boundaries));
    g_autoptr(GArray) boundaries =
        gct_choose_boundaries(&source->boundaries, source->pauses, max_rank, listed_pauses, merged);
    guint text_count = g_hash_table_size(texts->numbers);
    struct attempt attempt = {g_string_new(NULL),
                              g_ptr_array_new_with_free_func((GDestroyNotify)gct_series_data_free),
                              texts, texts->list->len};
    append_boundaries(attempt.head, boundaries, source->pauses);
    bool fits = add_series(&attempt, slices, merged, boundaries->len - 1, goal, max_bytes);
    double share = goal == IMPORTANT_CELLS ? 1 - MIN_CELLS_SHARE : 1;
    fits = fits && (double)bytes_used(&attempt) <= share * (double)max_bytes;
    if (fits && goal != ALL_CELLS)
        keep_important_cells(&attempt, max_bytes);
    if (fits) {
        g_string_append(out, attempt.head->str);
        for (guint i = 0; i < attempt.series->len; i++)
            gct_encode_series(g_string_append(out, i ? ",\n" : "\n"), attempt.series->pdata[i]);
        g_string_append(out, "}}");
    } else {
        gct_forget_later_texts(texts, text_count, attempt.texts_before);
    }
    g_ptr_array_unref(attempt.series);
    g_string_free(attempt.head, TRUE);
    return fits;
}

void gct_encode_slices(GString *out, gct_page_texts *texts, const struct gct_page_slices *slices,
                       size_t listed_pauses, size_t max_bytes)
{
    static const struct {
        enum goal goal;
        uint32_t first_rank;
        uint32_t last_rank;
    } plans[] = {{ALL_CELLS, GCT_MAX_BOUNDARY_RANK, RANK_BEFORE_CUTS},
                 {WHOLE_TABLES, RANK_BEFORE_CUTS, RANK_BEFORE_TABLE_CUTS},
                 {IMPORTANT_CELLS, RANK_BEFORE_CUTS, 1}};
    for (size_t i = 0; slices->source && i < G_N_ELEMENTS(plans); i++) {
        for (uint32_t rank = plans[i].first_rank; rank >= plans[i].last_rank; rank /= 2) {
            if (try_to_encode(out, texts, slices, rank, listed_pauses, max_bytes, plans[i].goal))
                return;
            /* As a last resort, even the listed pauses lose their boundaries. */
            listed_pauses /= plans[i].goal == IMPORTANT_CELLS ? 2 : 1;
        }
    }
    g_string_append(out, "null");
}
