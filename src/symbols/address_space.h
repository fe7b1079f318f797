/* The address space of a recorded process: which file was mapped where and when, according to the
 * trace's native_module events. */
#ifndef GCT_SYMBOLS_ADDRESS_SPACE_H
#define GCT_SYMBOLS_ADDRESS_SPACE_H

#include "symbols/binary.h"

#include <gctrail/read.h>

typedef struct gct_address_space gct_address_space;

struct gct_mapping {
    uint64_t since_ns; /* first, because mappings are sorted by it */
    uint64_t since_entry;
    uint64_t address;
    uint64_t size;
    char *path; /* empty if the event says that the range was unmapped */
    char *build_id;
    bool is_reused; /* another module had part of this range at another time */
};

/* Reads the mappings. Later, gct_address_space_binary adds a message to `problems` for each file
 * that has changed or cannot be opened. */
gct_address_space *gct_address_space_load(gct_reader *reader, GPtrArray *problems);
void gct_address_space_free(gct_address_space *space);

/* Returns the mapping that held `address` at the given time, or NULL if there was none. */
const struct gct_mapping *gct_address_space_find(const gct_address_space *space, uint64_t address,
                                                 uint64_t time_ns);
/* Returns the mapping that held `address` at the given entry of the trace, or NULL. Use this for
 * name events, which are in exact order with the native_module events. */
const struct gct_mapping *gct_address_space_at_entry(const gct_address_space *space,
                                                     uint64_t address, uint64_t entry);

/* Returns the mapping's file, or NULL if that is missing or is a different build. The address space
 * owns the result, and opens each file only once. */
const gct_binary *gct_address_space_binary(gct_address_space *space,
                                           const struct gct_mapping *mapping);

#endif
