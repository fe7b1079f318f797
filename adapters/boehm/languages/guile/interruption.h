/* Works out what a thread of Guile's was doing when a CPU sample interrupted it. Everything here
 * may run in a signal handler. */
#ifndef GCT_GUILE_INTERRUPTION_H
#define GCT_GUILE_INTERRUPTION_H

#include "../language.h"
#include "layout.h"

struct gct_guile_interruption {
    uintptr_t bytecode;  /* the current instruction of the innermost procedure, or 0 */
    size_t native_count; /* how many native frames, innermost first, that procedure has called */
};

/* The first two arguments are those of the hook `walk_sample`. */
struct gct_guile_interruption gct_guile_find_interruption(void *context,
                                                          const struct gct_frames *native,
                                                          const struct gct_guile_thread *thread);

/* Whether the JIT compiler is running on this thread. */
bool gct_guile_is_compiling(const struct gct_guile_thread *thread);

/* Whether a native address is in no module, as the code from the JIT compiler is. */
bool gct_guile_is_generated(uintptr_t address);

#endif
