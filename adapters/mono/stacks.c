/* Walks managed stacks, and numbers them with the shared stack table. Naming a method can load
 * classes and allocate. So the methods are named after the walk and outside our lock, and `walking`
 * guards against re-entry. */
#include "../common/own_work.h"
#include "../common/stack_table.h"
#include "detach.h"
#include "lines.h"
#include "module.h"
#include "overflow.h"
#include "roles.h"
#include "unmarked_calls.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <pthread.h>
#include <stdatomic.h>

#define ALLOCATOR_FRAMES 2U

/* A short stack has this many frames from the first that seems to be the program's. That one may
 * be a wrapper, and so not the site. */
#define FRAMES_FROM_SITE 4U

/* The innermost frame comes first; outer ones that do not fit are dropped. */
struct frames {
    uint64_t methods[GCT_MAX_FRAMES];
    struct gct_mono_positions positions;
    MonoMethod *marked; /* the frame at which Mono's own walk began, if we doubt that */
    bool is_short;
    size_t limit; /* the walk stops at this many frames */
};

/* Its address is the id of the outermost frame of a stack that has been cut short. */
static const char callers_omitted[] = GCT_CALLERS_OMITTED;
static _Atomic bool has_named_omission;

/* Guards `stacks`. A thread that holds it never calls Mono, and so never reaches a safepoint or
 * delays a collection. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_stack_table stacks;
static uint64_t unloads_seen;

static _Atomic bool can_walk;
static bool only_pauses_have_stacks;
static __thread bool walking __attribute__((tls_model("initial-exec")));

/* Names each method and replaces it by its id. Returns the index of the stack's site. A line
 * already has its name, and is always the program's own. */
