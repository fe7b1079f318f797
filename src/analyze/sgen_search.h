/* What sgen-grep-binprot selects: grep's hits, and the landmarks between them. */
#ifndef GCT_ANALYZE_SGEN_SEARCH_H
#define GCT_ANALYZE_SGEN_SEARCH_H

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
    /* For each field, the number from 1 of the first address that hits it; else 0. NULL unless
     * the row is selected and the query wants them. */
    const unsigned *hit_by;
};

/* Returns false to end the search. */
typedef bool gct_sgen_row_sink(void *state, const struct gct_sgen_row *rows, size_t count);

/* Returns how many events it has left out because no SGen dialect has them. */
uint64_t gct_sgen_search(gct_reader *reader, const struct gct_sgen_query *query,
                         gct_sgen_row_sink *sink, void *state);

#endif
