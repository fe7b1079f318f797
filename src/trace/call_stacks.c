/* Walks the stacks of a trace; see call_stacks.h. */
#include "trace/call_stacks.h"

#include "base/sorted.h"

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
    uint64_t stack; /* first, as gct_compare_keys requires */
    uint64_t entry;
    uint64_t caller;
    uint64_t method;
};

struct inlining {
    uint64_t method; /* first, as gct_compare_keys requires */
    uint64_t caller;
    const struct inlining *next; /* that of `caller`, or NULL */
};

struct gct_call_stacks gct_call_stacks_new(void)
{
    return (struct gct_call_stacks){
        .frames = g_array_new(FALSE, FALSE, sizeof(struct frame_definition)),
        .inlinings = g_array_new(FALSE, FALSE, sizeof(struct inlining)),
    };
}

void gct_call_stacks_clear(struct gct_call_stacks *stacks)
{
    g_array_unref(stacks->inlinings);
    g_array_unref(stacks->frames);
}

void gct_call_stacks_add(struct gct_call_stacks *stacks, const struct gct_event *event)
{
    if (event->kind == GCT_EV_inlined_in) {
        struct inlining inlining = {event->as.inlined_in.method, event->as.inlined_in.caller, NULL};
        g_array_append_val(stacks->inlinings, inlining);
        return;
    }
    const struct gct_stack_frame_fields *frame = &event->as.stack_frame;
    struct frame_definition definition = {frame->stack, event->entry, frame->caller, frame->method};
    g_array_append_val(stacks->frames, definition);
}

static const struct inlining *find_inlining(const struct gct_call_stacks *stacks, uint64_t method)
{
    guint index = 0;
    return g_array_binary_search(stacks->inlinings, &method, gct_compare_keys, &index)
               ? &g_array_index(stacks->inlinings, struct inlining, index)
               : NULL;
}

void gct_call_stacks_finish(struct gct_call_stacks *stacks, const GArray *methods)
{
    g_array_sort(stacks->frames, gct_compare_keys);
    g_array_sort(stacks->inlinings, gct_compare_keys);
    for (guint i = 0; i < stacks->inlinings->len; i++) {
        struct inlining *inlining = &g_array_index(stacks->inlinings, struct inlining, i);
        inlining->next = find_inlining(stacks, inlining->caller);
    }
    stacks->methods = methods;
}

static const struct frame_definition *find_frame(const struct gct_call_stacks *stacks,
                                                 uint64_t stack)
{
    guint index = 0;
    if (stack == 0 || !g_array_binary_search(stacks->frames, &stack, gct_compare_keys, &index))
        return NULL;
    return &g_array_index(stacks->frames, struct frame_definition, index);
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
    uint64_t steps = stacks->inlinings->len > 0 ? stack >> INLINING_SHIFT : 0;
    const struct frame_definition *found = find_frame(stacks, stack - steps * ONE_INLINING);
    if (!found)
        return false;
    uint64_t method = found->method;
    const struct inlining *inlining = find_inlining(stacks, method);
    for (uint64_t step = 0; inlining && step < steps; step++, inlining = inlining->next)
        method = inlining->caller;
    const struct gct_definition *named = gct_find_definition(stacks->methods, method, found->entry);
    frame->location = named ? named->location : NULL;
    frame->method = frame->location ? frame->location->name : NULL;
    if (stack + ONE_INLINING > stack && inlining) {
        frame->caller = stack + ONE_INLINING;
        return true;
    }
    /* A caller must have been defined before its callee, which makes cycles impossible. */
    const struct frame_definition *caller = find_frame(stacks, found->caller);
    frame->caller = caller && caller->entry < found->entry ? found->caller : 0;
    if (stacks->inlinings->len > 0 && frame->caller >= ONE_INLINING)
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
