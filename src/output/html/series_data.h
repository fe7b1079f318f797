/* Writes one series of the slices, in the form that slice_data.h describes. The caller keeps cells
 * one by one for as long as it has room, and the others go to the remainders. */
#ifndef GCT_OUTPUT_HTML_SERIES_DATA_H
#define GCT_OUTPUT_HTML_SERIES_DATA_H

#include "output/html/encoder.h"
#include "report/page/slices.h"

typedef struct {
    const struct gct_page_series *source;
    gct_sliced_sums *sums;

    /* The rest is private. */
    gct_page_texts *texts;
    bool *is_kept;               /* for each cell */
    struct gct_numbering keys;   /* from a key of the sums to that on the page */
    struct gct_numbering frames; /* from a row of the labels to that on the page, for stacks */
    GString *labels;
    enum gct_cell_type *label_types;
    GByteArray *nodes;
    size_t cell_bytes; /* before base64 */
} gct_series_data;

/* Takes over `sums`, which have the keys of `source` but may have fewer slices. */
gct_series_data *gct_series_data_new(const struct gct_page_series *source, gct_sliced_sums *sums,
                                     gct_page_texts *texts);
void gct_series_data_free(gct_series_data *series);

/* Returns how many bytes the series takes at most, apart from its texts. That is true only if all
 * cells are kept, or gct_series_data_reserve_remainders has been called. */
size_t gct_series_data_size(const gct_series_data *series);
void gct_series_data_reserve_remainders(gct_series_data *series);

/* Keeps a cell, with the labels that it needs. Returns false if `room` ran out first. The last
 * label may take a few bytes more than there was room for. */
bool gct_series_data_keep(gct_series_data *series, guint cell, size_t room);

void gct_encode_series(GString *out, gct_series_data *series);

#endif
