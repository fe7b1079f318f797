/* Works out what the collector did in each pause: whole collections, parts of a concurrent one that
 * the trace announces, or steps of marking and sweeping. */
#ifndef GCT_ANALYZE_PAUSES_WORK_H
#define GCT_ANALYZE_PAUSES_WORK_H

#include "analyze/pauses/pause.h"
#include "trace/driver.h"

struct gct_work_tracker {
    const struct gct_context *context;
    bool shows_generations; /* an event names a generation other than 0 */
    bool declares_design;   /* and then only the next member says whether there are any */
    bool declares_generations;
    bool next_is_concurrent; /* the next major collection is announced as a concurrent one */

    /* The latest collection that is not nested in an older one. */
    struct {
        bool has_begun;
        bool is_open;
        bool is_announced; /* by `concurrent_start` */
        bool has_finished_tracing;
        bool began_in_this_pause;
        int64_t generation;
    } outer;

    /* The latest pause. */
    bool is_step;
    unsigned work;       /* of enum gct_pause_work, apart from the outer collection's own */
    unsigned outer_work; /* the parts of the outer collection that the pause may hold */
    bool advances_outer; /* the pause has an event of the outer collection */
    int64_t generation;  /* the oldest one that the pause has begun to collect */
};

/* Adds the kinds of event that the tracker needs to the filter. */
struct gct_work_tracker gct_work_tracker_start(const struct gct_context *context,
                                               gct_filter *filter);

void gct_work_begin_pause(struct gct_work_tracker *tracker, const struct gct_event *event);
void gct_work_add(struct gct_work_tracker *tracker, const struct gct_event *event);

/* Sets the `work` and the `generation` of the pause that `last_event` ends. */
void gct_work_end_pause(const struct gct_work_tracker *tracker, const struct gct_event *last_event,
                        struct gct_pause *pause);

/* Call this after the last event. It renames the work of the pauses if the collector has no
 * generations. */
void gct_work_finish(const struct gct_work_tracker *tracker, GArray *pauses);

#endif
