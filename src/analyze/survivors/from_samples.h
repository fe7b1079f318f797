/* Finds the lives of the followed samples.
 *
 * A `sample_birth` joins a followed sample to the `alloc_sample` that its thread logged just
 * before, which gives it a time and a thread. The life then has the weight of that `alloc_sample`,
 * so that the allocated bytes are those of `allocs` and every other figure is a part of them.
 * Objects that an adapter follows for other reasons are left out. */
#ifndef GCT_ANALYZE_SURVIVORS_FROM_SAMPLES_H
#define GCT_ANALYZE_SURVIVORS_FROM_SAMPLES_H

#include "analyze/survivors/tally.h"

static inline bool gct_joins_samples_to_births(const struct gct_context *context)
{
    return gct_trace_has(context, GCT_EV_sample_birth) &&
           gct_trace_has(context, GCT_EV_alloc_sample);
}

enum gct_part_of_samples {
    GCT_SAMPLES_GIVE_ALL,
    GCT_SAMPLES_GIVE_FATES, /* the alloc events give the allocated bytes */
    /* Another source gives all but what is live, the ages, and the survivors of full collections.
     */
    GCT_SAMPLES_GIVE_ENDS
};

struct gct_consumer gct_sample_lives_consumer(gct_survivors *result,
                                              const struct gct_survival_evidence *evidence,
                                              enum gct_part_of_samples part);

/* The tracker is the state of that consumer. stream.c feeds one directly, to learn which samples
 * are held while the trace grows. Such a tracker adds up no lives. */
typedef struct gct_sample_tracker gct_sample_tracker;

/* A sample that has outlasted a check, and has not been found dead. */
struct gct_held_sample {
    const struct gct_object_birth *birth;
    void **note;   /* for the caller, who finds it as it was left; at first it is NULL */
    uint64_t born; /* on the allocation clock */
    struct gct_amount amount;
    bool is_proven;  /* by the latest full check */
    uint64_t vtable; /* as the checks have found it, or 0 */
};

typedef void gct_take_held_sample(void *state, const struct gct_held_sample *sample);

/* Adds the kinds that the tracker needs to `filter`. */
gct_sample_tracker *gct_sample_tracker_new(gct_survivors *result, gct_filter *filter);
/* Call this whenever the trace may have gained kinds of event. */
void gct_sample_tracker_update(gct_sample_tracker *tracker);
void gct_sample_tracker_add(gct_sample_tracker *tracker, const struct gct_event *event);
/* A size limit has removed the next events, so the samples are unknown until a `sample_table`. */
void gct_sample_tracker_note_gap(gct_sample_tracker *tracker);
bool gct_sample_tracker_awaits_table(const gct_sample_tracker *tracker);
/* When this count changes, the held samples cannot be compared with those from before. */
uint64_t gct_sample_tracker_restarts(const gct_sample_tracker *tracker);
void gct_for_each_held_sample(const gct_sample_tracker *tracker, gct_take_held_sample *take,
                              void *state);
/* Ends all lives, and frees the tracker. */
void gct_sample_tracker_end(gct_sample_tracker *tracker);

#endif
