/* The `pauses` analysis: when the collector stopped the program, for how long, and to do what.
 *
 * A pause lasts from a `world_stopping` event to the next `world_restarted`, or from `step_begin`
 * to `step_end` if the collector works on the program's own thread. A collection lasts from
 * `collection_begin` to `collection_end`. The two are independent: one pause may hold several
 * collections or none, and a concurrent collection stretches over several pauses. The time between
 * those pauses belongs to the program.
 *
 * A pause is in scope if it begins in scope, and it then counts in full. A pause whose end is not
 * in the trace has no duration, so it is left out of the list and of all statistics.
 *
 * This analysis has the shape that all of them have. gct_pauses_collect adds a consumer to the
 * driver, the consumer fills in a plain struct, and report/pauses.c turns that struct into tables
 * and sentences. cli/pauses.c connects the three steps. */
#ifndef GCT_ANALYZE_PAUSES_PAUSES_H
#define GCT_ANALYZE_PAUSES_PAUSES_H

#include "analyze/pauses/statistics.h"
#include "trace/completeness.h"
#include "trace/driver.h"

#define GCT_TIMED_GENERATIONS 3 /* any older generation counts as the last of these */

/* The collections of one generation. A collection's time is the time for which the program was
 * stopped on its behalf. So a concurrent collection's time includes neither its background work nor
 * the younger collections that run while it is open. */
struct gct_collection_times {
    uint64_t count;
    uint64_t total_ns;
    uint64_t max_ns;
};

typedef struct gct_pauses {
    /* False if the trace has no clock, or logs collections but not pauses. An empty list then does
     * not mean that the program was never paused. */
    bool are_known;
    GArray *list; /* of struct gct_pause, in trace order */
    struct gct_pause_statistics statistics;

    /* The recorder's time is that of its snapshots, and of the pauses that it asked for. */
    uint64_t recorder_ns;
    uint64_t recorder_pauses;
    /* The pauses as they would have been without that time: the recorder's own are left out, and
     * the others are copies that lack their snapshots. Judge the program by these. */
    GArray *program_list;
    struct gct_pause_statistics program;

    /* The time that the scope covers, widened so that every listed pause lies within it. It is
     * empty if the clock goes back. */
    struct gct_time_span period;
    bool clock_goes_back; /* a pause begins before the previous one, as when traces were joined */

    /* The pauses that are not listed. */
    uint64_t missing_ends; /* how many have no end, although the trace goes on */
    bool ends_in_pause;
    uint64_t unfinished_entry; /* the first entry of the pause in which the trace ends */

    /* These count what happened in scope, inside pauses or not. */
    uint64_t collections;
    uint64_t concurrent_collections;
    uint64_t recorder_waits; /* how often a thread had to wait for room to record an event */
    uint64_t recorder_wait_ns;

    /* Indexed by generation. Unlike the rest, this covers the whole trace whatever the scope is. */
    struct gct_collection_times collection_times[GCT_TIMED_GENERATIONS];

    struct gct_completeness completeness;
    const gct_names *names; /* those of the context, which define the stacks */
    GStringChunk *texts;    /* holds the names of the slowest threads */
} gct_pauses;

/* The result is filled in when the driver's next pass has ended. */
gct_pauses *gct_pauses_collect(gct_driver *driver);
void gct_pauses_free(gct_pauses *pauses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_pauses, gct_pauses_free)

/* The finder is the consumer behind gct_pauses_collect. A caller that follows a growing trace feeds
 * it directly. The result then gets only its `list`, `are_known` and the counts of collections. */
typedef struct gct_pause_finder gct_pause_finder;

/* Adds the kinds that the finder needs to `filter`. The caller frees `*pauses` after the end. */
gct_pause_finder *gct_pause_finder_new(const struct gct_context *context, gct_filter *filter,
                                       gct_pauses **pauses);
/* Call this whenever the trace may have gained kinds of event. It may add to the filter. */
void gct_pause_finder_update(gct_pause_finder *finder, gct_filter *filter);
void gct_pause_finder_add(gct_pause_finder *finder, const struct gct_event *event);
/* Returns the first entry of the pause that has not ended yet, or UINT64_MAX. */
uint64_t gct_open_pause_entry(const gct_pause_finder *finder);
/* Bounds the memory, by removing all but the last `count` pauses from the list. */
void gct_pause_finder_keep_latest(gct_pause_finder *finder, size_t count);
/* Gives copies of the listed pauses the `work` that they would have if the trace ended here. */
void gct_pause_finder_name_work(const gct_pause_finder *finder, GArray *copies);
/* Completes the list, and frees the finder. */
void gct_pause_finder_end(gct_pause_finder *finder);

/* Gives a cause and a site to the pause that begins at `entry`, if it is listed and has no cause.
 * The cause must not be one of the recorder's, because the statistics stay as they are. */
void gct_pauses_add_trigger(gct_pauses *pauses, uint64_t entry, enum gct_pause_cause cause,
                            const struct gct_location *site);

/* Returns the details of a pause in `list`, for a later analysis to add to. The pause's copy in
 * `program_list` shares them. */
struct gct_pause_details *gct_details_to_add_to(gct_pauses *pauses, struct gct_pause *pause);

/* Whether any pause has a cause or a site. */
bool gct_has_causes(const gct_pauses *pauses);

/* Returns a new list of the program's pauses, on a clock that stands still in the recorder's time.
 * It stores their period on that clock in `*period`. */
GArray *gct_cut_out_recorder_time(const gct_pauses *pauses, struct gct_time_span *period);

/* Finds the share of the period in which the program was paused. Returns false if unknown. */
bool gct_paused_share(const gct_pauses *pauses, double *share);

/* The same, with the recorder's time taken out of both the pauses and the period. */
bool gct_program_paused_share(const gct_pauses *pauses, double *share);

#endif
