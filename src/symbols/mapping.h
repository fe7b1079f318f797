/* A mapping is one stay of a file in the address space of a recorded process. */
#ifndef GCT_SYMBOLS_MAPPING_H
#define GCT_SYMBOLS_MAPPING_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct gct_mapping {
    uint64_t since_ns; /* first, because mappings are sorted by it */
    uint64_t since_entry;
    uint64_t address;
    uint64_t size;
    char *path; /* empty if the event says that the range was unmapped */
    char *build_id;
    uint64_t fingerprint; /* of a file without a build id, or 0; see base/fingerprint.h */
    bool is_reused;       /* another module had part of this range at another time */
};

/* Whether the mapping is of a file, and the trace has the means to recognise that. The vDSO, which
 * the kernel provides, is not a file, and its name has no slash. */
static inline bool gct_is_identified_file(const struct gct_mapping *mapping)
{
    return (*mapping->build_id || mapping->fingerprint) && strchr(mapping->path, '/');
}

#endif
