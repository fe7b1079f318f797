/* Finds the class of the objects that a stack of a Crystal program allocates.
 *
 * An instance begins with a type id, but a buffer or a closure has none, and the binary has no
 * table of the ids. So the class is decided by the code: libgc must have been called directly by a
 * method that does nothing else but create an instance, such as the `new` that the compiler
 * generates. */
#ifndef GCT_SYMBOLS_CRYSTAL_CLASSES_H
#define GCT_SYMBOLS_CRYSTAL_CLASSES_H

#include "symbols/crystal/program.h"

typedef struct gct_crystal_classes gct_crystal_classes;

gct_crystal_classes *gct_crystal_classes_new(struct gct_crystal_program *program);
void gct_crystal_classes_free(gct_crystal_classes *classes);

/* No more than this many calls of a stack are needed. */
#define GCT_CRYSTAL_MAX_CALLS 6

/* `calls` has the offsets of a stack's innermost calls, beginning with that of libgc. Returns NULL
 * unless the class is certain, and otherwise sets `role`. Free the result with g_free. */
char *gct_crystal_class_of(gct_crystal_classes *classes, const uint64_t *calls, size_t count,
                           enum gct_role *role);

/* Returns a kind such as "Array buffer" if the calls allocate a buffer, and otherwise NULL. */
const char *gct_crystal_buffer_kind(struct gct_crystal_program *program, const uint64_t *calls,
                                    size_t count);

#endif
