/* A method's own time is what passes while it is innermost. Its total is the sum of the ends of its
 * outermost calls less the sum of their beginnings. So a frame need hold no time. */
#include "analyze/profile/call_stacks.h"

#include <string.h>

/* The most events that are taken without a look at the room for their frames. */
#define RUN_EVENTS 256U

struct frame {
    uint64_t id;
    struct gct_method *method;
    struct gct_stack *call;   /* its caller's kept frames, and itself */
    struct gct_stack **guess; /* at its next callee: the one that came next the last time */
};

struct gct_caller {
    uint64_t thread;
    uint64_t last_ns;
    struct frame *frames; /* the first stands for no call, so that every call has a caller */
    struct frame *top;
    size_t capacity;
    uint32_t *open_calls; /* by method */
    size_t method_count;
};

static void free_caller(void *data)
{
    struct gct_caller *caller = data;
    g_free(caller->frames);
    g_free(caller->open_calls);
    g_free(caller);
}

void gct_call_stacks_init(struct gct_call_stacks *calls, struct gct_methods *methods,
                          struct gct_stack_tree *stacks)
{
    *calls = (struct gct_call_stacks){
        .methods = methods,
        .stacks = stacks,
        .threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_caller)};
}

void gct_call_stacks_clear(struct gct_call_stacks *calls)
{
    g_hash_table_unref(calls->threads);
}

static struct gct_caller *find_caller(const struct gct_call_stacks *calls, uint64_t thread)
{
    return calls->current && calls->current->thread == thread
               ? calls->current
               : g_hash_table_lookup(calls->threads, &thread);
}

static struct gct_caller *switch_to(struct gct_call_stacks *calls, uint64_t thread)
{
    struct gct_caller *caller = find_caller(calls, thread);
    if (!caller) {
        struct frame *bottom = g_new(struct frame, 1);
        *bottom = (struct frame){.method = &calls->no_method};
        if (calls->stacks) {
            bottom->call = &calls->stacks->empty;
            bottom->guess = &bottom->call->first_callee;
        }
        caller =
            g_memdup2(&(struct gct_caller){thread, 0, bottom, bottom, 1, NULL, 0}, sizeof *caller);
        g_hash_table_insert(calls->threads, &caller->thread, caller);
    }
    calls->current = caller;
    return caller;
}

static void make_room(const struct gct_call_stacks *calls, struct gct_caller *caller)
{
    size_t depth = (size_t)(caller->top - caller->frames);
    if (depth + RUN_EVENTS >= caller->capacity) {
        caller->capacity = 2 * (depth + RUN_EVENTS);
        caller->frames = g_renew(struct frame, caller->frames, caller->capacity);
        caller->top = caller->frames + depth;
    }
    size_t count = calls->methods->all->len;
    if (caller->method_count < count) {
        count += count / 2;
        caller->open_calls = g_renew(uint32_t, caller->open_calls, count);
        memset(caller->open_calls + caller->method_count, 0,
               (count - caller->method_count) * sizeof(uint32_t));
        caller->method_count = count;
    }
}

/* Charges the time up to now, and returns it. A clock that has stepped back makes none negative. */
static inline uint64_t pass_time(struct gct_caller *caller, uint64_t time_ns)
{
    time_ns = MAX(time_ns, caller->last_ns);
    caller->top->method->self_ns += time_ns - caller->last_ns;
    caller->last_ns = time_ns;
    return time_ns;
}

/* Like the next, it returns what it adds to the method's total. */
static inline uint64_t enter(struct gct_caller *caller, uint64_t id, struct gct_method *method,
                             uint64_t time_ns)
{
    time_ns = pass_time(caller, time_ns);
    uint64_t change_ns = caller->open_calls[method->index]++ == 0 ? -time_ns : 0;
    caller->top++;
    caller->top->id = id;
    caller->top->method = method;
    method->calls++;
    method->total_ns += change_ns;
    return change_ns;
}

