/* A mapping is one stay of a file in the address space of a recorded process. */
#ifndef GCT_SYMBOLS_MAPPING_H
#define GCT_SYMBOLS_MAPPING_H

#include <stdbool.h>
#include <stdint.h>

struct gct_mapping {
    uint64_t since_ns; /* first, because mappings are sorted by it */
    uint64_t since_entry;
    uint64_t address;
    uint64_t size;
    char *path; /* empty if the event says that the range was unmapped */
    char *build_id;
    bool is_reused; /* another module had part of this range at another time */
};

#endif
