/* Goes from a frame to its caller's by a row of the unwind table.
 *
 * Tables can be wrong, as they often are where a coroutine's stack begins. So the stack is read
 * only where it is known to be readable, and a wrong row can end a walk but cannot crash the
 * program. Nothing here locks, allocates or changes errno, so it may run in a signal handler. */
#ifndef GCT_BOEHM_UNWIND_STEP_H
#define GCT_BOEHM_UNWIND_STEP_H

#include "unwind_table.h"

/* Memory that stays readable throughout one walk. All zeros is an empty range. */
struct gct_readable_range {
    uintptr_t start;
    uintptr_t size; /* a multiple of the word size, as `start` is */
};

/* Asks the kernel about the page of `address`, and if that is readable, makes it the range. */
bool gct_move_readable_range(struct gct_readable_range *range, uintptr_t address);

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

/* Replaces `frame` with its caller's. Returns false if it has none, or if that cannot be found. */
bool gct_unwind_step(const struct gct_unwind_row *row, struct gct_readable_range *range,
                     struct gct_registers *frame);

#endif