static inline uint64_t leave(struct gct_caller *caller, uint64_t time_ns)
{
    time_ns = pass_time(caller, time_ns);
    struct gct_method *method = caller->top--->method;
    uint64_t change_ns = --caller->open_calls[method->index] == 0 ? time_ns : 0;
    method->total_ns += change_ns;
    return change_ns;
}

/* For the call that has just been entered. */
static inline void count_by_stack(struct gct_stack_tree *stacks, struct frame *frame)
{
    struct frame *outer = frame - 1;
    struct gct_stack *call = *outer->guess;
    if (G_UNLIKELY(!call || call->method != frame->method))
        call = *outer->guess =
            gct_push_frame(stacks, gct_kept_frames(stacks, outer->call), frame->method);
    call->calls++;
    outer->guess = &call->next_callee;
    frame->call = call;
    frame->guess = &call->first_callee;
}

/* Stops at anything unusual. */
static inline __attribute__((always_inline)) const struct gct_event *
take_run(struct gct_methods *methods, struct gct_stack_tree *stacks, struct gct_caller *original,
         const struct gct_event *event, const struct gct_event *end)
{
    struct gct_caller caller = *original; /* a copy can live in registers */
    for (; event < end && event->thread == caller.thread; event++) {
        uint64_t id = event->as.method_enter.method;
        if (event->kind == GCT_EV_method_enter) {
            const struct gct_recent_method *recent = gct_recent_method(methods, id);
            if (G_UNLIKELY(recent->id != id || event->entry >= recent->until_entry))
                break;
            enter(&caller, id, recent->method, event->time_ns);
            if (stacks)
                count_by_stack(stacks, caller.top);
        } else if (G_LIKELY(event->kind == GCT_EV_method_leave && caller.top->id == id &&
                            id != 0)) {
            leave(&caller, event->time_ns);
        } else {
            break;
        }
    }
    original->top = caller.top;
    original->last_ns = caller.last_ns;
    return event;
}

static void enter_one(const struct gct_call_stacks *calls, struct gct_caller *caller, uint64_t id,
                      struct gct_method *method, uint64_t time_ns)
{
    uint64_t change_ns = enter(caller, id, method, time_ns);
    if (calls->stacks)
        count_by_stack(calls->stacks, caller->top);
    if (calls->times_stacks)
        caller->top->call->total_ns += change_ns;
}

static void leave_one(const struct gct_call_stacks *calls, struct gct_caller *caller,
                      uint64_t time_ns)
{
    uint64_t change_ns = leave(caller, time_ns);
    if (calls->times_stacks)
        caller->top[1].call->total_ns += change_ns;
}

static void take_carefully(struct gct_call_stacks *calls, struct gct_caller *caller,
                           const struct gct_event *event)
{
    uint64_t id = event->as.method_enter.method;
    struct gct_method *method = gct_find_method(calls->methods, id, event->entry);
    make_room(calls, caller);
    if (event->kind == GCT_EV_method_enter) {
        enter_one(calls, caller, id, method, event->time_ns);
    } else if (event->kind == GCT_EV_method_unwind) {
        /* The runtime also unwinds methods whose calls it never logged. */
        if (caller->top->method != method)
            return;
        method->unwinds++;
        leave_one(calls, caller, event->time_ns);
    } else if (caller->open_calls[method->index] == 0) {
        calls->unmatched++;
    } else {
        for (; caller->top->method != method; calls->unmatched++)
            leave_one(calls, caller, event->time_ns);
        leave_one(calls, caller, event->time_ns);
    }
}

