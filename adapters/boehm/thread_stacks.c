/* Keeps a list of the threads' stacks, and tracks the two ends of the part that libgc scans in
 * each; see thread_stacks.h. Stacks grow downwards, so a stack's `bottom` is its highest address,
 * as in libgc. */
#include "thread_stacks.h"

#include "../common/own_stack.h"
#include "state.h"

#include <gctrail/record.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The deepest nesting of GC_do_blocking and GC_call_with_gc_active that we can follow. */
#define MAX_GAPS 16U

/* One thread's stack. Entries are reused but never freed, so the collector can read the list even
 * if it has suspended a thread in the middle of changing it. */
struct entry {
    struct entry *next;
    _Atomic bool is_taken;
    _Atomic bool is_valid;
    struct gct_boehm_stack stack;
    void *_Atomic handle; /* libgc's handle for the thread, as GC_set_stackbottom takes it */
    _Atomic uintptr_t bottom;
    _Atomic uintptr_t stopped_at; /* the top, while the thread is stopped or collecting; else 0 */
    _Atomic uintptr_t blocked_at; /* the top, while the thread is in GC_do_blocking; else 0 */
    /* A gap is the frames between a GC_do_blocking and a GC_call_with_gc_active within it, which
     * libgc does not scan. The outermost gap comes first. */
    struct gct_boehm_span gaps[MAX_GAPS];
    _Atomic unsigned gap_count;
    /* These two are reset for each marking. */
    bool is_suspended;
    bool is_observed;
};

static struct entry *_Atomic entries;
static GCT_BOEHM_THREAD_LOCAL struct entry *own_entry;

static _Atomic enum { UNTRIED, OBSERVED, UNOBSERVED } visibility;
static struct sigaction libgcs_action;
static uintptr_t collector_top;
static bool has_observed_stacks;

static bool holds(const struct gct_boehm_stack *stack, uintptr_t address)
{
    return address - stack->start < stack->size;
}

/* Returns an address below the whole of the caller's frame. */
static __attribute__((noinline)) uintptr_t stack_top(void)
{
    return (uintptr_t)__builtin_frame_address(0);
}

static struct entry *take_entry(void)
{
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (!atomic_exchange(&entry->is_taken, true))
            return entry;
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->is_taken = true;
    do
        entry->next = entries;
    while (!atomic_compare_exchange_weak(&entries, &entry->next, entry));
    return entry;
}

static void release(struct entry *entry)
{
    entry->is_valid = false;
    entry->handle = NULL;
    entry->stopped_at = entry->blocked_at = 0;
    entry->gap_count = 0;
    entry->is_taken = false;
}

void gct_boehm_add_stack(void)
{
    struct gct_boehm_stack stack;
    if (!gct_find_own_stack(&stack.start, &stack.size) || !(own_entry = take_entry()))
        return;
    stack.thread = gct_thread_id();
    stack.handle = pthread_self();
    own_entry->stack = stack;
    own_entry->bottom = stack.start + stack.size;
    own_entry->is_valid = true;
}

void gct_boehm_drop_stack(void)
{
    struct entry *entry = own_entry;
    own_entry = NULL;
    if (entry)
        release(entry);
}

static void after_fork_in_child(void)
{
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (entry != own_entry)
            release(entry);
    if (own_entry && gct_wants(GCT_LEVEL_GC))
        own_entry->stack.thread = (uint64_t)getpid();
}

bool gct_boehm_stack_around(uintptr_t address, struct gct_boehm_stack *stack)
{
    for (const struct entry *entry = entries; entry; entry = entry->next) {
        if (entry->is_valid && holds(&entry->stack, address)) {
            *stack = entry->stack;
            return true;
        }
    }
    return false;
}

/* A guard page is mapped, but cannot be read. The kernel reads a set of signals before it rejects
 * the invalid operation, so that call changes nothing. */
static bool is_guard_page(uintptr_t page)
{
    int saved = errno;
    unsigned char is_resident = 0;
    bool is_guard = mincore((void *)page, 1, &is_resident) == 0 &&
                    syscall(SYS_rt_sigprocmask, -1, page, NULL, _NSIG / 8) != 0 && errno == EFAULT;
    errno = saved;
    return is_guard;
}

