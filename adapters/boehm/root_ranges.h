/* Tells the trace what each range of roots is. All of it may run with the world stopped.
 *
 * A size limit never removes names, so under one only the ranges of global variables are names.
 * Stacks are announced within each snapshot, and other roots give their source in place of a slot.
 */
#ifndef GCT_BOEHM_ROOT_RANGES_H
#define GCT_BOEHM_ROOT_RANGES_H

#include <stdbool.h>
#include <stdint.h>

enum gct_boehm_source {
    /* A root of these three has no slot, and gives its source as the address of one. */
    GCT_ROOTS_UNCOLLECTABLE = 1,
    GCT_ROOTS_MARK_PROCEDURE,
    GCT_ROOTS_FINALIZATION,
    GCT_ROOTS_STATIC,
    GCT_ROOTS_STACK,
    GCT_ROOTS_REGISTERED, /* with GC_add_roots */
    GCT_ROOTS_PUSHED,     /* by the program's callback, or a stack that is no thread's own */
    GCT_ROOTS_SOURCES
};

void gct_boehm_declare_sources(void);

void gct_boehm_clear_ranges(void);

/* `otherwise` is its source if it lies in no thread's stack and no module. False without memory.
 * Sets *stand_in to the address that the range's roots must give as their slot, or else to 0. */
bool gct_boehm_add_range(uintptr_t start, uintptr_t end, enum gct_boehm_source otherwise,
                         uintptr_t *stand_in);

/* Before a snapshot begins, logs how the ranges differ from those that were last logged. */
void gct_boehm_announce_ranges(void);

/* These two come after the beginning of a snapshot, and after its end. */
void gct_boehm_announce_passing_ranges(void);
void gct_boehm_withdraw_passing_ranges(void);

#endif