const struct gct_event *gct_call_stacks_take(struct gct_call_stacks *calls,
                                             const struct gct_event *event,
                                             const struct gct_event *end)
{
    while (event < end && gct_is_call_event(event)) {
        struct gct_caller *caller = switch_to(calls, event->thread);
        const struct gct_event *first = event;
        const struct gct_event *last = event + MIN((size_t)(end - event), RUN_EVENTS);
        make_room(calls, caller);
        if (!calls->stacks)
            event = take_run(calls->methods, NULL, caller, event, last);
        else if (!calls->times_stacks)
            event = take_run(calls->methods, calls->stacks, caller, event, last);
        if (event == first)
            take_carefully(calls, caller, event++);
    }
    return event;
}

static void forget_counts(const struct gct_call_stacks *calls, bool times_too)
{
    for (guint i = 0; i < calls->methods->all->len; i++) {
        struct gct_method *method = calls->methods->all->pdata[i];
        method->calls = method->unwinds = method->self_ns = 0;
        method->total_ns = times_too ? 0 : method->total_ns;
    }
    for (guint i = 0; calls->stacks && i < calls->stacks->all->len; i++) {
        struct gct_stack *stack = calls->stacks->all->pdata[i];
        stack->calls = 0;
        stack->total_ns = times_too ? 0 : stack->total_ns;
    }
}

void gct_call_stacks_start_counting(struct gct_call_stacks *calls, uint64_t time_ns)
{
    /* Each open call begins again, now, without counting as one. */
    forget_counts(calls, true);
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, calls->threads);
    for (void *value = NULL; g_hash_table_iter_next(&threads, NULL, &value);) {
        struct gct_caller *caller = value;
        const struct frame *top = caller->top;
        for (; caller->top > caller->frames; caller->top--)
            caller->open_calls[caller->top->method->index] = 0;
        caller->last_ns = time_ns;
        while (caller->top < top)
            enter_one(calls, caller, caller->top[1].id, caller->top[1].method, time_ns);
    }
    forget_counts(calls, false);
    calls->unmatched = calls->unfinished = 0;
}

static void leave_all(struct gct_call_stacks *calls, struct gct_caller *caller, uint64_t time_ns)
{
    for (; caller->top > caller->frames; calls->unfinished++)
        leave_one(calls, caller, time_ns);
}

void gct_call_stacks_end_thread(struct gct_call_stacks *calls, uint64_t thread, uint64_t time_ns)
{
    struct gct_caller *caller = find_caller(calls, thread);
    if (!caller)
        return;
    leave_all(calls, caller, time_ns);
    calls->current = NULL;
    g_hash_table_remove(calls->threads, &thread);
}

void gct_call_stacks_end_all(struct gct_call_stacks *calls, uint64_t time_ns)
{
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, calls->threads);
    for (void *caller = NULL; g_hash_table_iter_next(&threads, NULL, &caller);)
        leave_all(calls, caller, time_ns);
}

size_t gct_call_stacks_depth(const struct gct_call_stacks *calls, uint64_t thread)
{
    const struct gct_caller *caller = find_caller(calls, thread);
    return caller ? (size_t)(caller->top - caller->frames) : 0;
}

const char *gct_call_stacks_site(const struct gct_call_stacks *calls, uint64_t thread)
{
    /* Deeper than a runtime's own stacks go; it bounds the cost where no frame is the program's. */
    enum { MAX_FRAMES = 128 };
    const struct gct_caller *caller = find_caller(calls, thread);
    if (!caller)
        return NULL;
    const struct gct_method *site = NULL;
    for (const struct frame *frame = caller->top;
         frame > caller->frames && caller->top - frame < MAX_FRAMES &&
         !(site && site->rank == GCT_SITE_OWN);
         frame--)
        if (!site || frame->method->rank > site->rank)
            site = frame->method;
    return site ? site->name : NULL;
}

struct gct_stack *gct_call_stacks_stack(const struct gct_call_stacks *calls, uint64_t thread)
{
    const struct gct_caller *caller = find_caller(calls, thread);
    return caller && calls->stacks && caller->top > caller->frames
               ? gct_kept_frames(calls->stacks, caller->top->call)
               : NULL;
}
