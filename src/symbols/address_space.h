/* The address space of a recorded process: which file was mapped where and when, according to the
 * trace's native_module events. */
#ifndef GCT_SYMBOLS_ADDRESS_SPACE_H
#define GCT_SYMBOLS_ADDRESS_SPACE_H

#include "symbols/language.h"

#include <gctrail/read.h>

typedef struct gct_address_space gct_address_space;

/* What is known about the file of a mapping. */
struct gct_module {
    gct_binary *binary;                         /* NULL if it is missing or is a different build */
    const struct gct_binary_language *language; /* NULL for C and C++ */
    void *state;                                /* the language's */
};

/* Reads the mappings. Later, gct_address_space_module adds a message to `problems` for each file
 * that has changed or cannot be opened. */
gct_address_space *gct_address_space_load(gct_reader *reader, GPtrArray *problems);
void gct_address_space_free(gct_address_space *space);

/* Lets the space take over the files that `donor` has open, instead of reading them again. `donor`
 * may be NULL. Otherwise it must outlive the look-ups in `space`, and can then only be freed. */
void gct_address_space_reuse_files(gct_address_space *space, gct_address_space *donor);

/* Returns every struct gct_mapping, in the order of their times. */
const GArray *gct_address_space_mappings(const gct_address_space *space);

/* Returns the mapping that held `address` at the given time, or NULL if there was none. */
const struct gct_mapping *gct_address_space_find(const gct_address_space *space, uint64_t address,
                                                 uint64_t time_ns);
/* Returns the mapping that held `address` at the given entry of the trace, or NULL. Use this for
 * name events, which are in exact order with the native_module events. */
const struct gct_mapping *gct_address_space_at_entry(const gct_address_space *space,
                                                     uint64_t address, uint64_t entry);

/* Returns the mapping's module. The address space owns the result, and opens each file only once.
 */
const struct gct_module *gct_address_space_module(gct_address_space *space,
                                                  const struct gct_mapping *mapping);
/* Returns NULL if nothing has asked for the module yet. */
const struct gct_module *gct_address_space_module_if_open(const gct_address_space *space,
                                                          const struct gct_mapping *mapping);

#endif
