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
    /* The tree is larger than the caches, and these two are likely to be needed next. */
    __builtin_prefetch(call->first_callee);
    __builtin_prefetch(call->next_callee);
    outer->guess = &call->next_callee;
    frame->call = call;
    frame->guess = &call->first_callee;
}

struct call {
    unsigned kind;
    uint64_t id;
    uint64_t entry;
    uint64_t time_ns;
};

static inline struct call call_of(const struct gct_event *event)
{
    return (struct call){event->kind, event->as.method_enter.method, event->entry, event->time_ns};
}

static inline struct call unpack(struct gct_packed_call call, uint64_t entry)
{
    return (struct call){gct_call_kind(call), call.method, entry, gct_call_time(call)};
}

/* Leaves anything unusual, and returns false. */
static inline __attribute__((always_inline)) bool take_quickly(struct gct_methods *methods,
                                                               struct gct_stack_tree *stacks,
                                                               struct gct_caller *caller,
                                                               struct call call)
{
    if (call.kind == GCT_EV_method_enter) {
        const struct gct_recent_method *recent = gct_recent_method(methods, call.id);
        if (G_UNLIKELY(recent->id != call.id || call.entry >= recent->until_entry))
            return false;
        enter(caller, call.id, recent->method, call.time_ns);
        if (stacks)
            count_by_stack(stacks, caller->top);
        return true;
    }
    if (G_UNLIKELY(call.kind != GCT_EV_method_leave || caller->top->id != call.id || call.id == 0))
        return false;
    leave(caller, call.time_ns);
    return true;
}

static inline __attribute__((always_inline)) const struct gct_event *
take_events(struct gct_methods *methods, struct gct_stack_tree *stacks, struct gct_caller *original,
            const struct gct_event *event, const struct gct_event *end)
{
    struct gct_caller caller = *original; /* a copy can live in registers */
    while (event < end && event->thread == caller.thread &&
           take_quickly(methods, stacks, &caller, call_of(event)))
        event++;
    original->top = caller.top;
    original->last_ns = caller.last_ns;
    return event;
}

/* None of them comes after `last_entry`. */
static inline __attribute__((always_inline)) const struct gct_packed_call *
take_packed(struct gct_methods *methods, struct gct_stack_tree *stacks, struct gct_caller *original,
            const struct gct_packed_call *call, const struct gct_packed_call *end,
            uint64_t last_entry)
{
    struct gct_caller caller = *original;
    while (call < end && take_quickly(methods, stacks, &caller, unpack(*call, last_entry)))
        call++;
    original->top = caller.top;
    original->last_ns = caller.last_ns;
    return call;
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
                           struct call call)
{
    struct gct_method *method = gct_find_method(calls->methods, call.id, call.entry);
    make_room(calls, caller);
    if (call.kind == GCT_EV_method_enter) {
        enter_one(calls, caller, call.id, method, call.time_ns);
    } else if (call.kind == GCT_EV_method_unwind) {
        /* The runtime also unwinds methods whose calls it never logged. */
        if (caller->top->method != method)
            return;
        method->unwinds++;
        leave_one(calls, caller, call.time_ns);
    } else if (caller->open_calls[method->index] == 0) {
        calls->unmatched++;
    } else {
        for (; caller->top->method != method; calls->unmatched++)
            leave_one(calls, caller, call.time_ns);
        leave_one(calls, caller, call.time_ns);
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
            event = take_events(calls->methods, NULL, caller, event, last);
        else if (!calls->times_stacks)
            event = take_events(calls->methods, calls->stacks, caller, event, last);
        if (event == first)
            take_carefully(calls, caller, call_of(event++));
    }
    return event;
}

void gct_call_stacks_take_run(struct gct_call_stacks *calls, const struct gct_event *event)
{
    struct gct_call_run run = gct_call_run_of(event);
    struct gct_caller *caller = switch_to(calls, event->thread);
    uint64_t last_entry = event->entry + run.count - 1;
    for (const struct gct_packed_call *call = run.calls, *end = call + run.count; call < end;) {
        const struct gct_packed_call *last = call + MIN((size_t)(end - call), RUN_EVENTS);
        make_room(calls, caller);
        if (!calls->stacks)
            call = take_packed(calls->methods, NULL, caller, call, last, last_entry);
        else if (!calls->times_stacks)
            call = take_packed(calls->methods, calls->stacks, caller, call, last, last_entry);
        if (call < last) {
            take_carefully(calls, caller,
                           unpack(*call, event->entry + (uint64_t)(call - run.calls)));
            call++;
        }
    }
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
    if (!caller || !calls->stacks || caller->top == caller->frames)
        return NULL;
    /* If the stack is too deep, the runtime's wrappers at its inner end are the first to go. */
    const struct frame *frame = caller->top;
    while (frame->call->depth > calls->stacks->max_frames && frame - 1 > caller->frames &&
           frame->method->rank == GCT_SITE_WRAPPER && caller->top - frame < GCT_MAX_INNER_WRAPPERS)
        frame--;
    return gct_kept_frames(calls->stacks, frame->call);
}
