/* Reads memory at an address that may be wrong, without a fault. Nothing here takes a lock,
 * allocates or changes errno, so it may run in a signal handler. */
#ifndef GCT_COMMON_READABLE_H
#define GCT_COMMON_READABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Memory that stays readable throughout one walk. A range that is all zeros is empty. */
struct gct_readable_range {
    uintptr_t start;
    uintptr_t size; /* both members are multiples of the word size */
};

/* Asks the kernel whether the page of `address` is readable. If it is, sets `range` to that page
 * and returns true. */
bool gct_move_readable_range(struct gct_readable_range *range, uintptr_t address);

/* Copies `size` bytes, but stops at the first that is not readable. Returns how many it has copied.
 * A read outside `known` costs a system call, and moves it to that page. */
size_t gct_copy_readable(struct gct_readable_range *known, uintptr_t address, void *copy,
                         size_t size);

#endif
