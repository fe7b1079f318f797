/* Which file was mapped where and when, by a trace's native_module events. */
#ifndef GCT_SYMBOLS_ADDRESS_SPACE_H
#define GCT_SYMBOLS_ADDRESS_SPACE_H

#include "symbols/binary.h"

#include <gctrail/read.h>

typedef struct gct_address_space gct_address_space;

struct gct_mapping {
    uint64_t address;
    uint64_t size;
    uint64_t since_ns;
    uint64_t since_entry;
    char *path; /* empty if the range was vacated */
    char *build_id;
    bool is_reused; /* at another time, something else had part of the range */
};

/* Leaves the reader at its start, with no filter. `problems` later gets a sentence for each file
 * that is asked for and gives no names, because it has changed or cannot be opened. */
gct_address_space *gct_address_space_load(gct_reader *reader, GPtrArray *problems);
void gct_address_space_free(gct_address_space *space);

/* NULL if nothing had been mapped there. */
const struct gct_mapping *gct_address_space_find(const gct_address_space *space, uint64_t address,
                                                 uint64_t time_ns);
/* The same for a name, which is in exact order with the modules. */
const struct gct_mapping *gct_address_space_at_entry(const gct_address_space *space,
                                                     uint64_t address, uint64_t entry);

/* NULL if the file is gone or is another build. The space owns it, and opens each file once. */
const gct_binary *gct_address_space_binary(gct_address_space *space,
                                           const struct gct_mapping *mapping);

#endif
