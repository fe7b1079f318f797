/* Walks the stacks of a trace; see call_stacks.h. */
#include "trace/call_stacks.h"

/* One recorded frame stands for several frames if its method was inlined into others. The trace has
 * no ids for those further frames, so we make them up: the top bits of a stack's id count the steps
 * from the recorded method towards the one that it was inlined into. This applies only to traces
 * that have `inlined_in` events. */
#define INLINING_SHIFT 56
#define ONE_INLINING (1ULL << INLINING_SHIFT)

/* These bound the time that one look-up takes, whatever the trace holds. */
#define MAX_HIDDEN_FRAMES 64U
#define MAX_SITE_FRAMES 512U

struct frame_definition {
    struct gct_definition stack;
    uint64_t caller;
    uint64_t method;
};

struct inlining {
    struct gct_definition method;
    uint64_t caller;
};

struct gct_call_stacks gct_call_stacks_new(gct_method_names *methods)
{
    return (struct gct_call_stacks){gct_definitions_new(sizeof(struct frame_definition)),
                                    gct_definitions_new(sizeof(struct inlining)), methods};
}

void gct_call_stacks_clear(struct gct_call_stacks *stacks)
{
    gct_definitions_clear(&stacks->inlinings);
    gct_definitions_clear(&stacks->frames);
}

void gct_call_stacks_add(struct gct_call_stacks *stacks, const struct gct_event *event)
{
    const struct gct_inlined_in_fields *inlined = &event->as.inlined_in;
    const struct gct_stack_frame_fields *frame = &event->as.stack_frame;
    if (event->kind == GCT_EV_inlined_in)
        gct_define(&stacks->inlinings,
                   &(struct inlining){{inlined->method, event->entry}, inlined->caller});
    else if (frame->stack != 0)
        gct_define(
            &stacks->frames,
            &(struct frame_definition){{frame->stack, event->entry}, frame->caller, frame->method});
}

static bool has_inlinings(const struct gct_call_stacks *stacks)
{
    return stacks->inlinings.items->len > 0;
}

static const struct inlining *find_inlining(const struct gct_call_stacks *stacks, uint64_t method)
{
    return has_inlinings(stacks) ? gct_first_definition(&stacks->inlinings, method) : NULL;
}

static const struct frame_definition *find_frame(const struct gct_call_stacks *stacks,
                                                 uint64_t stack)
{
    return gct_first_definition(&stacks->frames, stack);
}

bool gct_call_stacks_leave_inlined(const struct gct_call_stacks *stacks, uint64_t *method)
{
    const struct inlining *inlining = find_inlining(stacks, *method);
    if (inlining)
        *method = inlining->caller;
    return inlining != NULL;
}

/* Finds the innermost frame, even if it is plumbing. */
static bool read_frame(const struct gct_call_stacks *stacks, uint64_t stack,
                       struct gct_frame *frame)
{
    uint64_t steps = has_inlinings(stacks) ? stack >> INLINING_SHIFT : 0;
    const struct frame_definition *found = find_frame(stacks, stack - steps * ONE_INLINING);
    if (!found)
        return false;
    uint64_t method = found->method;
    const struct inlining *inlining = find_inlining(stacks, method);
    for (uint64_t step = 0; inlining && step < steps; step++) {
        method = inlining->caller;
        inlining = find_inlining(stacks, method);
    }
    frame->location = gct_method_location(stacks->methods, method, found->stack.entry);
    frame->method = frame->location ? frame->location->name : NULL;
    if (stack + ONE_INLINING > stack && inlining) {
        frame->caller = stack + ONE_INLINING;
        return true;
    }
    /* A caller must have been defined before its callee, which makes cycles impossible. */
    const struct frame_definition *caller = find_frame(stacks, found->caller);
    frame->caller = caller && caller->stack.entry < found->stack.entry ? found->caller : 0;
    if (has_inlinings(stacks) && frame->caller >= ONE_INLINING)
        frame->caller = 0;
    return true;
}

static bool is_hidden(const struct gct_location **callee, const struct gct_frame *frame)
{
    return frame->location && gct_hides_caller(callee, frame->location);
}

bool gct_call_stacks_frame(const struct gct_call_stacks *stacks, uint64_t stack,
                           struct gct_frame *frame)
{
    if (!read_frame(stacks, stack, frame))
        return false;
    const struct gct_location *callee = NULL;
    /* A stack that is all plumbing keeps its outermost frame. */
    for (unsigned i = 0; i < MAX_HIDDEN_FRAMES && is_hidden(&callee, frame); i++)
        if (!read_frame(stacks, frame->caller, frame))
            break;
    callee = frame->location;
    struct gct_frame next;
    for (unsigned i = 0; i < MAX_HIDDEN_FRAMES && read_frame(stacks, frame->caller, &next) &&
                         is_hidden(&callee, &next);
         i++)
        frame->caller = next.location->ends_stack ? 0 : next.caller;
    return true;
}

const struct gct_location *gct_call_stacks_site(const struct gct_call_stacks *stacks,
                                                uint64_t stack)
{
    const struct gct_location *site = NULL;
    int best = -1;
    size_t depth = 0;
    for (struct gct_frame frame = {.caller = stack}; best < GCT_SITE_OWN &&
                                                     depth++ < MAX_SITE_FRAMES &&
                                                     read_frame(stacks, frame.caller, &frame);) {
        enum gct_role role = frame.location ? frame.location->role : GCT_ROLE_PROGRAM;
        int rank = role == GCT_ROLE_PLUMBING ? -1 : (int)gct_rank_of_role(role);
        if (best >= 0 && frame.location && frame.location->ends_stack)
            break;
        site = rank > best || best < 0 ? frame.location : site;
        best = MAX(best, rank);
    }
    return site;
}
