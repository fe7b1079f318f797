/* Rebuilds the followed samples from a trace, and fails the test if their events break a rule. */
#ifndef GCT_TESTS_RECORDER_FOLLOWED_H
#define GCT_TESTS_RECORDER_FOLLOWED_H

#include "recorder/host.h"

#include <gctrail/follow.h>

#define WEIGHT ((uint64_t)GCT_SAMPLE_BYTES)

typedef __typeof__(((struct gct_event *)NULL)->as.followed_sample) followed_sample;
typedef __typeof__(((struct gct_event *)NULL)->as.sample_check) sample_check;

struct followed {
    GArray *checks;   /* of sample_check, in order */
    GArray *samples;  /* of followed_sample, each in its last state */
    bool is_restated; /* whether it rests on a restatement, since the start has been removed */
    size_t restated_checks;
    size_t restated_samples;
};

struct followed read_followed(const char *path);
void free_followed(struct followed *followed);

#define CHECK_AT(followed, i) g_array_index((followed).checks, sample_check, i)
#define SAMPLE_AT(followed, i) g_array_index((followed).samples, followed_sample, i)

/* Asserts that the samples of this type which were alive at the full check add up to `bytes`,
 * within five standard errors. If no sample weighs more than WEIGHT, the sum must be exact. */
void assert_live_bytes(const struct followed *followed, sample_check check, uint64_t vtable,
                       uint64_t bytes);

#endif
