/* Each thread's open calls, rebuilt from its enters and leaves; and from those, each method's calls
 * and time. */
#ifndef GCT_ANALYZE_PROFILE_CALL_STACKS_H
#define GCT_ANALYZE_PROFILE_CALL_STACKS_H

#include "analyze/profile/stacks.h"
#include "format/call_run.h"

struct gct_call_stacks {
    struct gct_methods *methods;
    struct gct_stack_tree *stacks; /* NULL unless calls are also counted by their caller's stack */
    bool times_stacks;             /* those are timed as well, which is several times slower */
    GHashTable *threads;
    struct gct_method no_method;
    struct gct_caller *current;
    uint64_t unmatched;  /* leaves that ended no call, and calls that no leave ended */
    uint64_t unfinished; /* calls that were still open at the end */
};

void gct_call_stacks_init(struct gct_call_stacks *calls, struct gct_methods *methods,
                          struct gct_stack_tree *stacks);
void gct_call_stacks_clear(struct gct_call_stacks *calls);

static inline bool gct_is_call_event(const struct gct_event *event)
{
    return event->kind >= GCT_EV_method_enter && event->kind <= GCT_EV_method_unwind;
}

/* Takes events for as long as they are calls. Returns the first that is not, or `end`. */
const struct gct_event *gct_call_stacks_take(struct gct_call_stacks *calls,
                                             const struct gct_event *event,
                                             const struct gct_event *end);

/* For an event of the kind GCT_CALL_RUN. */
void gct_call_stacks_take_run(struct gct_call_stacks *calls, const struct gct_event *event);

/* Forgets every figure so far. The open calls go on, with their time counted from here. */
void gct_call_stacks_start_counting(struct gct_call_stacks *calls, uint64_t time_ns);

void gct_call_stacks_end_thread(struct gct_call_stacks *calls, uint64_t thread, uint64_t time_ns);
/* The figures hold only after this. */
void gct_call_stacks_end_all(struct gct_call_stacks *calls, uint64_t time_ns);

size_t gct_call_stacks_depth(const struct gct_call_stacks *calls, uint64_t thread);

/* Of the thread's open calls; NULL if it has none. */
const char *gct_call_stacks_site(const struct gct_call_stacks *calls, uint64_t thread);
struct gct_stack *gct_call_stacks_stack(const struct gct_call_stacks *calls, uint64_t thread);

#endif