/* Nothing tells libgc what such a range is. But a stack has a guard page below it, and its frames
 * point to one another. */
__attribute__((no_sanitize("address", "thread"))) bool gct_boehm_looks_like_stack(uintptr_t start,
                                                                                  uintptr_t end)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    if (start % page_bytes != 0 || end % page_bytes != 0 || !is_guard_page(start - page_bytes))
        return false;
    for (const uintptr_t *word = (const uintptr_t *)end; word-- > (const uintptr_t *)start;)
        if (*word - start < end - start)
            return true;
    return false;
}

static void *on_get_my_stackbottom(struct GC_stack_base *base)
{
    void *handle = LIBGC(get_my_stackbottom)(base);
    if (own_entry) {
        own_entry->handle = handle;
        own_entry->bottom = (uintptr_t)base->mem_base;
    }
    return handle;
}

/* The part of the stack above libgc's bottom holds thread-local variables, which are not roots. */
void gct_boehm_look_up_stack_bottom(void)
{
    if (own_entry)
        on_get_my_stackbottom(&(struct GC_stack_base){0});
}

static void on_set_stackbottom(void *handle, const struct GC_stack_base *base)
{
    struct entry *entry = handle ? entries : own_entry;
    while (handle && entry && entry->handle != handle)
        entry = entry->next;
    if (entry)
        entry->bottom = (uintptr_t)base->mem_base;
    LIBGC(set_stackbottom)(handle, base);
}

static __attribute__((noinline)) void *block_and_note_top(GC_fn_type function, void *data)
{
    /* This saves the callers' registers in our frame, where the scan will find them. */
    __builtin_unwind_init();
    uintptr_t outer = atomic_exchange(&own_entry->blocked_at, stack_top());
    void *result = LIBGC(do_blocking)(function, data);
    own_entry->blocked_at = outer;
    return result;
}

/* If possible, this function and on_call_with_gc_active end in a jump to libgc, so that the
 * program's call stacks get no extra frame. */
static void *on_do_blocking(GC_fn_type function, void *data)
{
    return own_entry && visibility != OBSERVED ? block_and_note_top(function, data)
                                               : LIBGC(do_blocking)(function, data);
}

static __attribute__((noinline)) void *activate_with_gap(GC_fn_type function, void *data)
{
    unsigned depth = own_entry->gap_count;
    own_entry->gaps[depth] = (struct gct_boehm_span){stack_top(), own_entry->blocked_at};
    own_entry->gap_count = depth + 1;
    void *result = LIBGC(call_with_gc_active)(function, data);
    own_entry->gap_count = depth;
    return result;
}

static bool is_blocked(const struct entry *entry)
{
    unsigned depth = entry->gap_count;
    return entry->blocked_at != 0 &&
           (depth == 0 || entry->gaps[depth - 1].end != entry->blocked_at);
}

