/* Judges whether the survivors among some samples pile up.
 *
 * If hardly any of the samples die, their births are the growth, and the question is whether that
 * keeps up its pace. If many die, there is turnover, and the youngest survivors are just the
 * working set. A leak then shows in one of three ways:
 *   - Every period has left survivors, and the old ones do not die.
 *   - The live bytes rise from one full check to the next, as those of a backlog do.
 *   - Each object is larger than the one before, because they are the copies of one buffer. */
#ifndef GCT_ANALYZE_LIFETIMES_SURVIVAL_H
#define GCT_ANALYZE_LIFETIMES_SURVIVAL_H

#include "analyze/lifetimes/lifetimes.h"
#include "analyze/lifetimes/trend.h"

/* Growth that is estimated from samples is not reported below this size. */
#define GCT_MIN_SAMPLED_GROWTH (64 << 10)

struct gct_survival {
    enum gct_trend trend;
    bool is_unproven; /* no full check shows that the survivors are more than garbage */
    bool has_turnover;
    bool rests_on_ages; /* as opposed to the live bytes or the sizes of a buffer */
    bool is_buffer;
    struct gct_sample_check check; /* the one whose survivors were judged */
    struct gct_estimate live;      /* at that check */
    double growth;                 /* the bytes of those survivors that have piled up */
    uint64_t working_set_from;     /* survivors that were born from here on prove nothing */
    double mean_birth;             /* the mean position of the others */
    double sample_count;           /* their effective sample size, given their weights */
    /* These leave out the first third of the run, which may be a warm-up, and the working set. */
    double recent_bytes;
    double latest_bytes; /* of the last third only */
    unsigned recent_samples;
};

/* `origins` holds indexes into the origins of `lifetimes`. */
struct gct_survival gct_survival_of(const gct_lifetimes *lifetimes, const uint32_t *origins,
                                    size_t count);

/* Whether this sample is one of those that have piled up. */
static inline bool gct_has_piled_up(const struct gct_survival *survival,
                                    const struct gct_followed_sample *sample)
{
    return gct_is_alive_at(sample, &survival->check) && sample->born < survival->working_set_from;
}

#endif
