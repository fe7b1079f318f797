/* Says which followed samples are held, at any moment of a trace that is still growing. Its memory
 * depends on the samples that are held, and not on the length of the trace.
 *
 * evidence.h decides which checks count by looking ahead, which a stream cannot do. So the stream
 * holds back a check that may prove not to count, and the events after it, until that is known. At
 * the end of the trace the proven samples are therefore those that `survivors` calls live. */
#ifndef GCT_ANALYZE_SURVIVORS_STREAM_H
#define GCT_ANALYZE_SURVIVORS_STREAM_H

#include "analyze/survivors/from_samples.h"

typedef struct gct_sample_stream gct_sample_stream;

/* The observer is told of the events that take effect before the teardown, in their order. */
struct gct_sample_observer {
    void (*on_allocation)(void *state, uint64_t time_ns);
    void (*before_check)(void *state, const struct gct_event *check);
    void (*after_check)(void *state, const struct gct_event *check);
    void *state;
};

/* `pauses` must list the latest pauses of the same trace, and outlive the stream. This adds the
 * kinds that the stream needs to `filter`. */
gct_sample_stream *gct_sample_stream_new(const struct gct_context *context,
                                         const gct_pauses *pauses,
                                         struct gct_sample_observer observer, gct_filter *filter);
void gct_sample_stream_free(gct_sample_stream *stream);

void gct_sample_stream_add(gct_sample_stream *stream, const struct gct_event *event);

/* Lets the events take effect that need wait no longer. The pauses that began before `entry` have
 * their causes by now. */
void gct_sample_stream_release(gct_sample_stream *stream, uint64_t entry);

/* A size limit has removed the next events. */
void gct_sample_stream_note_gap(gct_sample_stream *stream);

/* Call these in turn after the last event, once the pauses are complete. The first lets all events
 * before the teardown take effect, and the second the recorder's last check, if it counts. */
void gct_sample_stream_end_work(gct_sample_stream *stream);
void gct_sample_stream_end(gct_sample_stream *stream);

gct_sample_tracker *gct_stream_tracker(const gct_sample_stream *stream);

/* Only the members that describe the trace are filled in, such as `knows_live`, and no sums. */
const gct_survivors *gct_stream_survivors(const gct_sample_stream *stream);

#endif
