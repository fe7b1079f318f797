/* Reads the events in which a collector explains a pause; see <gctrail/pause.h>.
 *
 * Such an event describes the latest pause that its thread has begun. If the beginning of that
 * pause may be missing from the trace, the event is dropped, because it would otherwise be taken to
 * describe an earlier pause. */
#ifndef GCT_ANALYZE_PAUSES_EXPLANATIONS_H
#define GCT_ANALYZE_PAUSES_EXPLANATIONS_H

#include "analyze/pauses/pause.h"
#include "trace/context.h"

struct gct_explainer {
    const struct gct_context *context;
    GStringChunk *texts;
    GHashTable *threads; /* the latest pause of each thread */
};

/* Adds the kinds of event that the explainer needs to the filter. The names of threads are kept in
 * `texts`. */
struct gct_explainer gct_explainer_start(const struct gct_context *context, GStringChunk *texts,
                                         gct_filter *filter);
void gct_explainer_clear(struct gct_explainer *explainer);

/* Takes each event in turn. `latest_pause` is the first entry of the latest pause that has begun,
 * with this event or before it. If the event explains a pause, this returns true and sets
 * `explained_pause` to the first entry of that pause. */
bool gct_explainer_add(struct gct_explainer *explainer, const struct gct_event *event,
                       uint64_t latest_pause, uint64_t *explained_pause);

/* Adds what the event says to the pause that it explains. */
void gct_explain_pause(const struct gct_explainer *explainer, const struct gct_event *event,
                       struct gct_pause *pause);

#endif
