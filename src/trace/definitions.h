/* The definitions of one sort of id in a trace, such as methods, sorted for searching.
 *
 * A runtime may reuse an id, so each look-up also takes an entry. The id then means what its latest
 * definition up to that entry says or, if there is none yet, what its first one says. */
#ifndef GCT_TRACE_DEFINITIONS_H
#define GCT_TRACE_DEFINITIONS_H

#include "trace/location.h"

struct gct_definition {
    uint64_t id; /* first, as gct_compare_keys requires */
    uint64_t entry;
    const char *text;
    const struct gct_location *location; /* only for a method */
};

/* `all` holds struct gct_definition, by id and then by entry. Returns NULL for an unknown id. */
struct gct_definition *gct_find_definition(const GArray *all, uint64_t id, uint64_t entry);

#endif
