/* Says which function of a Crystal program a frame is in. */
#ifndef GCT_SYMBOLS_CRYSTAL_FUNCTIONS_H
#define GCT_SYMBOLS_CRYSTAL_FUNCTIONS_H

#include "symbols/crystal/program.h"

/* Returns the address of the entry to which all copies of a function refer. */
const void *gct_crystal_identity_of(Dwarf_Die *function);

/* The function in which a frame is. */
struct gct_crystal_function {
    const char *symbol; /* NULL if the function exists only as inlined code */
    /* The method's name alone, or for any other function its symbol. It is NULL if the frame has no
     * name at all. */
    const char *name;
    const char *file; /* where it is declared, or NULL */
    unsigned line;
    const void *identity; /* the same for all copies of the function; NULL without DWARF */
};

/* `place` is one of the frames at `offset`. */
struct gct_crystal_function gct_crystal_function_of(struct gct_crystal_program *program,
                                                    const struct gct_source_place *place,
                                                    uint64_t offset);

/* Returns a text such as "app.cr:41" for the block whose code begins at `offset`, or NULL. Free it
 * with g_free. */
char *gct_crystal_place_of_block(struct gct_crystal_program *program, uint64_t offset);

/* Whether the function only passes an allocation on to libgc. */
bool gct_crystal_is_allocator(const struct gct_crystal_program *program,
                              const struct gct_crystal_function *function);

#endif
