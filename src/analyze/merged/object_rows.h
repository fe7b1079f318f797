/* The rows into which merged allocations and merged survivors are grouped. As in a single trace, a
 * part is the objects of one type from one line or stack, and a row is named after its largest
 * part; see analyze/profile/attribution.h. */
#ifndef GCT_ANALYZE_MERGED_OBJECT_ROWS_H
#define GCT_ANALYZE_MERGED_OBJECT_ROWS_H

#include "analyze/merged/named_sums.h"
#include "analyze/profile/attribution.h"

/* Returns the key of a part of the trace that has these names. */
struct gct_sum_key gct_key_of_part(gct_name_pool *pool, const gct_names *names,
                                   enum gct_allocs_by by, const char *type,
                                   struct gct_attribution code);

struct gct_object_row {
    const char *type;
    const struct gct_location *site; /* NULL if it is unknown, or rows are not split by code */
    unsigned other_lines;
    GPtrArray *frames; /* as gct_shown_frames gives them; NULL unless rows are split by stack */
    const char *thread_name;
    uint64_t thread;
    /* This is set if processes are kept apart, and for a type that has only an address. */
    const struct gct_process *process;
    const void *sum; /* of the row's parts */
};

struct gct_object_rows {
    GArray *all; /* of struct gct_object_row */
    bool has_processes;
    bool has_addresses; /* some type without a name has a row for its process alone */
    /* Some traces have the lines of a site and others do not, so it has rows of both kinds. */
    bool has_mixed_lines;
    gct_named_sums sums;
};

/* Settles the pool, and groups the parts. Each function compares two sums, and puts the larger one
 * first. */
struct gct_object_rows gct_group_parts(gct_name_pool *pool, gct_named_sums *parts,
                                       enum gct_allocs_by by, GCompareFunc part_order,
                                       GCompareFunc row_order);
void gct_object_rows_clear(struct gct_object_rows *rows);

static inline const struct gct_object_row *gct_object_row_at(const struct gct_object_rows *rows,
                                                             size_t index)
{
    return &g_array_index(rows->all, struct gct_object_row, index);
}

#endif
