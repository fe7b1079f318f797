/* Gives each call stack a number, and defines it in the trace with `stack_frame` events. Stacks
 * form a tree that grows from the outermost frame, so a new one costs only the frames in which it
 * differs. A number stays valid for the whole trace, and callers may keep it.
 *
 * The table's memory is capped: when the table is full it is emptied, and stacks are defined again.
 *
 * A size limit never removes definitions, so under a limit they have a budget in proportion to it.
 * Stacks that are known stay whole. A new stack gets the first of these that there is room for:
 *
 *     1. all its frames;
 *     2. its innermost frames, at least as far as its site, under the frame GCT_CALLERS_OMITTED;
 *     3. its site alone under that frame, which takes one definition for each site of the program.
 *
 * In every call `frames` lists the innermost frame first. A frame is the `method` of a
 * `stack_frame`, and is never 0. The caller locks. */
#ifndef GCT_ADAPTERS_STACK_TABLE_H
#define GCT_ADAPTERS_STACK_TABLE_H

#include "pair_table.h"

#include <gctrail/record.h>

struct gct_frame_tree {
    struct gct_pair_table stacks; /* by the caller's stack and the frame */
    uint64_t budget;              /* how many more frames may be defined */
};

struct gct_stack_table {
    struct gct_frame_tree whole;
    struct gct_frame_tree shortened;
    struct gct_frame_tree sites;
    uint64_t omitted_callers; /* the stack that has only GCT_CALLERS_OMITTED; 0 until needed */
    uint64_t last_stack;
    /* The last frame of a whole stack that was met at each depth. Stacks mostly begin alike, and
     * the hash table is seldom in the processor's cache. */
    struct gct_pair_entry recent[GCT_MAX_FRAMES];
};

/* `limit` is gct_config.limit. */
void gct_stack_table_init(struct gct_stack_table *table, uint64_t limit);

/* Returns 0 unless the whole stack is known. It is for callers that have costly work to do before
 * they can define a stack. `count` is at most GCT_MAX_FRAMES. */
uint64_t gct_stack_table_find(struct gct_stack_table *table, const uint64_t *frames, size_t count);

/* Returns the stack's number, after defining whatever the trace lacks; 0 only if `count` is 0. The
 * frames must have their names or `native_frame` events already. `frames[site]` is always kept. */
uint64_t gct_stack_table_define(struct gct_stack_table *table, const uint64_t *frames, size_t count,
                                size_t site);

/* Call this when a frame's value may have come to stand for other code. */
void gct_stack_table_forget(struct gct_stack_table *table);

/* The same in the child of a fork, if the lock was not held across it. Another thread may have been
 * changing the table, so its memory is left alone, and the child's trace may lack the last frames.
 */
void gct_stack_table_abandon(struct gct_stack_table *table);

#endif
