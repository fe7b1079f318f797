/* How complete a trace is, and so how far a result that comes from it can be trusted. Every result
 * of an analysis carries one of these. */
#ifndef GCT_TRACE_COMPLETENESS_H
#define GCT_TRACE_COMPLETENESS_H

#include "read/ending.h"
#include "trace/context.h"

struct gct_completeness {
    /* These members describe the whole trace. */
    enum gct_ending ending;
    uint64_t lost;               /* the number of events that the recorder dropped */
    unsigned lost_families;      /* the set of families that those events belong to */
    uint64_t first_kept_entry;   /* a size limit has removed the earlier events, but for names */
    bool is_damaged;             /* this file is damaged, or the one that it was converted from */
    bool is_cut;                 /* the file ends before the trace does */
    bool damage_may_hide_events; /* false if the only damage is extra bytes after the end */

    /* These members describe the scope. */
    bool start_is_kept;   /* no size limit or log rotation has removed the start of the scope */
    bool end_is_recorded; /* the recording ran until the end of the scope, or of the process */
    unsigned families_lost_in_scope;
};

/* Damage is found by reading, so call this after the last pass of an analysis. */
struct gct_completeness gct_completeness_of(const struct gct_context *context);

/* Whether the trace has every event of the set of `families` that the process logged in scope. */
bool gct_is_complete(const struct gct_completeness *completeness, unsigned families);

/* Whether the user's options leave no event. This reads up to the first event in scope, which can
 * be most of a file that has no index. So a command asks once, and no analysis does. */
bool gct_scope_is_empty(const struct gct_context *context);

#endif
