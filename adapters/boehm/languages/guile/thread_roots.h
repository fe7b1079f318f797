/* Names the roots that Guile's threads hold, on the stacks of their virtual machines and in their
 * own data. Guile gives these to libgc from a mark procedure, which does not say what they are. */
#ifndef GCT_GUILE_THREAD_ROOTS_H
#define GCT_GUILE_THREAD_ROOTS_H

#include "../language.h"

/* Call this with the world stopped, after gct_guile_find_parts. */
void gct_guile_visit_thread_roots(gct_language_root_visitor *visit);

/* Whether that function has found this value in a thread. */
bool gct_guile_is_held_by_thread(uintptr_t value);

void gct_guile_forget_thread_roots(void);

#endif
