/* A table of sums, each under a key of pooled names. This is the main header of analyze/merged,
 * which adds up the profiles of many traces by name.
 *
 * Each merged profile goes through the same three steps, and is the same struct in all of them:
 *
 *   1. The result of one trace is reduced to such a table, and the trace can be closed.
 *   2. That table is added to the total, so memory grows with the names and not with the traces.
 *   3. The names get their common forms, and the sums are grouped into rows.
 *
 * Whatever depends on a trace, such as the site of a stack or whether a figure is known, is decided
 * in the first step. So merged figures are the sums of the single ones. */
#ifndef GCT_ANALYZE_MERGED_NAMED_SUMS_H
#define GCT_ANALYZE_MERGED_NAMED_SUMS_H

#include "analyze/merged/name_pool.h"

/* The members that do not apply are 0. */
struct gct_sum_key {
    const struct gct_pooled_name *type;
    const struct gct_pooled_name *site;
    const struct gct_pooled_stack *stack;
    const char *thread_name;
    /* An id means something only in its process, so both are 0 unless processes are kept apart. */
    uint64_t thread;
    const struct gct_process *process;
};

/* Describes a struct whose first member is its key. The rest of a new one is zeros. */
struct gct_sum_type {
    size_t size;
    void (*add)(void *sum, const void *added); /* leaves the key as it is */
    GDestroyNotify free;
};

typedef struct {
    const struct gct_sum_type *type;
    GPtrArray *all; /* in the order in which the keys were first used, unless the owner sorts it */
    GHashTable *by_key;
} gct_named_sums;

gct_named_sums gct_named_sums_new(const struct gct_sum_type *type);
void gct_named_sums_clear(gct_named_sums *sums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_named_sums, gct_named_sums_clear)

/* Returns the sum that has this key, and adds it if it is new. */
void *gct_named_sum(gct_named_sums *sums, struct gct_sum_key key);

/* Adds the sums of one trace, whose names have been copied into `pool`. `process` is NULL unless
 * processes are kept apart. */
void gct_named_sums_add(gct_named_sums *sums, gct_name_pool *pool, const gct_named_sums *added,
                        const gct_pool_copies *copies, const struct gct_process *process);

/* Joins the sums whose names look alike. Their pool must be settled. */
void gct_named_sums_join_alike(gct_named_sums *sums);

#endif
