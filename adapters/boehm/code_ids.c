/* Defines frames and stacks in the trace, and guards the site types; see code_ids.h.
 *
 * A native frame identifies a call in one build of one module. So a plugin that is loaded again
 * keeps its frames, and a different plugin at the same address gets new ones. All generated code
 * counts as one frame. The program's size therefore bounds the number of frames. The stack table
 * and the site types have bounds of their own.
 *
 * An era is the time between two calls of dlclose, during which an address always means the same
 * code. */
#include "code_ids.h"

#include "../common/own_work.h"
#include "../common/stack_table.h"
#include "address_cache.h"
#include "following.h"
#include "languages/current.h"
#include "languages/places.h"
#include "recursion.h"
#include "unwinding.h"
#include "walk_cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_REMEMBERED (1U << 16)
#define ALLOCATIONS_BEFORE_STACK 1000U
#define HEADER_PAGE_BYTES 4096U
#define MAX_WAIT_SECONDS 1

_Static_assert(GCT_BOEHM_SITE_TYPE_LIMIT <= GCT_CACHE_VALUE_LIMIT(GCT_CACHE_TYPES),
               "Every site type must fit in its cache.");

/* The frames that a walk has found, innermost first. Each is a native address or a language's
 * place. */
struct walk {
    uint64_t frames[GCT_MAX_FRAMES];
    size_t count;
};

/* Guards the tables below and those of site_types.h. A thread that holds it never calls libgc or
 * waits for the dynamic linker, and it is never taken with the world stopped. The child of a raw
 * clone must not take it, because the thread that held it may not exist there. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_pair_table frames; /* keyed by the call's address and its module's fingerprint */
static struct gct_stack_table stacks;

/* These two are caches. Their keys come from addresses, and so include the era. `walks` maps a hash
 * of all the addresses that a stack walk found to the type and, for a sample, the stack. It saves a
 * look-up for each frame, which would slow Nix by 2% because the tables leave the processor's
 * caches between samples. */
static struct gct_pair_table frames_by_address;
static struct gct_pair_table walks;

static pid_t owner; /* the process for which the lock and the tables are valid */
static void (*_Atomic when_recording_is_over)(void);

/* Guards against re-entry. This file calls malloc, and the program's malloc may be built on
 * libgc. */
static GCT_BOEHM_THREAD_LOCAL bool is_busy;
static GCT_BOEHM_THREAD_LOCAL bool has_locked_for_fork;

struct callers_state {
    int error;
    int cancel_state;
};

static struct callers_state enter(void)
{
    struct callers_state state = {.error = errno};
    is_busy = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel_state);
    return state;
}

static void leave(struct callers_state state)
{
    pthread_setcancelstate(state.cancel_state, NULL);
    is_busy = false;
    errno = state.error;
}

/* Returns 0 during a dlclose, when nothing may be cached. */
static uint64_t current_era(void)
{
    return gct_boehm_is_in_dlclose() ? 0 : 1 + gct_boehm_dlclose_count();
}

static void remember(struct gct_pair_table *table, struct gct_pair key, uint64_t value)
{
    if (table->count == MAX_REMEMBERED)
        gct_pair_table_clear(table);
    gct_pair_table_put(table, key, value);
}

void gct_boehm_release_code_ids(void)
{
    void (*when_over)(void) =
        when_recording_is_over ? atomic_exchange(&when_recording_is_over, NULL) : NULL;
    if (!when_over)
        return;
    when_over();
    if (getpid() != owner)
        return;
    struct callers_state state = enter();
    pthread_mutex_lock(&lock);
    gct_pair_table_clear(&frames);
    gct_boehm_forget_site_types();
    gct_stack_table_forget(&stacks);
    gct_pair_table_clear(&frames_by_address);
    gct_pair_table_clear(&walks);
    pthread_mutex_unlock(&lock);
    leave(state);
}

/* Adds a new key, and returns the number that it gets, counting from 1. Returns 0 if there is no
 * memory. */
static uint64_t add_numbered(struct gct_pair_table *table, struct gct_pair key)
{
    gct_pair_table_put(table, key, table->count + 1);
    return gct_pair_table_get(table, key);
}

/* Identifies a build of a library by its path and its first page, which holds the build id. The
 * program itself is never unloaded, so it needs no fingerprint. */
static uint64_t fingerprint_of(const struct dl_find_object *module)
{
    const char *name = module->dlfo_link_map->l_name;
    return *name ? XXH3_64bits_withSeed(module->dlfo_map_start, HEADER_PAGE_BYTES,
                                        XXH3_64bits(name, strlen(name)))
                 : 0;
}

