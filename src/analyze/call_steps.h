/* The beginning and end of each call in scope, one at a time. They pair up on every thread, with
 * times that never go back, and add up to the figures of `calls`. */
#ifndef GCT_ANALYZE_CALL_STEPS_H
#define GCT_ANALYZE_CALL_STEPS_H

#include "analyze/profile/methods.h"
#include "analyze/scan.h"

struct gct_call_step {
    uint64_t thread;
    uint64_t time_ns;
    struct gct_method *method; /* NULL where the thread's innermost call ends */
    bool began_earlier;        /* before the scope, so it is not among the calls counted */
};

typedef void gct_take_call_step(void *state, const struct gct_call_step *step);

void gct_follow_call_steps(const struct gct_subject *subject, struct gct_methods *methods,
                           gct_take_call_step *take, void *state);

#endif
