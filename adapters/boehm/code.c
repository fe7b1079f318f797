#include "code.h"

#include "../common/pair_table.h"
#include "unwinding.h"

#include <gctrail/record.h>

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A frame's number is its address, and above that how many closings came before it. */
#define CLOSINGS_SHIFT 48
#define MAX_WALKS (1U << 18)
#define GONE UINT64_MAX /* in place of a number */

/* Not a static array, which every collection would scan. */
const struct gct_boehm_site *_Atomic *gct_boehm_recent_sites;

/* Its holder never calls libgc, and a collection never takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_pair_table frames; /* by return address */
static struct gct_pair_table sites;  /* by frame and kind */
static struct gct_pair_table stacks; /* by the caller's stack and the frame */
/* By a hash of all that a walk found. Between two samples the program empties the processor's
 * caches, and a look-up for each frame would cost Nix 2%. */
static struct gct_pair_table walks;
static uint64_t last_stack;
static uint32_t last_type;
static _Atomic uint64_t closings;

/* The program's malloc may be built on libgc. */
static GCT_BOEHM_THREAD_LOCAL bool is_busy;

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

static bool is_in_module(uintptr_t address)
{
    struct dl_find_object module;
    return _dl_find_object((void *)address, &module) == 0;
}

static uint64_t frame_of(uintptr_t return_address)
{
    const struct gct_pair key = {return_address, 0};
    uint64_t frame = gct_pair_table_get(&frames, key);
    if (frame != 0 && frame != GONE)
        return frame;
    const void *call = (const void *)(return_address - 1);
    frame = (uintptr_t)call | closings << CLOSINGS_SHIFT;
    gct_emit(GCT_EV_native_frame,
             (const gct_value[]){gct_u64(frame), gct_addr(gct_note_module(call) ? call : NULL)}, 2);
    gct_pair_table_put(&frames, key, frame);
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

static const struct gct_boehm_site *site_of(uintptr_t caller, unsigned kind)
{
    const struct gct_pair key = {frame_of(caller), kind};
    struct gct_boehm_site *site = (void *)(uintptr_t)gct_pair_table_get(&sites, key);
    if (site || last_type + 1 == 1U << GCT_BOEHM_TYPE_BITS || !(site = malloc(sizeof *site)))
        return site;
    *site = (struct gct_boehm_site){gct_boehm_site_key(caller, kind), ++last_type};
    char name[GCT_BOEHM_KIND_NAME_BYTES];
    gct_boehm_name_kind(kind, name);
    gct_emit(GCT_EV_native_site,
             (const gct_value[]){gct_u64(site->type), gct_u64(key.first), gct_text(name),
                                 gct_flag(kind >= GCT_KIND_BATCHED)},
             4);
    gct_pair_table_put(&sites, key, (uintptr_t)site);
    return site;
}

uint32_t gct_boehm_find_type(uintptr_t caller, unsigned kind)
{
    if (is_busy)
        return 0;
    struct callers_state state = enter();
    pthread_mutex_lock(&lock);
    const struct gct_boehm_site *site = site_of(caller, kind);
    if (site)
        atomic_store(gct_boehm_recent_site(site->key), site);
    pthread_mutex_unlock(&lock);
    leave(state);
    return site ? site->type : 0;
}

static uint64_t push_frame(uint64_t caller, uintptr_t return_address)
{
    const struct gct_pair key = {caller, frame_of(return_address)};
    uint64_t stack = gct_pair_table_get(&stacks, key);
    if (stack == 0) {
        stack = ++last_stack;
        gct_emit(GCT_EV_stack_frame,
                 (const gct_value[]){gct_u64(stack), gct_u64(caller), gct_u64(key.second)}, 3);
        gct_pair_table_put(&stacks, key, stack);
    }
    return stack;
}

/* Generated code has no unwind tables, so what seems to have called it is left out. */
static size_t count_trusted(const uintptr_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_in_module(addresses[i] - 1))
            return i + 1;
    return count;
}

static uint64_t intern_stack(const uintptr_t *addresses, size_t count)
{
    XXH128_hash_t hash = XXH3_128bits(addresses, count * sizeof *addresses);
    const struct gct_pair key = {hash.low64, hash.high64};
    uint64_t stack = gct_pair_table_get(&walks, key);
    if (stack != 0)
        return stack;
    for (size_t i = count_trusted(addresses, count); i-- > 0;)
        stack = push_frame(stack, addresses[i]);
    if (walks.count == MAX_WALKS)
        gct_pair_table_clear(&walks);
    gct_pair_table_put(&walks, key, stack);
    return stack;
}

uint64_t gct_boehm_current_stack(uintptr_t caller)
{
    if (is_busy)
        return 0;
    struct callers_state state = enter();
    uintptr_t addresses[GCT_BOEHM_MAX_FRAMES];
    size_t count = gct_boehm_unwind(caller, addresses);
    pthread_mutex_lock(&lock);
    uint64_t stack = intern_stack(addresses, count);
    pthread_mutex_unlock(&lock);
    leave(state);
    return stack;
}

static int read_unloads(struct dl_phdr_info *module, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = module->dlpi_subs;
    return 1;
}

static void forget_frames_outside_modules(void)
{
    bool has_lost_any = false;
    for (size_t i = 0; i < frames.capacity; i++) {
        struct gct_pair_entry *frame = &frames.entries[i];
        if (frame->value != 0 && frame->value != GONE && !is_in_module(frame->key.first - 1)) {
            frame->value = GONE;
            has_lost_any = true;
        }
    }
    if (!has_lost_any)
        return;
    gct_boehm_distrust_known_frames();
    gct_pair_table_clear(&walks);
    for (size_t i = 0; i < 1 << GCT_BOEHM_RECENT_SITE_BITS; i++)
        gct_boehm_recent_sites[i] = NULL;
}

void gct_boehm_forget_closed_code(void)
{
    uint64_t unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    pthread_mutex_lock(&lock);
    if (unloads > closings) {
        closings = unloads;
        forget_frames_outside_modules();
    }
    pthread_mutex_unlock(&lock);
}

uint64_t gct_boehm_closings(void)
{
    return closings;
}

/* This runs before the recorder's handler, so a child's tables match the names that it inherits. */
static void before_fork(void)
{
    gct_boehm_hold_unwinding();
    pthread_mutex_lock(&lock);
    is_busy = true;
}

static void after_fork_in_parent(void)
{
    is_busy = false;
    pthread_mutex_unlock(&lock);
    gct_boehm_resume_unwinding();
}

static void after_fork_in_child(void)
{
    is_busy = false;
    pthread_mutex_unlock(&lock);
    gct_boehm_resume_unwinding_in_child();
}

bool gct_boehm_watch_code(void)
{
    gct_boehm_recent_sites =
        calloc(1 << GCT_BOEHM_RECENT_SITE_BITS, sizeof *gct_boehm_recent_sites);
    return gct_boehm_recent_sites &&
           pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}
