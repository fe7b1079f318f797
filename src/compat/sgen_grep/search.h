/* Selects the entries that sgen-grep-binprot prints: those that hit an address or a vtable, and the
 * landmarks between them. */
#ifndef GCT_COMPAT_SGEN_GREP_SEARCH_H
#define GCT_COMPAT_SGEN_GREP_SEARCH_H

#include "event/match.h"

#include <glib.h>

struct gct_sgen_query {
    GArray *addresses; /* of uint64_t, in the user's order; without any, there are no landmarks */
    GArray *vtables;
    uint64_t first_entry;
    bool all;
    bool wants_hit_fields;
    struct gct_arithmetic arithmetic;
};

struct gct_sgen_row {
    const struct gct_event *event;
    bool selected;
    /* For each field, the position of the first address in the query that hits it, counting from 1,
     * or else 0. This is NULL unless the row is selected and the query has `wants_hit_fields`. */
    const unsigned *hit_by;
};

/* Returns false to end the search. */
typedef bool gct_sgen_row_sink(void *state, const struct gct_sgen_row *rows, size_t count);

/* Passes the rows to `sink`. Returns how many events were left out because no SGen dialect has
 * them. */
uint64_t gct_sgen_search(gct_reader *reader, const struct gct_sgen_query *query,
                         gct_sgen_row_sink *sink, void *state);

#endif
