/* Makes the variables of Guile's modules into the roots of a snapshot.
 *
 * To libgc, a variable is an object deep inside the tables of the module system. To the user, it is
 * where a route should start. So each variable becomes a root that has its name, and the snapshot
 * leaves out the references that stand for the same variable: its own, and the copies that the
 * compiler has put into closures. */
#ifndef GCT_GUILE_VARIABLES_H
#define GCT_GUILE_VARIABLES_H

#include "../language.h"

/* Call this with the world stopped. The program's variables come before those of Guile itself. */
void gct_guile_visit_variables(gct_language_root_visitor *visit);

/* Whether a root has taken the place of the reference in this word. */
bool gct_guile_is_replaced_by_root(const uintptr_t *word, bool is_in_closure);

void gct_guile_forget_variables(void);

#endif
