/* The stacks that a trace defines, as the user is to see them: inlined methods have frames of their
 * own, and plumbing is left out. Analyses reach them through names.h. */
#ifndef GCT_TRACE_CALL_STACKS_H
#define GCT_TRACE_CALL_STACKS_H

#include "trace/method_names.h"

struct gct_frame {
    uint64_t caller; /* the stack without this frame, or 0 if this is the outermost frame */
    const struct gct_location *location; /* NULL if the trace does not name the frame */
    const char *method;                  /* the location's name, or NULL */
};

struct gct_call_stacks {
    struct gct_definitions frames;
    struct gct_definitions inlinings;
    gct_method_names *methods;
};

/* `methods` must outlive the stacks. */
struct gct_call_stacks gct_call_stacks_new(gct_method_names *methods);
void gct_call_stacks_clear(struct gct_call_stacks *stacks);

/* Takes a `stack_frame` or an `inlined_in` event. If an id is defined twice, the first counts. */
void gct_call_stacks_add(struct gct_call_stacks *stacks, const struct gct_event *event);

/* These are described in names.h. */
bool gct_call_stacks_frame(const struct gct_call_stacks *stacks, uint64_t stack,
                           struct gct_frame *frame);
bool gct_call_stacks_leave_inlined(const struct gct_call_stacks *stacks, uint64_t *method);
const struct gct_location *gct_call_stacks_site(const struct gct_call_stacks *stacks,
                                                uint64_t stack);

#endif