static size_t name_frames(struct frames *frames)
{
    size_t site = 0;
    enum gct_site_rank best = GCT_SITE_WRAPPER;
    for (size_t i = 0; i < frames->positions.count; i++) {
        MonoMethod *method = (MonoMethod *)(uintptr_t)frames->methods[i];
        enum gct_site_rank rank = GCT_SITE_OWN;
        if (frames->methods[i] == (uintptr_t)callers_omitted)
            break;
        if (!(frames->methods[i] & GCT_MONO_LINE_ID))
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
    gct_mono_add_lines(frames->methods, &frames->positions);
    pthread_mutex_lock(&lock);
    if (gct_mono_unloaded_since(&unloads_seen))
        gct_stack_table_forget(&stacks);
    uint64_t stack = gct_stack_table_find(&stacks, frames->methods, frames->positions.count);
    pthread_mutex_unlock(&lock);
    if (stack != 0)
        return stack;

    size_t site = name_frames(frames);
    pthread_mutex_lock(&lock);
    stack = gct_stack_table_define(&stacks, frames->methods, frames->positions.count, site);
    pthread_mutex_unlock(&lock);
    return stack;
}

/* Returns whether the walk should stop. */
static bool append(struct frames *frames, MonoMethod *method, int32_t offset)
{
    if (method) {
        frames->methods[frames->positions.count] = (uintptr_t)method;
        gct_mono_add_position(&frames->positions, method, offset);
    }
    size_t count = frames->positions.count;
    if (frames->is_short && method && count - 1 + FRAMES_FROM_SITE < frames->limit &&
        mono_method_get_token(method) != 0 && gct_mono_role_of_method(method) == GCT_ROLE_PROGRAM)
        frames->limit = count - 1 + FRAMES_FROM_SITE;
    return count == frames->limit;
}

static mono_bool add_frame(MonoMethod *method, int32_t native_offset, int32_t il_offset,
                           mono_bool managed, void *data)
{
    (void)il_offset, (void)managed;
    return append(data, method, native_offset);
}

/* Adds no frames unless the first is one of the wrappers through which managed code allocates.
 * Those run no managed code, so the walk cannot have jumped over any to reach them. */
static mono_bool add_allocating_frame(MonoMethod *method, int32_t native_offset, int32_t il_offset,
                                      mono_bool managed, void *data)
{
    struct frames *frames = data;
    if (frames->positions.count == 0 && method &&
        !strstr(mono_method_get_name(method), "_gc_alloc")) {
        frames->marked = method;
        return true;
    }
    return add_frame(method, native_offset, il_offset, managed, data);
}

/* Adds no frames if Mono's own walk has begun at the right one after all. That walk is better,
 * because it also finds the type arguments of shared generic code. */
static mono_bool add_unwound_frame(MonoMethod *method, MonoDomain *domain, void *code, int offset,
                                   void *data)
{
    (void)domain, (void)code;
    const struct frames *frames = data;
    return (frames->positions.count == 0 && method == frames->marked) ||
           append(data, method, offset);
}

/* The wrapper through which the runtime invokes a method boxes its result. If no managed code has
 * asked for that call, the stack has only wrappers, and the allocator's would be taken as the site.
 */
static void drop_lone_allocator(struct frames *frames)
{
    size_t count = frames->positions.count;
    if (count < 2 || count > ALLOCATOR_FRAMES + 1 ||
        frames->positions.activities[count - 1] != GCT_MONO_CREATING_OBJECT)
        return;
    MonoMethod *caller = (MonoMethod *)(uintptr_t)frames->methods[count - 1];
    if (mono_method_get_token(caller) == 0) {
        frames->positions.count = 0;
        append(frames, caller, -1);
    }
}

static void walk_allocation(struct frames *frames)
{
    frames->marked = NULL;
    frames->positions.next_activity = GCT_MONO_CALLING;
    mono_stack_walk_no_il(add_allocating_frame, frames);
    drop_lone_allocator(frames);
    if (frames->positions.count == 0 && gct_mono_stack_has_spare_room(GCT_MONO_UNWINDING_BYTES))
        gct_mono_walk_from_native_code(add_unwound_frame, frames, &frames->positions.next_activity);
}

/* A short stack's methods may have no names yet, and a line needs that of its method. */
static void finish_short_stack(struct frames *frames)
{
    size_t count = frames->positions.count;
    for (size_t i = 0; i < count; i++) {
        MonoMethod *method = (MonoMethod *)(uintptr_t)frames->methods[i];
        gct_mono_name_method(method, method);
    }
    if (count < frames->limit || count == GCT_MAX_FRAMES)
        return;
    if (!atomic_load(&has_named_omission))
        gct_emit_method_name(callers_omitted, callers_omitted);
    atomic_store(&has_named_omission, true);
    frames->methods[count] = (uintptr_t)callers_omitted;
    gct_mono_add_position(&frames->positions, NULL, -1);
}

/* This is not inlined, because its caller must first check that the stack has room for `frames`. */
static __attribute__((noinline)) uint64_t walk(bool is_allocation, MonoMethod **innermost)
{
    GCT_OWN_WORK;
    struct frames frames;
    frames.is_short = only_pauses_have_stacks;
    frames.limit = GCT_MAX_FRAMES;
    frames.positions.count = 0;
    frames.positions.next_activity = GCT_MONO_RUNNING;
    if (is_allocation)
        walk_allocation(&frames);
    if (frames.positions.count == 0)
        mono_stack_walk_no_il(add_frame, &frames);
    if (innermost && frames.positions.count > 0)
        *innermost = (MonoMethod *)(uintptr_t)frames.methods[0];
    if (frames.is_short)
        finish_short_stack(&frames);
    return intern_stack(&frames);
}

static uint64_t walk_if_possible(bool is_allocation, MonoMethod **innermost)
{
    if (walking || !gct_mono_is_recording() || !atomic_load(&can_walk) || !mono_domain_get() ||
        !gct_mono_stack_has_room())
        return 0;
    walking = true;
    uint64_t stack = walk(is_allocation, innermost);
    walking = false;
    return stack;
}

uint64_t gct_mono_current_stack(void)
{
    return walk_if_possible(false, NULL);
}

uint64_t gct_mono_allocating_stack(void)
{
    return walk_if_possible(true, NULL);
}

uint64_t gct_mono_triggering_stack(bool is_allocation, MonoMethod **innermost)
{
    return walk_if_possible(is_allocation, innermost);
}

static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    gct_stack_table_abandon(&stacks);
    atomic_store(&has_named_omission, false);
}

void gct_mono_watch_stacks(const struct gct_config *config)
{
    only_pauses_have_stacks = config->level < GCT_LEVEL_SAMPLED;
    gct_stack_table_init(&stacks, config->limit);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    atomic_store(&can_walk, true);
}