/* Returns 0 if there is no memory. */
static uint64_t native_frame_of(uint64_t address, uint64_t era)
{
    uint64_t frame = gct_pair_table_get(&frames_by_address, (struct gct_pair){address, era});
    if (frame != 0)
        return frame;
    void *call = (void *)(uintptr_t)address;
    struct dl_find_object module;
    bool is_generated = _dl_find_object(call, &module) != 0;
    const struct gct_pair key = is_generated ? (struct gct_pair){0, 0}
                                             : (struct gct_pair){address, fingerprint_of(&module)};
    frame = gct_pair_table_get(&frames, key);
    if (frame == 0 && (frame = add_numbered(&frames, key)) != 0)
        gct_emit(GCT_EV_native_frame,
                 (const gct_value[]){gct_u64(frame), gct_addr(gct_note_module(call) ? call : NULL)},
                 2);
    if (frame != 0 && era != 0 && !is_generated)
        remember(&frames_by_address, (struct gct_pair){address, era}, frame);
    return frame;
}

/* Replaces the addresses and places by the numbers of their frames. Returns false if there is no
 * memory. */
static bool number_frames(uint64_t *found, size_t count, uint64_t era)
{
    for (size_t i = 0; i < count; i++) {
        found[i] = found[i] & GCT_LANGUAGE_PLACE_FLAG ? gct_language_frame_of(found[i])
                                                      : native_frame_of(found[i], era);
        if (found[i] == 0)
            return false;
    }
    return true;
}

/* Returns false if the language has no frames, so that the native stack has to do. */
static inline bool walk_language(uintptr_t caller, size_t capacity, enum gct_stack_purpose purpose,
                                 struct walk *walk)
{
    struct gct_language_stack stack = {walk->frames, 0, capacity, purpose};
    gct_language_walk_allocation(caller, &stack);
    walk->count = stack.count;
    return stack.count > 0;
}

/* The slow path of type_of. It overwrites the frames. */
static __attribute__((noinline)) uint32_t define_type(uint64_t *found, size_t count,
                                                      struct gct_boehm_site_kind kind, uint64_t key)
{
    GCT_OWN_WORK;
    struct callers_state state = enter();
    pthread_mutex_lock(&lock);
    uint64_t era = current_era();
    uint32_t type = (uint32_t)gct_pair_table_get(&walks, (struct gct_pair){key, era});
    if (type == 0) {
        count = gct_boehm_fit_stack(found, count);
        if (number_frames(found, count, era))
            type = gct_boehm_site_type(&stacks, found, count, kind);
        if (type != 0 && era != 0)
            remember(&walks, (struct gct_pair){key, era}, type);
    }
    pthread_mutex_unlock(&lock);
    leave(state);
    if (type != 0)
        gct_cache_put(GCT_CACHE_TYPES, key, type);
    gct_boehm_erase_dead_frames();
    return type;
}

static inline uint32_t type_of(uint64_t *found, size_t count, struct gct_boehm_site_kind kind)
{
    uint64_t key = gct_boehm_hash_distinct(found, count, gct_boehm_site_kind_key(kind));
    uint32_t type = gct_cache_get(GCT_CACHE_TYPES, key);
    return type != 0 ? type : define_type(found, count, kind, key);
}

/* Call this under the lock. It overwrites the frames. */
static struct gct_boehm_origin origin_of(uint64_t *found, size_t count,
                                         struct gct_boehm_site_kind kind)
{
    uint64_t era = current_era();
    XXH128_hash_t hash = XXH3_128bits(found, count * sizeof *found);
    const struct gct_pair key = {hash.low64 ^ gct_boehm_site_kind_key(kind), hash.high64 + era};
    uint64_t both = gct_pair_table_get(&walks, key);
    if (both != 0 || !number_frames(found, count, era))
        return (struct gct_boehm_origin){both % (1U << GCT_BOEHM_TYPE_BITS),
                                         both >> GCT_BOEHM_TYPE_BITS};
    /* The stack comes first, so that a new type can share its definition. */
    uint64_t stack = gct_stack_table_define_whole(&stacks, found, count);
    uint32_t type = gct_boehm_site_type(&stacks, found, count, kind);
    if (stack == 0)
        stack = gct_boehm_stack_of_site_type(type);
    if (type != 0 && era != 0)
        remember(&walks, key, stack << GCT_BOEHM_TYPE_BITS | type);
    return (struct gct_boehm_origin){type, stack};
}

static bool may_define(void)
{
    if (gct_wants(GCT_LEVEL_GC))
        return !is_busy;
    if (!is_busy)
        gct_boehm_release_code_ids();
    return false;
}

static struct gct_boehm_site_kind site_kind(uintptr_t caller, unsigned kind)
{
    return (struct gct_boehm_site_kind){kind, gct_language_name_kind(caller, kind)};
}

/* At the level `gc` no sample looks the stack up. A thread's first allocations must not, because a
 * malloc that is built on libgc makes them while pthread_getattr_np holds the thread's lock. */
static inline void look_up_own_stack_in_time(void)
{
    static GCT_BOEHM_THREAD_LOCAL unsigned allocations;
    if (__builtin_expect(++allocations != ALLOCATIONS_BEFORE_STACK, 1))
        return;
    struct callers_state state = enter();
    gct_boehm_look_up_own_stack();
    leave(state);
}

/* Returns 0 if the language has no frames. */
static __attribute__((noinline)) uint32_t type_by_language(uintptr_t caller, unsigned kind)
{
    struct walk walk;
    return walk_language(caller, gct_boehm_site_reach(), GCT_STACK_FOR_TYPE, &walk)
               ? type_of(walk.frames, walk.count, site_kind(caller, kind))
               : 0;
}

