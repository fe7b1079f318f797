/* Works out how the procedures of an image nest, and which of them were inlined. An image does not
 * say so, and only the source positions of its instructions show it.
 *
 * The first procedure of an image runs its top-level forms, so the positions of its instructions
 * show the lines on which forms begin. Within a form, the *definition* is the procedure that is
 * indented least. An instruction whose position is in another form than its procedure was inlined
 * from there, or comes from a macro. */
#ifndef GCT_GUILE_NESTING_H
#define GCT_GUILE_NESTING_H

#include "procedure_index.h"

/* What is known about one address. */
struct gct_guile_location {
    const struct gct_guile_procedure *procedure; /* NULL if no procedure has the address */
    const struct gct_guile_procedure *inlined;   /* NULL if the code is the procedure's own */
    struct gct_guile_position position;
};

/* `index` may be NULL. Code that a macro has made gets the nearest earlier position that belongs to
 * the procedure itself. */
struct gct_guile_location gct_guile_locate(const struct gct_guile_index *index, uintptr_t address);

/* Returns the definition that contains a position, or NULL. The definition must also have code on
 * `line` or later. That rules out an earlier neighbour, where the top level shows no boundary
 * between the two, as inside a `let` or before the definition of a macro. */
const struct gct_guile_procedure *gct_guile_definition_at(const struct gct_guile_index *index,
                                                          struct gct_guile_position position,
                                                          uint32_t line);

/* Whether this is one of the small procedures, with names such as `sort@guile`, that the compiler
 * makes to look up an imported name. */
bool gct_guile_is_look_up(const struct gct_guile_procedure *procedure);

#endif
