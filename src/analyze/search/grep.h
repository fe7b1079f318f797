/* The `grep` analysis: the events that are about an address, a vtable or a type. There may be more
 * of them than memory can hold, so they are handed to a sink one at a time.
 *
 * A hit is an event that the search asks for. A landmark is the last `collection_begin` or
 * `collection_end` before a hit, and tells the reader in or after which collection the hit is. */
#ifndef GCT_ANALYZE_SEARCH_GREP_H
#define GCT_ANALYZE_SEARCH_GREP_H

#include "trace/completeness.h"
#include "trace/driver.h"

/* An event is a hit if it passes two tests. It must be of one of the kinds, and it must be about
 * one of the addresses, vtables or types. A test whose lists are empty passes every event. */
struct gct_search {
    GArray *addresses;        /* of uint64_t */
    GArray *vtables;          /* of uint64_t */
    GArray *kinds;            /* of unsigned */
    const char *const *types; /* patterns for gct_names_search; the list ends with NULL */
    bool all;                 /* the sink also gets the events that are not hits */
    uint64_t max_rows;        /* the most events that the sink gets, not counting landmarks */
};

enum gct_grep_role { GCT_GREP_HIT, GCT_GREP_OTHER, GCT_GREP_LANDMARK };

struct gct_grep_sink {
    /* The event is valid only during the call. Returning false ends the search. */
    bool (*take)(void *state, const struct gct_event *event, enum gct_grep_role role);
    bool wants_landmarks; /* they are given only in a search for addresses, and without `all` */
    void *state;
};

typedef struct gct_grep {
    const struct gct_search *search;
    uint64_t hits;
    uint64_t rows;            /* the events that the sink has had, not counting landmarks */
    bool has_more;            /* the search stopped before the end of the scope */
    bool found_a_type;        /* at least one of the search's types is in the trace */
    GPtrArray *unknown_types; /* those of the search's types that match no name in the trace */
    struct gct_completeness completeness;
    struct gct_searcher *searcher; /* private */
} gct_grep;

/* The search must outlive the result. */
gct_grep *gct_grep_collect(gct_driver *driver, const struct gct_search *search,
                           struct gct_grep_sink sink);
void gct_grep_free(gct_grep *grep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_grep, gct_grep_free)

/* These are the steps of gct_grep_collect, for a trace that comes in instalments. Add the passes
 * once for each instalment. Before that, match the types if the names have changed, and note a gap
 * if there is one, since it may hide a later landmark. */
gct_grep *gct_grep_new(const struct gct_context *context, const struct gct_search *search,
                       struct gct_grep_sink sink);
void gct_grep_match_types(gct_grep *grep);
void gct_grep_note_gap(gct_grep *grep);
void gct_grep_add_passes(gct_grep *grep, gct_driver *driver);

static inline bool gct_seeks_addresses_or_vtables(const struct gct_search *search)
{
    return search->addresses->len > 0 || search->vtables->len > 0;
}

#endif
