/* The allocations of many traces, added up by name; see named_sums.h. */
#ifndef GCT_ANALYZE_MERGED_ALLOCATIONS_H
#define GCT_ANALYZE_MERGED_ALLOCATIONS_H

#include "analyze/merged/object_rows.h"
#include "analyze/profile/allocations.h"

struct gct_allocated_sum {
    struct gct_sum_key key;
    uint64_t count;
    uint64_t bytes;
};

typedef struct {
    /* This has only `by`, the four totals, `is_known` and `is_estimated`. Each flag is set if it is
     * in any trace. */
    struct gct_allocations totals;
    bool types_have_sites;       /* in any trace */
    struct gct_object_rows rows; /* with a struct gct_allocated_sum each, once it is finished */
    GPtrArray *without_data;     /* the processes whose traces do not have this at all */

    /* The rest is private. */
    bool by_process;
    gct_name_pool *pool;
    gct_named_sums parts;
} gct_merged_allocations;

gct_merged_allocations *gct_merged_allocations_new(enum gct_allocs_by by, bool by_process);
void gct_merged_allocations_free(gct_merged_allocations *merged);

/* The result does not refer to the trace. */
gct_merged_allocations *gct_reduce_allocations(const struct gct_allocations *allocations);
void gct_merged_allocations_add(gct_merged_allocations *merged, const gct_merged_allocations *added,
                                const struct gct_process *process);
void gct_merged_allocations_finish(gct_merged_allocations *merged);

#endif