static __attribute__((noinline)) uint32_t type_by_unwinding(uintptr_t caller,
                                                            struct gct_boehm_site_kind kind,
                                                            size_t reach,
                                                            const struct gct_walk_search *search)
{
    uint64_t calls[GCT_BOEHM_MAX_REACH];
    if (!gct_walk_cache_wants_entry())
        return type_of(calls, gct_boehm_unwind(caller, calls, reach), kind);
    struct gct_stack_reads reads;
    uint32_t type =
        type_of(calls, gct_boehm_unwind_noting_reads(caller, calls, reach, &reads), kind);
    if (type != 0)
        gct_walk_cache_put(search, &reads, type);
    return type;
}

uint32_t gct_boehm_current_type(uintptr_t caller, unsigned kind)
{
    if (!may_define())
        return 0;
    look_up_own_stack_in_time();
    uint32_t type = gct_language_has_stacks() ? type_by_language(caller, kind) : 0;
    if (type != 0)
        return type;
    struct gct_boehm_site_kind named_kind = site_kind(caller, kind);
    size_t reach = gct_boehm_site_reach();
    struct gct_walk_search search = {.base = (uintptr_t)__builtin_frame_address(0)};
    search.key = gct_boehm_site_kind_key(named_kind) + caller * 0xbf58476d1ce4e5b9U +
                 search.base * 0x94d049bb133111ebU + reach;
    type = gct_walk_cache_get(&search);
    return type != 0 ? type : type_by_unwinding(caller, named_kind, reach, &search);
}

uint32_t gct_boehm_callers_type(uintptr_t caller, unsigned kind)
{
    return may_define() ? type_of(&(uint64_t){caller - 1}, 1, site_kind(caller, kind)) : 0;
}

struct gct_boehm_origin gct_boehm_current_origin(uintptr_t caller, unsigned kind)
{
    if (!may_define())
        return (struct gct_boehm_origin){0};
    struct callers_state state = enter();
    gct_boehm_look_up_own_stack();
    struct walk walk;
    if (!walk_language(caller, GCT_MAX_FRAMES, GCT_STACK_FOR_SAMPLE, &walk))
        walk.count = gct_boehm_unwind(caller, walk.frames, GCT_MAX_FRAMES);
    size_t count = gct_boehm_fit_stack(walk.frames, walk.count);
    struct gct_boehm_site_kind named_kind = site_kind(caller, kind);
    pthread_mutex_lock(&lock);
    struct gct_boehm_origin origin = origin_of(walk.frames, count, named_kind);
    pthread_mutex_unlock(&lock);
    leave(state);
    return origin;
}

/* The holder of our lock may be waiting for libgc's, which the caller holds. That happens if it is
 * forking, or if its malloc is built on libgc. The program may also have suspended it. So the wait
 * has a limit, and after one that reaches it, we do not wait again. */
static bool lock_inside_libgc(void)
{
    static bool has_waited_in_vain; /* guarded by libgc's lock */
    if (pthread_mutex_trylock(&lock) == 0)
        return true;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += MAX_WAIT_SECONDS;
    has_waited_in_vain = has_waited_in_vain || pthread_mutex_timedlock(&lock, &deadline) != 0;
    return !has_waited_in_vain;
}

uint64_t gct_boehm_stack_of_pause(uint64_t *calls, size_t count)
{
    if (count == 0 || is_busy)
        return 0;
    struct callers_state state = enter();
    struct gct_language_stack places = {calls, 0, GCT_MAX_FRAMES, GCT_STACK_FOR_PAUSE};
    gct_language_walk_allocation((uintptr_t)calls[0] + 1, &places);
    count = gct_boehm_fit_stack(calls, places.count > 0 ? places.count : count);
    uint64_t stack = 0;
    if (lock_inside_libgc()) {
        if (number_frames(calls, count, current_era()))
            stack = gct_stack_table_define(&stacks, calls, count, 0);
        pthread_mutex_unlock(&lock);
    }
    leave(state);
    return stack;
}

/* This runs before the recorder's own fork handler, so the child's tables match the definitions
 * that its trace inherits. */
static void before_fork(void)
{
    if (is_busy || !gct_wants(GCT_LEVEL_GC))
        return;
    pthread_mutex_lock(&lock);
    has_locked_for_fork = is_busy = true;
}

static void after_fork_in_parent(void)
{
    if (!has_locked_for_fork)
        return;
    has_locked_for_fork = is_busy = false;
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
    if (has_locked_for_fork)
        owner = getpid();
    after_fork_in_parent();
}

bool gct_boehm_watch_code(const struct gct_config *config, void (*when_over)(void))
{
    owner = getpid();
    when_recording_is_over = when_over;
    /* The stacks of samples and those of types each get half of the room for definitions. */
    gct_stack_table_init(&stacks, config->limit / 2);
    gct_boehm_prepare_site_types(config->limit);
    return gct_caches_create() &&
           pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}
