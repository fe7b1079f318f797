/* Keeps, rates, cuts and merges the cells of sliced sums. */
#include "analyze/slices/sliced_sums.h"

#include <stdlib.h>
#include <string.h>

/* This is more than a page has room for. */
#define MAX_CELLS (1U << 19)

gct_sliced_sums *gct_sliced_sums_new(size_t slice_count, unsigned width, unsigned ranked)
{
    gct_sliced_sums sums = {
        .width = width,
        .ranked = ranked,
        .slice_count = slice_count,
        .cells = gct_keyed_array_new(sizeof(struct gct_slice_cell) + width * sizeof(uint64_t)),
        .keys = g_array_new(FALSE, TRUE, sizeof(struct gct_slice_key)),
        .remainders = g_new0(uint64_t, slice_count * width),
        .has_remainder = g_new0(bool, slice_count),
    };
    return g_memdup2(&sums, sizeof sums);
}

void gct_sliced_sums_free(gct_sliced_sums *sums)
{
    g_free(sums->has_remainder);
    g_free(sums->remainders);
    g_array_unref(sums->keys);
    gct_keyed_array_clear(&sums->cells);
    g_free(sums);
}

static void add_remainder(gct_sliced_sums *sums, size_t slice, const uint64_t *amounts)
{
    uint64_t *remainder = &sums->remainders[slice * sums->width];
    for (unsigned i = 0; i < sums->width; i++)
        remainder[i] = gct_capped_sum(remainder[i], amounts[i]);
    sums->has_remainder[slice] = true;
}

void gct_add_to_remainder(gct_sliced_sums *sums, const struct gct_slice_cell *cell)
{
    add_remainder(sums, cell->slice, cell->sums);
}

/* Raises each rating to what the cell deserves by one of its sums. */
static void rate_by(const gct_sliced_sums *sums, unsigned which, float *ratings)
{
    double *of_slice = g_new(double, sums->slice_count);
    double *of_key = g_new0(double, sums->keys->len);
    double whole = 0;
    for (size_t slice = 0; slice < sums->slice_count; slice++)
        whole += of_slice[slice] = (double)sums->remainders[slice * sums->width + which];
    for (guint i = 0; i < gct_slice_cell_count(sums); i++) {
        const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
        of_slice[cell->slice] += (double)cell->sums[which];
        of_key[cell->key] += (double)cell->sums[which];
        whole += (double)cell->sums[which];
    }
    for (guint i = 0; i < gct_slice_cell_count(sums); i++) {
        const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
        double share = MAX((double)cell->sums[which] / MAX(of_slice[cell->slice], 1),
                           of_key[cell->key] / MAX(whole, 1));
        ratings[i] = MAX(ratings[i], (float)share);
    }
    g_free(of_key);
    g_free(of_slice);
}

float *gct_rate_slice_cells(const gct_sliced_sums *sums)
{
    float *ratings = g_new0(float, gct_slice_cell_count(sums));
    for (unsigned which = 0; which < sums->ranked; which++)
        rate_by(sums, which, ratings);
    return ratings;
}

static int compare_ratings(const void *left, const void *right)
{
    return gct_order_doubles(*(const float *)left, *(const float *)right);
}

static void cut_lesser_half(gct_sliced_sums *sums)
{
    guint count = gct_slice_cell_count(sums);
    g_autofree float *ratings = gct_rate_slice_cells(sums);
    g_autofree float *sorted = g_memdup2(ratings, count * sizeof *ratings);
    qsort(sorted, count, sizeof *sorted, compare_ratings);
    gct_keyed_array kept = gct_keyed_array_new(sums->cells.item_size);
    for (guint i = 0; i < count; i++) {
        const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
        struct gct_slice_key *key = gct_slice_key_at(sums, cell->key);
        key->last_cell = 0;
        if (ratings[i] > sorted[count / 2]) {
            memcpy(gct_keyed_item(&kept, gct_pair_key(cell->key, cell->slice)), cell,
                   kept.item_size);
        } else {
            gct_add_to_remainder(sums, cell);
            key->was_cut = true;
        }
    }
    gct_keyed_array_clear(&sums->cells);
    sums->cells = kept;
}

struct gct_slice_cell *gct_find_slice_cell(gct_sliced_sums *sums, uint32_t key, uint32_t slice)
{
    if (gct_slice_cell_count(sums) > MAX_CELLS)
        cut_lesser_half(sums);
    if (key >= sums->keys->len)
        g_array_set_size(sums->keys, key + 1);
    struct gct_slice_cell *cell = gct_keyed_item(&sums->cells, gct_pair_key(key, slice));
    cell->key = key;
    cell->slice = slice;
    size_t index = (size_t)((char *)cell - sums->cells.items->data) / sums->cells.item_size;
    gct_slice_key_at(sums, key)->last_cell = (uint32_t)index + 1;
    return cell;
}

void gct_sliced_sums_finish(gct_sliced_sums *sums)
{
    gct_numbering_clear(&sums->cells.keys);
}

gct_sliced_sums *gct_merge_slices(const gct_sliced_sums *sums, const uint32_t *merged,
                                  size_t merged_count)
{
    gct_sliced_sums *result = gct_sliced_sums_new(merged_count, sums->width, sums->ranked);
    g_array_set_size(result->keys, sums->keys->len);
    for (guint key = 0; key < sums->keys->len; key++)
        gct_slice_key_at(result, key)->was_cut = gct_slice_key_at(sums, key)->was_cut;
    for (guint i = 0; i < gct_slice_cell_count(sums); i++) {
        const struct gct_slice_cell *cell = gct_slice_cell_at(sums, i);
        gct_sliced_sums_add(result, cell->key, merged[cell->slice], cell->sums);
    }
    for (size_t slice = 0; slice < sums->slice_count; slice++)
        if (sums->has_remainder[slice])
            add_remainder(result, merged[slice], &sums->remainders[slice * sums->width]);
    gct_sliced_sums_finish(result);
    return result;
}
