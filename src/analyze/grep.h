/* The events that are about an address, a vtable or a type. They are handed out one at a time,
 * since there may be more of them than memory holds. */
#ifndef GCT_ANALYZE_GREP_H
#define GCT_ANALYZE_GREP_H

#include "analyze/event_row.h"

/* An event is a hit if it is of one of the kinds, if any are given, and is about one of the
 * addresses, vtables or types, if any are given. */
struct gct_search {
    GArray *addresses; /* of uint64_t, like the next */
    GArray *vtables;
    GArray *kinds;            /* of unsigned */
    const char *const *types; /* ends in NULL */
    bool all;                 /* hand out the other events too */
    uint64_t max_rows;
};

struct gct_row_sink {
    /* The keys of every fact that a row can have, each once; called first. */
    void (*begin)(void *state, GPtrArray *keys);
    /* Returns false to end the search. */
    bool (*add)(void *state, const struct gct_event_row *row);
    bool wants_landmarks;
    void *state;
};

/* The rows go to `sink`, and the summary to `result`. */
void gct_analyze_grep(const struct gct_subject *subject, const struct gct_search *search,
                      const struct gct_row_sink *sink, struct gct_result *result);

#endif
