/* Managed stacks, interned as a tree: each distinct (caller's stack, method) pair is defined once.
 *
 * This runs in the allocation callback only. Naming a method can load classes and allocate, so it
 * is done after the walk, outside our lock, and guarded against re-entry. Names are emitted before
 * the event that needs them, so they survive a kill. */
#include "module.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/loader.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_FRAMES 128 /* the innermost are kept */

/* A node with this caller records only that its method has been named. */
#define NAMED UINT64_MAX

struct node {
    uint64_t caller;
    MonoMethod *method;
    uint64_t stack;
};

struct frames {
    size_t count;
    MonoMethod *methods[MAX_FRAMES];
};

/* Its holder never calls Mono, so never reaches a safepoint, and cannot hold up a collection. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *nodes;
static uint64_t last_stack;

static _Atomic bool runtime_is_up;
static _Atomic bool code_was_unloaded;
static __thread bool walking __attribute__((tls_model("initial-exec")));

static int compare_nodes(const void *left, const void *right)
{
    const struct node *a = left;
    const struct node *b = right;
    if (a->caller != b->caller)
        return a->caller < b->caller ? -1 : 1;
    return ((uintptr_t)a->method > (uintptr_t)b->method) -
           ((uintptr_t)a->method < (uintptr_t)b->method);
}

static const struct node *find_node(uint64_t caller, MonoMethod *method)
{
    struct node **found = tfind(&(struct node){caller, method, 0}, &nodes, compare_nodes);
    return found ? *found : NULL;
}

/* If there is no memory, or another thread was first, the node is just defined again next time. */
static void remember(struct node node)
{
    struct node *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = node;
    struct node **stored = tsearch(copy, &nodes, compare_nodes);
    if (!stored || *stored != copy)
        free(copy);
}

static void name_method(MonoMethod *method)
{
    pthread_mutex_unlock(&lock);
    char *name = mono_method_full_name(method, true);
    gct_emit_method_name(method, name);
    mono_free(name);
    pthread_mutex_lock(&lock);
    remember((struct node){NAMED, method, 0});
}

static uint64_t intern_frame(uint64_t caller, MonoMethod *method)
{
    const struct node *known = find_node(caller, method);
    if (known)
        return known->stack;
    if (!find_node(NAMED, method))
        name_method(method);
    uint64_t stack = ++last_stack;
    gct_emit_stack_frame(stack, caller, method);
    remember((struct node){caller, method, stack});
    return stack;
}

static uint64_t intern_stack(const struct frames *frames)
{
    pthread_mutex_lock(&lock);
    /* A new method may now have the address of an unloaded one. */
    if (atomic_exchange(&code_was_unloaded, false)) {
        tdestroy(nodes, free);
        nodes = NULL;
    }
    uint64_t stack = 0;
    for (size_t i = frames->count; i-- > 0;)
        stack = intern_frame(stack, frames->methods[i]);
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
    return frames->count == MAX_FRAMES;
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

static void on_image_unloading(MonoProfiler *profiler, MonoImage *image)
{
    (void)profiler, (void)image;
    atomic_store(&code_was_unloaded, true);
}

void gct_mono_watch_stacks(MonoProfilerHandle handle)
{
    /* The walk would skip the interpreted frames, and blame a method far up the stack. */
    if (gct_mono_options_have("--interp")) {
        fputs("gctrail: not recording stacks: Mono's interpreter hides its frames\n", stderr);
        return;
    }
    mono_profiler_set_runtime_initialized_callback(handle, on_runtime_up);
    mono_profiler_set_image_unloading_callback(handle, on_image_unloading);
}
