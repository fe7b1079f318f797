/* Sums by key and by slice of time, in an amount of memory that does not grow with the trace.
 *
 * A *key* is a small number that stands for something such as a type or a stack. A *cell* holds a
 * few sums for one key in one slice, and exists only if something was added to it. When there are
 * too many cells, the least important are *cut*: their sums move to the slice's *remainder*. So the
 * cells and the remainder of a slice always add up to its exact total. */
#ifndef GCT_ANALYZE_SLICES_SLICED_SUMS_H
#define GCT_ANALYZE_SLICES_SLICED_SUMS_H

#include "base/arithmetic.h"
#include "base/numbering.h"

#define GCT_MAX_SUMS 8U

struct gct_slice_cell {
    uint32_t key;
    uint32_t slice;
    uint64_t sums[];
};

struct gct_slice_key {
    bool was_cut;       /* so even the cells that it has may lack something */
    uint32_t last_cell; /* one more than the index of the cell that was last added to, or 0 */
};

typedef struct gct_sliced_sums {
    unsigned width;  /* how many sums a cell has; at most GCT_MAX_SUMS */
    unsigned ranked; /* how many of them, from the first on, decide how important it is */
    size_t slice_count;
    gct_keyed_array cells; /* of struct gct_slice_cell */
    GArray *keys;          /* of struct gct_slice_key */
    uint64_t *remainders;  /* `width` sums for each slice */
    bool *has_remainder;   /* for each slice */
} gct_sliced_sums;

gct_sliced_sums *gct_sliced_sums_new(size_t slice_count, unsigned width, unsigned ranked);
void gct_sliced_sums_free(gct_sliced_sums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_sliced_sums, gct_sliced_sums_free)

static inline guint gct_slice_cell_count(const gct_sliced_sums *sums)
{
    return sums->cells.items->len;
}

static inline struct gct_slice_cell *gct_slice_cell_at(const gct_sliced_sums *sums, size_t index)
{
    return (void *)(sums->cells.items->data + index * sums->cells.item_size);
}

static inline struct gct_slice_key *gct_slice_key_at(const gct_sliced_sums *sums, uint32_t key)
{
    return &g_array_index(sums->keys, struct gct_slice_key, key);
}

/* Returns the cell, and adds it if it is new. It is valid until the next call. */
struct gct_slice_cell *gct_find_slice_cell(gct_sliced_sums *sums, uint32_t key, uint32_t slice);

/* The first `width` count, and the rest are ignored. */
typedef const uint64_t gct_amounts[GCT_MAX_SUMS];

/* Adds the amounts. This runs for every allocation, and nearly always finds the cell that the
 * key used last. */
static inline void gct_sliced_sums_add(gct_sliced_sums *sums, uint32_t key, uint32_t slice,
                                       const uint64_t *amounts)
{
    uint32_t last = key < sums->keys->len ? gct_slice_key_at(sums, key)->last_cell : 0;
    struct gct_slice_cell *cell = last ? gct_slice_cell_at(sums, last - 1) : NULL;
    if (!cell || cell->slice != slice)
        cell = gct_find_slice_cell(sums, key, slice);
    for (unsigned i = 0; i < sums->width; i++)
        cell->sums[i] = gct_capped_sum(cell->sums[i], amounts[i]);
}

/* Frees the index by which cells are found, which is about half of the memory. Afterwards, the
 * cells can only be listed. */
void gct_sliced_sums_finish(gct_sliced_sums *sums);

/* Adds a cell's sums to the remainder of its slice. The cell itself stays as it is. */
void gct_add_to_remainder(gct_sliced_sums *sums, const struct gct_slice_cell *cell);

/* Returns the importance of each cell, from 0 to 1, in an array that the caller frees. It is the
 * cell's share of its slice, or its key's share of the whole run if that is more. So what dominates
 * a moment is important, and so is every trace of what dominates the run. */
float *gct_rate_slice_cells(const gct_sliced_sums *sums);

/* Returns new, finished sums, in which slice i has become part of slice `merged[i]`. */
gct_sliced_sums *gct_merge_slices(const gct_sliced_sums *sums, const uint32_t *merged,
                                  size_t merged_count);

#endif
