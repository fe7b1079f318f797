/* Gives numbers to site types, and to the stacks of allocations and pauses. Every number is defined
 * in the trace before its first use. The definition of a native frame holds only an address, to
 * which `gctrail record` later adds a name. */
#ifndef GCT_BOEHM_CODE_IDS_H
#define GCT_BOEHM_CODE_IDS_H

#include "site_types.h"

#include <gctrail/record.h>

/* Returns false if there is no memory. When the recording has ended, the next allocation that needs
 * a type calls `when_over` and frees the tables. */
bool gct_boehm_watch_code(const struct gct_config *config, void (*when_over)(void));

struct gct_boehm_origin {
    uint32_t type;
    uint64_t stack;
};

/* These describe an allocation that the calling thread has just made, in the call that returns to
 * `caller`. They give 0 if there is no memory or the recording has ended.
 *
 * The first is for a sample. If a size limit leaves no room for its stack, it gets the shorter
 * stack of its type. The second takes no lock unless the type is new to its cache. The third gives
 * a type whose stack is only that one call. */
struct gct_boehm_origin gct_boehm_current_origin(uintptr_t caller, unsigned kind);
uint32_t gct_boehm_current_type(uintptr_t caller, unsigned kind);
uint32_t gct_boehm_callers_type(uintptr_t caller, unsigned kind);

/* Returns the stack inside which libgc is collecting, or 0. `calls` has the program's native calls
 * and room for GCT_MAX_FRAMES, and is overwritten. Call this under libgc's lock, but not with the
 * world stopped. */
uint64_t gct_boehm_stack_of_pause(uint64_t *calls, size_t count);

/* Call this when the recording has ended. It calls `when_over` and frees the tables, because the
 * recorder may have stopped for lack of memory that the program needs. */
void gct_boehm_release_code_ids(void);

#endif
