/* Turns a CPU sample into the stack that the user sees, and decides whose work it shows. That is
 * the sample's role: the program, the collector, the JIT compiler or the recorder.
 *
 * The role comes from the first of these that says anything:
 *
 *   1. The recorder's own code was running, or it said that the thread was working for it.
 *   2. The thread was a worker of the collector, or was inside a pause that it had begun.
 *   3. The thread had stated a role.
 *   4. The role of the running code. The C library counts as its caller, and native code that a
 *      method of the collector or of the recorder has called counts as that method.
 *
 * Work that is not the program's gets a frame such as [collector], which takes the place of the
 * code that has no debug information. So that frame's total is the number of the role's samples. */
#ifndef GCT_ANALYZE_PROFILE_SAMPLE_FRAMES_H
#define GCT_ANALYZE_PROFILE_SAMPLE_FRAMES_H

#include "analyze/profile/code_map.h"
#include "analyze/profile/stack_tree.h"

typedef struct gct_sample_resolver gct_sample_resolver;

/* The stacks go into `tree`. If `is_raw`, they keep every frame and get no new ones, and every
 * sample is the program's. This adds the kinds that gct_sample_resolver_note takes to `filter`. */
gct_sample_resolver *gct_sample_resolver_new(const struct gct_context *context,
                                             gct_stack_tree *tree, bool is_raw, gct_filter *filter);
void gct_sample_resolver_free(gct_sample_resolver *resolver);

/* The resolver must get those events of the whole trace, and be finished, before any sample. */
void gct_sample_resolver_note(gct_sample_resolver *resolver, const struct gct_event *event);
void gct_sample_resolver_finish(gct_sample_resolver *resolver);

struct gct_resolved_sample {
    struct gct_stack *stack; /* never empty */
    enum gct_role role;
    enum gct_code_kind kind; /* of the code that was running */
};

/* Samples must come in the order of the trace. */
struct gct_resolved_sample gct_resolve_sample(gct_sample_resolver *resolver,
                                              const struct gct_event *sample);

/* Returns the name of the frame that stands for a role other than the program. */
const char *gct_role_frame(const struct gct_traits *traits, enum gct_role role);

#endif
