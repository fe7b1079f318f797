/* The address space of a recorded process: which file was mapped where and when, according to the
 * trace's native_module events. */
#ifndef GCT_SYMBOLS_ADDRESS_SPACE_H
#define GCT_SYMBOLS_ADDRESS_SPACE_H

#include "symbols/binary_cache.h"
#include "symbols/language.h"

#include <gctrail/read.h>

typedef struct gct_address_space gct_address_space;

/* What is known about the file of a mapping. */
struct gct_module {
    gct_binary *binary;                         /* NULL if it is missing or is a different build */
    const struct gct_binary_language *language; /* NULL for C and C++ */
    void *state;                                /* the language's */
};

/* gct_address_space_module adds a message to `problems` for each file that has changed or cannot be
 * opened. `cache` may be NULL. Otherwise it gets the files when the space is freed. */
gct_address_space *gct_address_space_new(gct_binary_cache *cache, GPtrArray *problems);
void gct_address_space_free(gct_address_space *space);

/* Takes a native_module event. Settle the space before the next look-up. A mapping stays where it
 * is until the space is freed. */
void gct_address_space_add(gct_address_space *space, const struct gct_event *event);
void gct_address_space_settle(gct_address_space *space);

/* Makes the next look-up in a stale binary open and check its file again. Call this if time has
 * passed since the last look-up. */
void gct_address_space_check_files(gct_address_space *space);

/* If `pid` is not 0, files are also sought through that process; see process_files.h. */
void gct_address_space_set_process(gct_address_space *space, int pid);

/* Returns every struct gct_mapping, in the order of their times. */
const GPtrArray *gct_address_space_mappings(const gct_address_space *space);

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
