/* Follows the open calls of each thread. A trace of calls has hundreds of millions of them, so the
 * usual enters and leaves take a fast path, and everything else a slow one.
 *
 * A frame does not store when its call began. A method's self time is charged at every event, to
 * the innermost call. Its total time is the sum of the end times of its outermost calls, minus the
 * sum of their start times, so the total wraps around while such a call is open. */
#include "analyze/profile/call_tracker.h"

#include <assert.h>
#include <string.h>

/* The fast path takes at most this many events between two checks of the room for frames. */
#define MAX_FAST_EVENTS 256U

/* The search for a site gives up after this many frames, which bounds its cost when no frame is the
 * program's own. A runtime's own frames never go as deep. */
#define MAX_SITE_FRAMES 128

struct frame {
    uint64_t id; /* of the method, as the event gave it */
    struct gct_method *method;
    struct gct_stack *stack; /* where the call is recorded in the tree */
    /* Points to the link that predicts this frame's next callee: the call that came at this point
     * the last time. A right prediction saves a look-up in the tree's hash table. */
    struct gct_stack **prediction;
};

struct gct_call_thread {
    uint64_t id;
    uint64_t last_ns;
    struct frame *frames; /* frames[0] is a sentinel, so that every call has a caller */
    struct frame *top;
    size_t frame_capacity;
    uint32_t *open_calls; /* how many calls each method has open, by its index */
    size_t method_capacity;
};

/* A call event, whether it arrived packed or not. */
struct call {
    unsigned kind;
    uint64_t id;
    uint64_t entry;
    uint64_t time_ns;
};

static void free_thread(void *data)
{
    struct gct_call_thread *thread = data;
    g_free(thread->frames);
    g_free(thread->open_calls);
    g_free(thread);
}

void gct_call_tracker_init(struct gct_call_tracker *tracker)
{
    assert(tracker->detail == GCT_CALLS_BY_METHOD || tracker->tree->methods == tracker->methods);
    tracker->threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_thread);
}

void gct_call_tracker_clear(struct gct_call_tracker *tracker)
{
    g_hash_table_unref(tracker->threads);
}

static bool counts_by_caller(const struct gct_call_tracker *tracker)
{
    return tracker->detail == GCT_CALLS_BY_CALLER || tracker->detail == GCT_CALLS_TIMED_BY_CALLER;
}

static struct gct_call_thread *find_thread(const struct gct_call_tracker *tracker, uint64_t id)
{
    return tracker->current && tracker->current->id == id
               ? tracker->current
               : g_hash_table_lookup(tracker->threads, &id);
}

static struct gct_call_thread *switch_to_thread(struct gct_call_tracker *tracker, uint64_t id)
{
    struct gct_call_thread *thread = find_thread(tracker, id);
    if (!thread) {
        struct frame *sentinel = g_new(struct frame, 1);
        *sentinel = (struct frame){.method = &tracker->no_method};
        if (tracker->detail != GCT_CALLS_BY_METHOD) {
            sentinel->stack = tracker->tree->empty;
            sentinel->prediction = &sentinel->stack->first_callee;
        }
        thread = g_new(struct gct_call_thread, 1);
        *thread = (struct gct_call_thread){
            .id = id, .frames = sentinel, .top = sentinel, .frame_capacity = 1};
        g_hash_table_insert(tracker->threads, &thread->id, thread);
    }
    return tracker->current = thread;
}

/* Makes room for MAX_FAST_EVENTS more frames, and for every method that is known so far. */
static void make_room(const struct gct_call_tracker *tracker, struct gct_call_thread *thread)
{
    size_t depth = (size_t)(thread->top - thread->frames);
    if (depth + MAX_FAST_EVENTS >= thread->frame_capacity) {
        thread->frame_capacity = 2 * (depth + MAX_FAST_EVENTS);
        thread->frames = g_renew(struct frame, thread->frames, thread->frame_capacity);
        thread->top = thread->frames + depth;
    }
    size_t count = tracker->methods->all->len;
    if (thread->method_capacity < count) {
        count += count / 2;
        thread->open_calls = g_renew(uint32_t, thread->open_calls, count);
        memset(thread->open_calls + thread->method_capacity, 0,
               (count - thread->method_capacity) * sizeof(uint32_t));
        thread->method_capacity = count;
    }
}

/* Charges the time since the thread's last event to its innermost call. Returns the new time. */
static inline uint64_t advance_time(struct gct_call_thread *thread, uint64_t time_ns)
{
    time_ns = MAX(time_ns, thread->last_ns);
    thread->top->method->self_ns += time_ns - thread->last_ns;
    thread->last_ns = time_ns;
    return time_ns;
}

