/* The stacks that a trace defines, as the user is to see them: inlined methods have frames of their
 * own, and plumbing is left out. Analyses reach them through names.h. */
#ifndef GCT_TRACE_CALL_STACKS_H
#define GCT_TRACE_CALL_STACKS_H

#include "trace/definitions.h"

#include <gctrail/read.h>

struct gct_frame {
    uint64_t caller; /* the stack without this frame, or 0 if this is the outermost frame */
    const struct gct_location *location; /* NULL if the trace does not name the frame */
    const char *method;                  /* the location's name, or NULL */
};

struct gct_call_stacks {
    GArray *frames;
    GArray *inlinings;
    const GArray *methods; /* of struct gct_definition */
};

struct gct_call_stacks gct_call_stacks_new(void);
void gct_call_stacks_clear(struct gct_call_stacks *stacks);

/* Takes a `stack_frame` or an `inlined_in` event. */
void gct_call_stacks_add(struct gct_call_stacks *stacks, const struct gct_event *event);
/* Call this before any look-up. `methods` must outlive the stacks. */
void gct_call_stacks_finish(struct gct_call_stacks *stacks, const GArray *methods);

/* These are described in names.h. */
bool gct_call_stacks_frame(const struct gct_call_stacks *stacks, uint64_t stack,
                           struct gct_frame *frame);
bool gct_call_stacks_leave_inlined(const struct gct_call_stacks *stacks, uint64_t *method);
const struct gct_location *gct_call_stacks_site(const struct gct_call_stacks *stacks,
                                                uint64_t stack);

#endif