static void *on_call_with_gc_active(GC_fn_type function, void *data)
{
    /* If this frame lies beyond the bottom, libgc moves the bottom to it, and so do we. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (own_entry && own_entry->bottom < frame)
        own_entry->bottom = frame;
    return own_entry && is_blocked(own_entry) && own_entry->gap_count < MAX_GAPS
               ? activate_with_gap(function, data)
               : LIBGC(call_with_gc_active)(function, data);
}

/* Notes the top of the calling thread's stack. It is left unknown if the thread is on an alternate
 * signal stack, because we could not tell how far up it is safe to read. */
static void note_stop(uintptr_t top)
{
    stack_t alternate = {0};
    if (own_entry && !holds(&own_entry->stack, top))
        sigaltstack(NULL, &alternate);
    if (own_entry && !(alternate.ss_flags & SS_ONSTACK))
        own_entry->stopped_at = top;
}

static void note_restart(void)
{
    if (own_entry)
        own_entry->stopped_at = 0;
}

/* Wraps libgc's handler, which returns only when the world restarts. The kernel has saved the
 * thread's registers above our frame, so they are within the range that we scan. */
static void on_suspend_signal(int signal, siginfo_t *info, void *context)
{
    note_stop(stack_top());
    if (libgcs_action.sa_flags & SA_SIGINFO)
        libgcs_action.sa_sigaction(signal, info, context);
    else
        libgcs_action.sa_handler(signal);
    note_restart();
}

static void wrap_suspend_handler(void)
{
    int saved = errno;
    int signal = LIBGC(get_suspend_signal)();
    struct sigaction action;
    if (sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
        action.sa_handler != SIG_IGN) {
        libgcs_action = action;
        action.sa_sigaction = on_suspend_signal;
        action.sa_flags |= SA_SIGINFO;
        sigaction(signal, &action, NULL);
    }
    errno = saved;
}

void gct_boehm_prepare_stacks(bool has_other_threads)
{
    bool may_need_tops = visibility == UNOBSERVED || (visibility == UNTRIED && has_other_threads);
    if (may_need_tops && !libgcs_action.sa_handler)
        wrap_suspend_handler();
    for (struct entry *entry = entries; entry; entry = entry->next)
        entry->is_suspended = entry->is_observed = false;
}

bool gct_boehm_note_suspension(const void *thread)
{
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (entry->is_valid && (const void *)entry->stack.handle == thread)
            return entry->is_suspended = true;
    return false;
}

static uintptr_t top_of(const struct entry *entry)
{
    return entry->stopped_at || entry->is_suspended ? entry->stopped_at : entry->blocked_at;
}

void gct_boehm_note_observed_stack(uintptr_t start, uintptr_t end, bool is_by_libgc)
{
    has_observed_stacks |= is_by_libgc || collector_top - start < end - start;
    for (struct entry *entry = entries; entry && visibility != OBSERVED; entry = entry->next)
        entry->is_observed |= top_of(entry) - start < end - start;
}

/* A range is safe to read if both ends are in the thread's own stack. It is also safe if neither
 * is, because it then lies in a stack that the program has declared to libgc. */
static bool is_readable(const struct entry *entry, uintptr_t top, uintptr_t bottom)
{
    return top != 0 && top < bottom &&
           holds(&entry->stack, top) == holds(&entry->stack, bottom - 1);
}

static bool visit_stack(const struct entry *entry, gct_boehm_range_visitor *visit)
{
    uintptr_t top = top_of(entry);
    uintptr_t bottom = entry->bottom;
    if (!is_readable(entry, top, bottom))
        return false;
    for (unsigned i = entry->gap_count; i-- > 0;) {
        struct gct_boehm_span gap = entry->gaps[i];
        if (top <= gap.start && gap.start < gap.end && gap.end <= bottom) {
            visit(top, gap.start);
            top = gap.end;
        }
    }
    visit(top, bottom);
    return true;
}

static unsigned visit_all(gct_boehm_range_visitor *visit)
{
    /* The collecting thread's stack counts as unread if we do not know it. The exception is the
     * recorder's own thread, which collects on request and holds none of the program's objects. */
    unsigned unread = !own_entry && !gct_boehm_is_collecting_on_request;
    for (const struct entry *entry = entries; entry; entry = entry->next) {
        bool is_scanned = entry == own_entry || entry->is_suspended || top_of(entry) != 0;
        if (entry->is_valid && is_scanned && !entry->is_observed)
            unread += !visit_stack(entry, visit);
    }
    return unread;
}

unsigned gct_boehm_visit_unobserved_stacks(void (*push)(void), gct_boehm_range_visitor *visit)
{
    /* This saves the callers' registers in our frame, where the scan will find them. */
    __builtin_unwind_init();
    collector_top = stack_top();
    has_observed_stacks = false;
    note_stop(collector_top);
    push();
    visibility = has_observed_stacks && visibility != UNOBSERVED ? OBSERVED : UNOBSERVED;
    unsigned unread = visibility == UNOBSERVED ? visit_all(visit) : 0;
    note_restart();
    return unread;
}

bool gct_boehm_are_stacks_observed(void)
{
    return visibility == OBSERVED;
}

void gct_boehm_watch_stacks(gct_boehm_function *targets)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
    GCT_BOEHM_REPLACE(get_my_stackbottom)
    GCT_BOEHM_REPLACE(set_stackbottom)
    GCT_BOEHM_REPLACE(do_blocking)
    GCT_BOEHM_REPLACE(call_with_gc_active)
}