/* Begins a call. Returns what that has added to the method's total time. */
static inline uint64_t push_call(struct gct_call_thread *thread, uint64_t id,
                                 struct gct_method *method, uint64_t time_ns)
{
    time_ns = advance_time(thread, time_ns);
    uint64_t change_ns = thread->open_calls[method->index]++ == 0 ? -time_ns : 0;
    thread->top++;
    thread->top->id = id;
    thread->top->method = method;
    method->calls++;
    method->total_ns += change_ns;
    return change_ns;
}

/* Ends the innermost call. Returns what that has added to the method's total time. */
static inline uint64_t pop_call(struct gct_call_thread *thread, uint64_t time_ns)
{
    time_ns = advance_time(thread, time_ns);
    struct gct_method *method = thread->top->method;
    thread->top--;
    uint64_t change_ns = --thread->open_calls[method->index] == 0 ? time_ns : 0;
    method->total_ns += change_ns;
    return change_ns;
}

/* Counts the call that has just been pushed. */
static inline void count_by_caller(gct_stack_tree *tree, struct frame *frame)
{
    struct frame *caller = frame - 1;
    struct gct_stack *stack = *caller->prediction;
    if (G_UNLIKELY(!stack || stack->method != frame->method))
        stack = *caller->prediction =
            gct_push_frame(tree, gct_truncate_stack(tree, caller->stack), frame->method);
    stack->calls++;
    /* The tree is larger than the caches, and one of these two is likely to be needed next. */
    __builtin_prefetch(stack->first_callee);
    __builtin_prefetch(stack->next_call);
    caller->prediction = &stack->next_call;
    frame->stack = stack;
    frame->prediction = &stack->first_callee;
}

static inline struct call call_of_event(const struct gct_event *event)
{
    return (struct call){event->kind, event->as.method_enter.method, event->entry, event->time_ns};
}

static inline struct call unpack(struct gct_packed_call call, uint64_t entry)
{
    return (struct call){gct_call_kind(call), call.method, entry, gct_call_time(call)};
}

/* The fast path takes an enter of a cached method, or a leave of the innermost call. For any other
 * event it changes nothing and returns false. It is inlined with and without a tree, so that the
 * loops do not test for one. */
static inline __attribute__((always_inline)) bool take_fast(struct gct_methods *methods,
                                                            gct_stack_tree *tree,
                                                            struct gct_call_thread *thread,
                                                            struct call call)
{
    if (call.kind == GCT_EV_method_enter) {
        const struct gct_cached_method *cached = gct_method_cache_slot(methods, call.id);
        if (G_UNLIKELY(cached->id != call.id || call.entry >= cached->until_entry))
            return false;
        push_call(thread, call.id, cached->method, call.time_ns);
        if (tree)
            count_by_caller(tree, thread->top);
        return true;
    }
    /* The id 0 would match the sentinel. */
    if (G_UNLIKELY(call.kind != GCT_EV_method_leave || thread->top->id != call.id || call.id == 0))
        return false;
    pop_call(thread, call.time_ns);
    return true;
}

/* Returns the first event that the fast path cannot take, or `end`. */
static inline __attribute__((always_inline)) const struct gct_event *
take_events_fast(struct gct_methods *methods, gct_stack_tree *tree, struct gct_call_thread *thread,
                 const struct gct_event *event, const struct gct_event *end)
{
    struct gct_call_thread copy = *thread; /* the compiler can keep a copy in registers */
    while (event < end && event->thread == copy.id &&
           take_fast(methods, tree, &copy, call_of_event(event)))
        event++;
    thread->top = copy.top;
    thread->last_ns = copy.last_ns;
    return event;
}

/* Does for packed calls what take_events_fast does for events. It checks the cache against the last
 * entry of their run, since a name that holds there also holds for the earlier calls. */
static inline __attribute__((always_inline)) const struct gct_packed_call *
take_packed_fast(struct gct_methods *methods, gct_stack_tree *tree, struct gct_call_thread *thread,
                 const struct gct_packed_call *call, const struct gct_packed_call *end,
                 uint64_t last_entry)
{
    struct gct_call_thread copy = *thread;
    while (call < end && take_fast(methods, tree, &copy, unpack(*call, last_entry)))
        call++;
    thread->top = copy.top;
    thread->last_ns = copy.last_ns;
    return call;
}

static bool weighs_stacks(const struct gct_call_tracker *tracker)
{
    return tracker->detail == GCT_CALLS_WEIGHTED && !tracker->is_before_scope;
}

/* Adds the time since the thread's last event to the weight of its present stack. */
static void weigh_self_time(const struct gct_call_tracker *tracker,
                            const struct gct_call_thread *thread, uint64_t time_ns)
{
    if (weighs_stacks(tracker) && thread->top > thread->frames && time_ns > thread->last_ns)
        gct_stack_weight(tracker->tree, thread->top->stack, thread->id)->amount +=
            time_ns - thread->last_ns;
}

