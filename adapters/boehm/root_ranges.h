/* Describes the ranges of memory that hold roots to the trace. Every function here may run with the
 * world stopped.
 *
 * A size limit never removes `root_register` events, so under a limit we log them only for global
 * variables. Stacks are then registered as transient ranges within each snapshot. Any other root
 * has a pseudo slot: in place of the address that holds it, it gives the number of its source, and
 * one byte at that address is registered as a range. */
#ifndef GCT_BOEHM_ROOT_RANGES_H
#define GCT_BOEHM_ROOT_RANGES_H

#include <stdbool.h>
#include <stdint.h>

enum gct_boehm_source {
    /* Roots from these three sources are not held at any address, so they always have pseudo
     * slots. */
    GCT_ROOTS_UNCOLLECTABLE = 1,
    GCT_ROOTS_MARK_PROCEDURE,
    GCT_ROOTS_FINALIZATION,
    GCT_ROOTS_STATIC,
    GCT_ROOTS_STACK,
    GCT_ROOTS_REGISTERED, /* with GC_add_roots */
    GCT_ROOTS_PUSHED,     /* by the program's callback */
    /* A stack that belongs to no thread. A program may have very many, and nothing tells them
     * apart, so these roots always have a pseudo slot. */
    GCT_ROOTS_COROUTINE,
    GCT_ROOTS_SOURCES
};

void gct_boehm_declare_sources(void);

void gct_boehm_clear_ranges(void);

/* Adds a range that holds roots. Its source is `otherwise` unless it lies in a thread's stack or in
 * a module, is known to the language, or was registered and looks like a stack. Sets *pseudo_slot
 * to the pseudo slot that the range's roots must give, or to 0 if they give their real addresses.
 * Returns false if there is no memory. */
bool gct_boehm_add_range(uintptr_t start, uintptr_t end, enum gct_boehm_source otherwise,
                         uint64_t *pseudo_slot);

/* Logs how the ranges differ from those of the last snapshot. Call it before a snapshot begins. */
void gct_boehm_register_ranges(void);

/* Call the first when a snapshot has begun, and the second when it has ended. The first also
 * says which thread owns each stack. */
void gct_boehm_register_transient_ranges(void);
void gct_boehm_unregister_transient_ranges(void);

#endif
