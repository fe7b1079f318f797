/* Totals the sampled allocations of one leak by the stack that made them. */
#ifndef GCT_ANALYZE_HEAP_LEAK_STACKS_H
#define GCT_ANALYZE_HEAP_LEAK_STACKS_H

#include "base/numbering.h"
#include "trace/names.h"

struct gct_leak_stack {
    uint64_t stack;
    const struct gct_location *site; /* NULL if it is unknown */
    /* The innermost frames, as gct_shown_frames gives them. There is at least one. Stacks with the
     * same site and frames count as one. */
    GPtrArray *frames;
    bool has_more_frames;
    double count;
    double bytes;
};

struct gct_leak_stacks {
    gct_keyed_array list; /* of struct gct_leak_stack, by the id of the stack */
    bool is_estimated;    /* some sample stands for more than its own object */
    /* The line that allocated most within the site that allocated most; NULL if none is known. */
    const struct gct_location *site;
};

/* To free the stacks, clear their `list`. */
struct gct_leak_stacks gct_leak_stacks_new(void);

static inline struct gct_leak_stack *gct_leak_stack_at(const struct gct_leak_stacks *stacks,
                                                       guint index)
{
    return &g_array_index(stacks->list.items, struct gct_leak_stack, index);
}

void gct_leak_stacks_add(struct gct_leak_stacks *stacks, uint64_t stack, uint64_t size,
                         uint64_t weight);

/* Names the stacks, merges the equal ones, sets `site`, and sorts the list with the most bytes
 * first. No sample can be added afterwards. */
void gct_leak_stacks_finish(struct gct_leak_stacks *stacks, const gct_names *names);

#endif