static void tell_observer(const struct gct_call_tracker *tracker,
                          const struct gct_call_thread *thread, struct gct_method *method,
                          bool began_earlier)
{
    if (tracker->observer.take_step && !tracker->is_before_scope)
        tracker->observer.take_step(
            tracker->observer.state,
            &(struct gct_call_step){thread->id, thread->last_ns, method, began_earlier});
}

static void enter(const struct gct_call_tracker *tracker, struct gct_call_thread *thread,
                  uint64_t id, struct gct_method *method, uint64_t time_ns, bool began_earlier)
{
    gct_stack_tree *tree = tracker->tree;
    weigh_self_time(tracker, thread, time_ns);
    uint64_t change_ns = push_call(thread, id, method, time_ns);
    struct frame *frame = thread->top;
    if (counts_by_caller(tracker))
        count_by_caller(tree, frame);
    if (tracker->detail == GCT_CALLS_TIMED_BY_CALLER)
        gct_stack_weight(tree, frame->stack, 0)->amount += change_ns;
    if (weighs_stacks(tracker)) {
        frame->stack = gct_push_exported_frame(tree, frame[-1].stack, method);
        gct_stack_weight(tree, frame->stack, thread->id)->count += !began_earlier;
    }
    tell_observer(tracker, thread, method, began_earlier);
}

static void leave(const struct gct_call_tracker *tracker, struct gct_call_thread *thread,
                  uint64_t time_ns)
{
    assert(thread->top > thread->frames);
    weigh_self_time(tracker, thread, time_ns);
    const struct frame *frame = thread->top;
    uint64_t change_ns = pop_call(thread, time_ns);
    if (tracker->detail == GCT_CALLS_TIMED_BY_CALLER)
        gct_stack_weight(tracker->tree, frame->stack, 0)->amount += change_ns;
    tell_observer(tracker, thread, NULL, false);
}

static void take_slowly(struct gct_call_tracker *tracker, struct gct_call_thread *thread,
                        struct call call)
{
    struct gct_method *method = gct_find_method(tracker->methods, call.id, call.entry);
    make_room(tracker, thread);
    if (call.kind == GCT_EV_method_enter) {
        enter(tracker, thread, call.id, method, call.time_ns, false);
    } else if (call.kind == GCT_EV_method_unwind) {
        /* A runtime may also log the unwinding of methods whose calls it never logged. */
        if (thread->top->method != method)
            return;
        method->unwinds++;
        leave(tracker, thread, call.time_ns);
    } else if (thread->open_calls[method->index] == 0) {
        tracker->unmatched++;
    } else {
        for (; thread->top->method != method; tracker->unmatched++)
            leave(tracker, thread, call.time_ns);
        leave(tracker, thread, call.time_ns);
    }
}

/* Callers also test `tracker->tree`, so that the compiler can drop that test from the loop. */
static bool has_fast_path(const struct gct_call_tracker *tracker, enum gct_call_detail detail)
{
    return tracker->detail == detail && !tracker->observer.take_step;
}

const struct gct_event *gct_call_tracker_take(struct gct_call_tracker *tracker,
                                              const struct gct_event *event,
                                              const struct gct_event *end)
{
    while (event < end && gct_is_call_event(event)) {
        struct gct_call_thread *thread = switch_to_thread(tracker, event->thread);
        const struct gct_event *first = event;
        const struct gct_event *limit = event + MIN((size_t)(end - event), MAX_FAST_EVENTS);
        make_room(tracker, thread);
        if (has_fast_path(tracker, GCT_CALLS_BY_METHOD))
            event = take_events_fast(tracker->methods, NULL, thread, event, limit);
        else if (has_fast_path(tracker, GCT_CALLS_BY_CALLER) && tracker->tree)
            event = take_events_fast(tracker->methods, tracker->tree, thread, event, limit);
        if (event == first)
            take_slowly(tracker, thread, call_of_event(event++));
    }
    return event;
}

void gct_call_tracker_take_run(struct gct_call_tracker *tracker, const struct gct_call_run *run)
{
    struct gct_call_thread *thread = switch_to_thread(tracker, run->thread);
    uint64_t last_entry = run->first_entry + run->count - 1;
    for (const struct gct_packed_call *call = run->calls, *end = call + run->count; call < end;) {
        const struct gct_packed_call *limit = call + MIN((size_t)(end - call), MAX_FAST_EVENTS);
        make_room(tracker, thread);
        if (has_fast_path(tracker, GCT_CALLS_BY_METHOD))
            call = take_packed_fast(tracker->methods, NULL, thread, call, limit, last_entry);
        else if (has_fast_path(tracker, GCT_CALLS_BY_CALLER) && tracker->tree)
            call =
                take_packed_fast(tracker->methods, tracker->tree, thread, call, limit, last_entry);
        if (call < limit) {
            take_slowly(tracker, thread,
                        unpack(*call, run->first_entry + (uint64_t)(call - run->calls)));
            call++;
        }
    }
}

