/* Defines frames, types and stacks in the trace; see code_ids.h.
 *
 * A frame identifies a call in one build of one module. So a plugin that is loaded again keeps its
 * frames, and a different plugin at the same address gets new ones. All generated code counts as
 * one frame. The program's size therefore bounds the number of frames and types, and the stack
 * table has a bound of its own.
 *
 * An era is the time between two calls of dlclose, during which an address always means the same
 * code. */
#include "code_ids.h"

#include "../common/stack_table.h"
#include "unwinding.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_REMEMBERED (1U << 16)
#define HEADER_PAGE_BYTES 4096U

_Static_assert(GCT_CACHE_VALUE_LIMIT(GCT_CACHE_TYPES) <= 1U << GCT_BOEHM_TYPE_BITS,
               "Every type that the cache can hold must fit in an object's info.");

/* Guards the tables below. A thread that holds it never calls libgc or waits for the dynamic
 * linker, and a collection never takes it. The child of a raw clone must not take it, because the
 * thread that held it may not exist there. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_pair_table frames; /* keyed by the call's address and its module's fingerprint */
static struct gct_pair_table types;  /* keyed by frame and kind */
static struct gct_stack_table stacks;

/* These two are caches. Their keys come from addresses, and so include the era. `walks` maps a hash
 * of all the addresses that a stack walk found to the stack's number. It saves a look-up for each
 * frame, which would slow Nix by 2% because the tables leave the processor's caches between
 * samples. */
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
    gct_pair_table_clear(&types);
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
static uint64_t frame_of(uint64_t address, uint64_t era)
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

void gct_boehm_name_kind(unsigned kind, char name[GCT_BOEHM_KIND_NAME_BYTES])
{
    static const char *const names[GCT_KIND_BATCHED] = {
        [GCT_KIND_ATOMIC] = "atomic",
        [GCT_KIND_NORMAL] = "normal",
        [GCT_KIND_UNCOLLECTABLE] = "uncollectable",
        [GCT_KIND_ATOMIC_UNCOLLECTABLE] = "atomic uncollectable",
        [GCT_KIND_TYPED] = "typed",
        [GCT_KIND_GCJ] = "gcj",
        [GCT_KIND_FINALIZED] = "finalized",
    };
    kind %= GCT_KIND_BATCHED;
    if (names[kind])
        snprintf(name, GCT_BOEHM_KIND_NAME_BYTES, "%s", names[kind]);
    else
        snprintf(name, GCT_BOEHM_KIND_NAME_BYTES, "kind %u", kind);
}

static uint32_t type_of(uint64_t frame, unsigned kind)
{
    const struct gct_pair key = {frame, kind};
    uint64_t type = gct_pair_table_get(&types, key);
    if (type != 0 || frame == 0 || types.count + 1 == GCT_CACHE_VALUE_LIMIT(GCT_CACHE_TYPES) ||
        (type = add_numbered(&types, key)) == 0)
        return (uint32_t)type;
    char name[GCT_BOEHM_KIND_NAME_BYTES];
    gct_boehm_name_kind(kind, name);
    gct_emit(GCT_EV_native_site,
             (const gct_value[]){gct_u64(type), gct_u64(frame), gct_text(name),
                                 gct_flag(kind >= GCT_KIND_BATCHED)},
             4);
    return (uint32_t)type;
}

uint32_t gct_boehm_find_type(uintptr_t caller, unsigned kind)
{
    if (is_busy)
        return 0;
    if (!gct_wants(GCT_LEVEL_GC)) {
        gct_boehm_release_code_ids();
        return 0;
    }
    struct callers_state state = enter();
    pthread_mutex_lock(&lock);
    uint32_t type = type_of(frame_of(caller - 1, current_era()), kind);
    pthread_mutex_unlock(&lock);
    leave(state);
    if (type != 0)
        gct_cache_put(GCT_CACHE_TYPES, gct_boehm_site_key(caller, kind), type);
    return type;
}

/* Returns the number of the stack whose addresses are in `calls`, and may overwrite them. */
static uint64_t stack_of(uint64_t *calls, size_t count)
{
    uint64_t era = current_era();
    XXH128_hash_t hash = XXH3_128bits(calls, count * sizeof *calls);
    const struct gct_pair key = {hash.low64, hash.high64 + era};
    uint64_t stack = gct_pair_table_get(&walks, key);
    if (stack != 0)
        return stack;
    for (size_t i = 0; i < count; i++)
        if ((calls[i] = frame_of(calls[i], era)) == 0)
            return 0;
    stack = gct_stack_table_define(&stacks, calls, count, 0);
    if (era != 0)
        remember(&walks, key, stack);
    return stack;
}

uint64_t gct_boehm_current_stack(uintptr_t caller)
{
    if (is_busy || !gct_wants(GCT_LEVEL_GC))
        return 0;
    struct callers_state state = enter();
    uint64_t calls[GCT_BOEHM_MAX_FRAMES];
    size_t count = gct_boehm_unwind(caller, calls);
    pthread_mutex_lock(&lock);
    uint64_t stack = stack_of(calls, count);
    pthread_mutex_unlock(&lock);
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
    gct_stack_table_init(&stacks, config->limit);
    return gct_caches_create() &&
           pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}
