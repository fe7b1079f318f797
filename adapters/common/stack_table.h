/* The stack interner that all adapters share. It gives each call stack a number, and defines the
 * stack in the trace with `stack_frame` events. Stacks form a tree that grows from the outermost
 * frame, so a new stack costs only the frames in which it differs from a known one. A number stays
 * valid for the whole trace, so callers may keep it.
 *
 * The table's memory is capped. When the table is full it is emptied, and stacks are defined again.
 *
 * A size limit never removes definitions from the trace, so under a limit they have a budget in
 * proportion to it. Stacks that are already known stay whole. A new stack is defined in the first
 * of these forms that the budget allows:
 *
 *     1. all its frames;
 *     2. its innermost frames, at least up to its site, under the frame GCT_CALLERS_OMITTED;
 *     3. only its site under that frame, which takes one definition for each site in the program.
 *
 * In every call, `frames` lists the innermost frame first. A frame is the `method` of a
 * `stack_frame`, and is never 0. The site is the frame to which reports attribute the event. The
 * table has no lock of its own, because each runtime has its own rules for when one may be held. */
#ifndef GCT_ADAPTERS_STACK_TABLE_H
#define GCT_ADAPTERS_STACK_TABLE_H

#include "pair_table.h"

#include <gctrail/record.h>

struct gct_frame_tree {
    struct gct_pair_table stacks; /* keyed by the caller's stack and the frame */
    uint64_t budget;              /* how many more frames may be defined */
};

struct gct_stack_table {
    struct gct_frame_tree whole;
    struct gct_frame_tree shortened;
    struct gct_frame_tree sites;
    uint64_t omitted_callers; /* the stack that has only GCT_CALLERS_OMITTED; 0 until needed */
    uint64_t last_stack;
    /* For each depth, the frame of a whole stack that was last looked up there. This saves most
     * look-ups, because stacks tend to share their outer frames, and the hash table is seldom in
     * the processor's cache. */
    struct gct_pair_entry recent[GCT_MAX_FRAMES];
};

/* `limit` is gct_config.limit. */
void gct_stack_table_init(struct gct_stack_table *table, uint64_t limit);

/* Returns the stack's number if the whole stack is known, or else 0. It lets a caller skip costly
 * work, such as naming the frames. `count` is at most GCT_MAX_FRAMES. */
uint64_t gct_stack_table_find(struct gct_stack_table *table, const uint64_t *frames, size_t count);

/* Returns the stack's number, after defining whatever part the trace lacks. The result is 0 only if
 * `count` is 0. The frames must already have names or `native_frame` events. `frames[site]` is kept
 * even if the stack is shortened. */
uint64_t gct_stack_table_define(struct gct_stack_table *table, const uint64_t *frames, size_t count,
                                size_t site);

/* These two are for an adapter that cannot tell which frame is the site, and so shortens stacks by
 * rules of its own. The first gives the first form or else 0. The second is not charged to any
 * budget and is not remembered, so the caller must bound its use. */
uint64_t gct_stack_table_define_whole(struct gct_stack_table *table, const uint64_t *frames,
                                      size_t count);
uint64_t gct_stack_table_define_once(struct gct_stack_table *table, const uint64_t *frames,
                                     size_t count, bool omits_callers);

/* Empties the table. Call this when a frame's value may have been reused for other code. */
void gct_stack_table_forget(struct gct_stack_table *table);

/* Empties the table in the child of a fork, if the caller's lock was not held across the fork.
 * Another thread may have been changing the table, so its memory is not freed, and the child's
 * trace may lack the latest definitions. */
void gct_stack_table_abandon(struct gct_stack_table *table);

#endif