static void reset_counts(const struct gct_call_tracker *tracker)
{
    for (guint i = 0; i < tracker->methods->all->len; i++) {
        struct gct_method *method = tracker->methods->all->pdata[i];
        method->calls = method->unwinds = 0;
    }
    for (guint i = 0; counts_by_caller(tracker) && i < tracker->tree->stacks->len; i++)
        ((struct gct_stack *)tracker->tree->stacks->pdata[i])->calls = 0;
}

static void reset_times(const struct gct_call_tracker *tracker)
{
    for (guint i = 0; i < tracker->methods->all->len; i++) {
        struct gct_method *method = tracker->methods->all->pdata[i];
        method->self_ns = method->total_ns = 0;
    }
    if (tracker->detail == GCT_CALLS_TIMED_BY_CALLER)
        for (guint i = 0; i < tracker->tree->weights->len; i++)
            gct_weight_at(tracker->tree, i)->amount = 0;
}

void gct_call_tracker_begin_scope(struct gct_call_tracker *tracker, uint64_t time_ns)
{
    /* Drop each open call and enter it again at `time_ns`. Reset the counts afterwards, so that
     * these enters are not counted. */
    tracker->is_before_scope = false;
    reset_times(tracker);
    g_autoptr(GList) threads = g_hash_table_get_values(tracker->threads);
    for (const GList *item = threads; item; item = item->next) {
        struct gct_call_thread *thread = item->data;
        const struct frame *top = thread->top;
        for (; thread->top > thread->frames; thread->top--)
            thread->open_calls[thread->top->method->index] = 0;
        thread->last_ns = time_ns;
        while (thread->top < top)
            enter(tracker, thread, thread->top[1].id, thread->top[1].method, time_ns, true);
    }
    reset_counts(tracker);
    tracker->unmatched = tracker->unfinished = 0;
}

static void leave_all(struct gct_call_tracker *tracker, struct gct_call_thread *thread,
                      uint64_t time_ns)
{
    for (; thread->top > thread->frames; tracker->unfinished++)
        leave(tracker, thread, time_ns);
}

void gct_call_tracker_end_thread(struct gct_call_tracker *tracker, uint64_t thread,
                                 uint64_t time_ns)
{
    struct gct_call_thread *found = find_thread(tracker, thread);
    if (!found)
        return;
    leave_all(tracker, found, time_ns);
    tracker->current = NULL;
    g_hash_table_remove(tracker->threads, &thread);
}

void gct_call_tracker_end_scope(struct gct_call_tracker *tracker, uint64_t time_ns)
{
    g_autoptr(GList) threads = g_hash_table_get_values(tracker->threads);
    for (const GList *item = threads; item; item = item->next)
        leave_all(tracker, item->data, time_ns);
}

const char *gct_innermost_open_call(const struct gct_call_tracker *tracker, uint64_t thread)
{
    const struct gct_call_thread *found = find_thread(tracker, thread);
    return found && found->top > found->frames ? found->top->method->name : NULL;
}

const char *gct_open_calls_site(const struct gct_call_tracker *tracker, uint64_t thread)
{
    const struct gct_call_thread *found = find_thread(tracker, thread);
    if (!found)
        return NULL;
    const struct gct_method *site = NULL;
    for (const struct frame *frame = found->top;
         frame > found->frames && found->top - frame < MAX_SITE_FRAMES &&
         !(site && site->rank == GCT_SITE_OWN);
         frame--)
        if (!site || frame->method->rank > site->rank)
            site = frame->method;
    return site ? site->name : NULL;
}

struct gct_stack *gct_open_calls_stack(const struct gct_call_tracker *tracker, uint64_t thread)
{
    const struct gct_call_thread *found = find_thread(tracker, thread);
    if (!found || !counts_by_caller(tracker) || found->top == found->frames)
        return NULL;
    /* A stack that is too deep first loses the runtime's wrappers at its inner end. */
    const struct frame *frame = found->top;
    while (frame->stack->depth > tracker->tree->max_frames && frame - 1 > found->frames &&
           frame->method->rank == GCT_SITE_WRAPPER && found->top - frame < GCT_MAX_INNER_WRAPPERS)
        frame--;
    return gct_truncate_stack(tracker->tree, frame->stack);
}
