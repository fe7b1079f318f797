/* A trace as a viewer draws it: tracks, and on them spans, marks and the values of counters. They
 * are handed out one at a time. Each track's are in order of time, and its spans nest. */
#ifndef GCT_ANALYZE_TIMELINE_TIMELINE_H
#define GCT_ANALYZE_TIMELINE_TIMELINE_H

#include "analyze/profile/counters.h"
#include "analyze/scan.h"

enum gct_track_kind { GCT_TRACK_OF_SPANS, GCT_TRACK_OF_THREAD, GCT_TRACK_OF_COUNTER };

struct gct_track {
    uint64_t id; /* from 1 */
    enum gct_track_kind kind;
    const char *name;           /* NULL for a thread without one */
    uint64_t thread;            /* of a thread's track */
    enum gct_counter_unit unit; /* of a counter's; GCT_UNIT_TIME is nanoseconds */
};

enum gct_moment_kind { GCT_SPAN_BEGINS, GCT_SPAN_ENDS, GCT_MARK, GCT_READING };

#define GCT_MAX_MOMENT_FACTS 16U

struct gct_moment {
    enum gct_moment_kind kind;
    uint64_t track;
    uint64_t time_ns;
    const char *category; /* this and the name are NULL for an end or a reading */
    const char *name;
    const struct gct_fact *facts;
    size_t fact_count;
    struct gct_cell value; /* of a reading: a number */
};

/* Nothing that it is given lasts beyond the call. A track comes before its moments. */
struct gct_timeline_sink {
    void (*add_track)(void *state, const struct gct_track *track);
    void (*add_moment)(void *state, const struct gct_moment *moment);
    void *state;
};

/* The trace must have a clock. Only notices are added to `result`. */
void gct_analyze_timeline(const struct gct_subject *subject, const struct gct_timeline_sink *sink,
                          struct gct_result *result);

#endif
