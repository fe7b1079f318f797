/* Lists what differs between the two sides of a comparison: by type, site, line or stack.
 *
 * The sides may be two builds, in which the same code has other line numbers and another folder. So
 * sites and stacks are matched by their functions, and a function that has moved takes its lines
 * along. A file's name counts only for a function whose name several files have. */
#ifndef GCT_ANALYZE_HEAP_DIFF_ROWS_H
#define GCT_ANALYZE_HEAP_DIFF_ROWS_H

#include "analyze/profile/attribution.h"

enum gct_diff_measure { GCT_DIFF_HEAP, GCT_DIFF_ALLOCATIONS, GCT_DIFF_PAUSES, GCT_DIFF_MEASURES };

/* Some objects of one side, in the heap or among the allocations. */
struct gct_diff_item {
    const char *type;
    struct gct_attribution code;
    uint64_t bytes;
    double count;
};

/* A type or a piece of code whose objects differ between the sides. */
struct gct_change {
    enum gct_diff_measure measure;
    /* A row of code has the type that changed most there. A row of a type has the site that
     * accounts for at least half of its change, or none. */
    const char *type;
    struct gct_attribution code;
    bool needs_file;        /* another file has a function of the same name */
    const gct_names *names; /* of the side that `code` comes from */
    uint64_t bytes[2];
    uint64_t counts[2];
};

/* The objects of one measure on one side. Both arrays hold struct gct_diff_item, and either may be
 * empty. The totals by type are more exact, where the others come from samples. */
struct gct_diff_items {
    const gct_names *names;
    GArray *by_type;
    GArray *by_code;
};

/* Appends a struct gct_change for each row that differs. */
void gct_add_changes(GArray *changes, enum gct_diff_measure measure, enum gct_allocs_by by,
                     const struct gct_diff_items sides[2]);

/* Puts the largest change in bytes first. */
void gct_sort_changes(GArray *changes);

#endif
