/* Managed stacks, interned as a tree: each distinct (caller's stack, method) pair is defined once,
 * before the event that needs it. Naming a method can load classes and allocate, so it is done
 * after the walk, outside our lock, and guarded against re-entry. */
#include "../common/pair_table.h"
#include "module.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct frames {
    size_t count;
    MonoMethod *methods[GCT_MAX_FRAMES]; /* the innermost are kept */
};

/* Its holder never calls Mono, so never reaches a safepoint, and cannot hold up a collection. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_pair_table stacks;
/* The last frame met at each depth. Stacks mostly begin alike, and the table is seldom in the
 * cache. */
static struct gct_pair_entry recent[GCT_MAX_FRAMES];
static uint64_t last_stack;
static uint64_t unloads_seen;

static _Atomic bool runtime_is_up;
static __thread bool walking __attribute__((tls_model("initial-exec")));

/* If there is no memory, or another thread was first, the pair is just defined again. */
static uint64_t intern_frame(uint64_t caller, MonoMethod *method)
{
    const struct gct_pair key = {caller, (uintptr_t)method};
    uint64_t stack = gct_pair_table_get(&stacks, key);
    if (stack != 0)
        return stack;
    pthread_mutex_unlock(&lock);
    gct_mono_name_method(method, method);
    pthread_mutex_lock(&lock);
    stack = ++last_stack;
    gct_emit_stack_frame(stack, caller, method);
    gct_pair_table_put(&stacks, key, stack);
    return stack;
}

static uint64_t intern_stack(const struct frames *frames)
{
    pthread_mutex_lock(&lock);
    if (gct_mono_unloaded_since(&unloads_seen)) {
        gct_pair_table_clear(&stacks);
        memset(recent, 0, sizeof recent);
    }
    uint64_t stack = 0;
    for (size_t depth = 0; depth < frames->count; depth++) {
        MonoMethod *method = frames->methods[frames->count - 1 - depth];
        const struct gct_pair key = {stack, (uintptr_t)method};
        bool is_recent = gct_same_pair(recent[depth].key, key);
        stack = is_recent ? recent[depth].value : intern_frame(stack, method);
        recent[depth] = (struct gct_pair_entry){key, stack};
    }
    pthread_mutex_unlock(&lock);
    return stack;
}

static mono_bool add_frame(MonoMethod *method, int32_t native_offset, int32_t il_offset,
                           mono_bool managed, void *data)
{
    (void)native_offset, (void)il_offset, (void)managed;
    struct frames *frames = data;
    if (method)
        frames->methods[frames->count++] = method;
    return frames->count == GCT_MAX_FRAMES;
}

uint64_t gct_mono_current_stack(void)
{
    if (walking || !atomic_load(&runtime_is_up) || !mono_domain_get())
        return 0;
    walking = true;
    struct frames frames;
    frames.count = 0;
    mono_stack_walk_no_il(add_frame, &frames);
    uint64_t stack = intern_stack(&frames);
    walking = false;
    return stack;
}

static void on_runtime_up(MonoProfiler *profiler)
{
    (void)profiler;
    atomic_store(&runtime_is_up, true);
}

void gct_mono_watch_stacks(MonoProfilerHandle handle)
{
    mono_profiler_set_runtime_initialized_callback(handle, on_runtime_up);
}
