/* Reads the events in which a collector explains a pause; see <gctrail/pause.h>.
 *
 * Such an event describes the latest pause that its thread has begun. If the beginning of that
 * pause may be missing from the trace, the event is dropped, because it would otherwise be taken to
 * describe an earlier pause. */
#ifndef GCT_ANALYZE_PAUSES_EXPLANATIONS_H
#define GCT_ANALYZE_PAUSES_EXPLANATIONS_H

#include "analyze/pauses/pause_index.h"
#include "trace/context.h"

/* A sweep ends before the next one begins, so a `swept_size` is about a recent collection. */
#define GCT_RECENT_COLLECTIONS 4

struct gct_ended_collection {
    int64_t index;
    int64_t generation;
    uint64_t pause; /* the first entry of the pause in which it ended */
    bool is_known;
};

struct gct_explainer {
    const struct gct_context *context;
    struct gct_pause_index *pauses;
    GStringChunk *texts;
    GHashTable *threads; /* the latest pause of each thread */
    struct gct_ended_collection recent[2][GCT_RECENT_COLLECTIONS]; /* generation 0, and the rest */

    /* The stop of the world that is waiting for threads, if any. */
    bool is_waiting;
    uint64_t stopping_thread;
    uint64_t stopping_ns;
    uint64_t last_to_stop; /* the latest thread that has logged its own `thread_suspend`, or 0 */
    uint64_t last_to_stop_ns;
};

/* Adds the kinds of event that the explainer needs to the filter. The names of threads are kept in
 * `texts`. */
struct gct_explainer gct_explainer_start(const struct gct_context *context,
                                         struct gct_pause_index *pauses, GStringChunk *texts,
                                         gct_filter *filter);
void gct_explainer_clear(struct gct_explainer *explainer);

/* Forgets the threads whose latest pause began before this entry. */
void gct_explainer_forget_before(struct gct_explainer *explainer, uint64_t entry);

/* Takes each event of the whole trace, after `pauses` has been brought up to date with it. */
void gct_explainer_add(struct gct_explainer *explainer, const struct gct_event *event);

#endif
