/* Walks managed stacks, and numbers them with the shared stack table. Naming a method can load
 * classes and allocate. So the methods are named after the walk and outside our lock, and `walking`
 * guards against re-entry. */
#include "../common/own_work.h"
#include "../common/stack_table.h"
#include "detach.h"
#include "module.h"
#include "overflow.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <pthread.h>
#include <stdatomic.h>

struct frames {
    size_t count;
    /* The innermost first; outer ones that do not fit are dropped. */
    uint64_t methods[GCT_MAX_FRAMES];
};

/* Guards `stacks`. A thread that holds it never calls Mono, and so never reaches a safepoint or
 * delays a collection. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_stack_table stacks;
static uint64_t unloads_seen;

static _Atomic bool can_walk;
static __thread bool walking __attribute__((tls_model("initial-exec")));

/* Names each method and replaces it by its id. Returns the index of the stack's site. */
static size_t name_frames(struct frames *frames)
{
    size_t site = 0;
    enum gct_site_rank best = GCT_SITE_WRAPPER;
    for (size_t i = 0; i < frames->count; i++) {
        MonoMethod *method = (MonoMethod *)(uintptr_t)frames->methods[i];
        enum gct_site_rank rank = GCT_SITE_OWN;
        frames->methods[i] = gct_mono_name_frame(method, &rank);
        if (rank > best) {
            best = rank;
            site = i;
        }
    }
    return site;
}

static uint64_t intern_stack(struct frames *frames)
{
    pthread_mutex_lock(&lock);
    if (gct_mono_unloaded_since(&unloads_seen))
        gct_stack_table_forget(&stacks);
    uint64_t stack = gct_stack_table_find(&stacks, frames->methods, frames->count);
    pthread_mutex_unlock(&lock);
    if (stack != 0)
        return stack;

    size_t site = name_frames(frames);
    pthread_mutex_lock(&lock);
    stack = gct_stack_table_define(&stacks, frames->methods, frames->count, site);
    pthread_mutex_unlock(&lock);
    return stack;
}

static mono_bool add_frame(MonoMethod *method, int32_t native_offset, int32_t il_offset,
                           mono_bool managed, void *data)
{
    (void)native_offset, (void)il_offset, (void)managed;
    struct frames *frames = data;
    if (method)
        frames->methods[frames->count++] = (uintptr_t)method;
    return frames->count == GCT_MAX_FRAMES;
}

/* This is not inlined, because its caller must first check that the stack has room for `frames`. */
static __attribute__((noinline)) uint64_t walk(void)
{
    GCT_OWN_WORK;
    struct frames frames;
    frames.count = 0;
    mono_stack_walk_no_il(add_frame, &frames);
    return intern_stack(&frames);
}

uint64_t gct_mono_current_stack(void)
{
    if (walking || !gct_mono_is_recording() || !atomic_load(&can_walk) || !mono_domain_get() ||
        !gct_mono_stack_has_room())
        return 0;
    walking = true;
    uint64_t stack = walk();
    walking = false;
    return stack;
}

static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    gct_stack_table_abandon(&stacks);
}

void gct_mono_watch_stacks(const struct gct_config *config)
{
    gct_stack_table_init(&stacks, config->limit);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    atomic_store(&can_walk, true);
}
