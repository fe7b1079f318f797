/* Gives a procedure the name that its author knows it by.
 *
 * A procedure inside another is named after both, as in `lp in parse` and `lambda in parse`. An
 * image has no name for some definitions, such as the methods of GOOPS, so their lines tell them
 * apart, as in `lambda on line 12`. The source file is never read, because it may have changed
 * since it was compiled. The code outside all procedures is `top level`. */
#ifndef GCT_GUILE_PROCEDURE_NAMES_H
#define GCT_GUILE_PROCEDURE_NAMES_H

#include "../language.h"
#include "procedure_index.h"

/* Fills in all of an empty `frame` but its line. `procedure` may be NULL. It may run in a signal
 * handler or with the world stopped. */
void gct_guile_name_procedure(const struct gct_guile_index *index,
                              const struct gct_guile_procedure *procedure,
                              struct gct_language_frame *frame);

#endif
