/* Steps from a frame to its caller's frame, using one row of the unwind table.
 *
 * Tables can be wrong, as they often are where a coroutine's stack begins. So the stack is read
 * only where it is known to be readable. A wrong row can end a walk early, but cannot crash the
 * program. Nothing here takes a lock, allocates or changes errno, so it may run in a signal
 * handler. */
#ifndef GCT_BOEHM_UNWIND_STEP_H
#define GCT_BOEHM_UNWIND_STEP_H

#include "../common/readable.h"
#include "unwind_table.h"

__attribute__((no_sanitize("address", "thread"))) static inline bool
gct_read_stack_word(struct gct_readable_range *range, uintptr_t address, uintptr_t *word)
{
    if (address % sizeof *word != 0 ||
        (address - range->start >= range->size && !gct_move_readable_range(range, address)))
        return false;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no range includes the first page. */
    *word = *(const uintptr_t *)address;
    return true;
}

/* Replaces `frame` with its caller's frame. Returns false if there is no caller, or if it cannot be
 * found. */
bool gct_unwind_step(const struct gct_unwind_row *row, struct gct_readable_range *range,
                     struct gct_registers *frame);

#endif
