/* Works out the cause of each pause; see pause_causes.h. The evidence, from strongest to weakest:
 *
 *     1. what the thread is doing: our own collection, the shutdown, or the unload of a domain;
 *     2. the reason in SGen's log;
 *     3. where there is no log, as in mono-boehm, how the managed code has entered the runtime.
 *
 * SGen finishes a concurrent collection at whichever allocation comes along. So unless the program
 * asks for it, that pause gets the cause and the stack of the one that started the collection. */
#include "pause_causes.h"

#include "../common/kernel.h"
#include "collector_lock.h"
#include "detach.h"
#include "module.h"
#include "stale_addresses.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <mono/metadata/mono-gc.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>

/* The calling thread's latest pause. */
static __thread struct pause {
    uint64_t number;  /* among the thread's pauses */
    bool is_pending;  /* its cause is still to be logged */
    bool is_major;    /* as requested */
    bool is_serial;   /* as requested */
    bool has_reason;  /* SGen's log has spoken of it */
    bool needs_stack; /* so that `stack` is not yet known */
    enum gct_pause_cause cause;
    uint64_t stack;
    uint64_t started; /* the number of the concurrent collection that it started, or 0 */
} own __attribute__((tls_model("initial-exec")));

/* The cause of all the thread's pauses for now, or GCT_PAUSE_FOR_UNKNOWN. */
static __thread enum gct_pause_cause purpose __attribute__((tls_model("initial-exec")));

/* The latest concurrent collection. Only its stack is set without the collector's lock. */
static _Atomic uint64_t concurrent_number;
static enum gct_pause_cause concurrent_cause;
static _Atomic uint64_t concurrent_stack;

static bool has_degraded; /* the collector's lock guards this */

void gct_mono_collect_for(enum gct_pause_cause cause)
{
    enum gct_pause_cause before = purpose;
    purpose = cause;
    mono_gc_collect(mono_gc_max_generation());
    purpose = before;
}

void gct_mono_causes_note_shutdown(void)
{
    purpose = GCT_PAUSE_FOR_SHUTDOWN;
}

/* Mono starts a thread for each unload, and collects there before it raises any event. */
static bool is_unloading_domain(void)
{
    char name[GCT_KERNEL_NAME_BYTES] = "";
    return prctl(PR_GET_NAME, name) == 0 && strcmp(name, "Domain unloader") == 0;
}

static enum gct_pause_cause cause_of_reason(const char *reason)
{
    static const struct {
        const char *reason;
        enum gct_pause_cause cause;
    } causes[] = {
        {"Nursery full", GCT_PAUSE_FOR_ALLOCATION},
        {"user request", GCT_PAUSE_FOR_REQUEST},
        {"LOS overflow", GCT_PAUSE_FOR_LARGE_OBJECT},
        {"Minor allowance", GCT_PAUSE_FOR_ALLOCATION},
        {"Degraded mode overflow", GCT_PAUSE_FOR_ALLOCATION},
        {"mature allocation failure", GCT_PAUSE_FOR_ALLOCATION},
        {"pinned alloc failure", GCT_PAUSE_FOR_ALLOCATION},
        {"collect-before-alloc-triggered", GCT_PAUSE_FOR_OTHER},
    };
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
        if (strcmp(reason, causes[i].reason) != 0)
            continue;
        /* SGen gives the same reason for a small object that it puts straight into the major heap,
         * and does not say when it stops doing that. */
        bool is_in_doubt = causes[i].cause == GCT_PAUSE_FOR_LARGE_OBJECT && has_degraded;
        return is_in_doubt ? GCT_PAUSE_FOR_UNKNOWN : causes[i].cause;
    }
    return GCT_PAUSE_FOR_UNKNOWN;
}

static void note_reason(const char *reason)
{
    if (own.cause == GCT_PAUSE_FOR_UNKNOWN)
        own.cause = cause_of_reason(reason);
    own.has_reason = true;
}

/* If a major collection is forced, a serial one follows, and its line has the reason. A minor one
 * is forced only on request. */
static void note_concurrent_finish(void)
{
    own.has_reason = true;
    if (own.cause != GCT_PAUSE_FOR_UNKNOWN || (own.is_serial && own.is_major))
        return;
    if (own.is_serial) {
        own.cause = GCT_PAUSE_FOR_REQUEST;
        return;
    }
    own.cause = concurrent_cause;
    own.stack = atomic_load(&concurrent_stack);
    own.needs_stack = false;
}

void gct_mono_causes_note_line(const struct gct_mono_log_line *line)
{
    switch (line->kind) {
    case GCT_MONO_LOG_MINOR:
    case GCT_MONO_LOG_MAJOR:
        note_reason(line->reason);
        break;
    case GCT_MONO_LOG_CONCURRENT_START:
        note_reason(line->reason);
        own.started = atomic_fetch_add(&concurrent_number, 1) + 1;
        concurrent_cause = own.cause;
        atomic_store(&concurrent_stack, 0);
        break;
    case GCT_MONO_LOG_CONCURRENT_FINISH:
        note_concurrent_finish();
        break;
    case GCT_MONO_LOG_DEGRADED:
        has_degraded = true;
        break;
    case GCT_MONO_LOG_GAP:
        has_degraded = true;
        concurrent_cause = GCT_PAUSE_FOR_UNKNOWN;
        atomic_store(&concurrent_stack, 0);
        break;
    default:
        break;
    }
}

static bool is_request(MonoMethod *entry)
{
    MonoClass *class = mono_method_get_class(entry);
    const char *name = mono_method_get_name(entry);
    return mono_class_get_image(class) == mono_get_corlib() &&
           strcmp(mono_class_get_name(class), "GC") == 0 &&
           (strcmp(name, "InternalCollect") == 0 || strcmp(name, "GetTotalMemory") == 0);
}

/* Managed code allocates through Mono's wrappers, which have no token. */
static bool is_allocator(MonoMethod *entry)
{
    const char *name = mono_method_get_name(entry);
    return mono_method_get_token(entry) == 0 &&
           (strstr(name, "_gc_alloc") || strstr(name, "object_new") || strstr(name, "array_new"));
}

/* `entry` is the innermost managed frame, or NULL. */
static enum gct_pause_cause cause_without_log(MonoMethod *entry)
{
    if (entry && is_request(entry))
        return GCT_PAUSE_FOR_REQUEST;
    bool allocates = entry && is_allocator(entry);
    /* SGen forces every collection that is not for an allocation. Of those that are, a major one
     * may be for an object of either size. */
    bool is_certain =
        gct_mono_uses_boehm() ? allocates : !own.is_major && (allocates || !own.is_serial);
    return is_certain ? GCT_PAUSE_FOR_ALLOCATION : GCT_PAUSE_FOR_UNKNOWN;
}

static void log_cause(void)
{
    own.is_pending = false;
    if (own.stack == 0 && is_unloading_domain())
        own.cause = GCT_PAUSE_FOR_OTHER;
    if (own.started != 0 && own.started == atomic_load(&concurrent_number))
        atomic_store(&concurrent_stack, own.stack);
    if (own.cause != GCT_PAUSE_FOR_UNKNOWN || own.stack != 0)
        gct_emit_pause_cause(own.cause, own.stack);
}

static void walk_and_log(void)
{
    if (!own.is_pending || !gct_mono_is_recording())
        return;
    if (!own.needs_stack) {
        log_cause();
        return;
    }
    uint64_t number = own.number;
    MonoMethod *entry = NULL;
    uint64_t stack = gct_mono_triggering_stack(own.cause == GCT_PAUSE_FOR_ALLOCATION, &entry);
    /* Naming a method may allocate, and so begin another pause. */
    if (own.number == number) {
        own.stack = stack;
        if (!own.has_reason)
            own.cause = cause_without_log(entry);
        log_cause();
    }
    gct_mono_erase_stale_addresses();
}

void gct_mono_causes_begin_pause(bool is_major, bool is_serial)
{
    /* SGen may stop the world twice without releasing its lock, as when a requested minor
     * collection fills the major heap. An event can describe only the latest pause, so the first
     * one goes without its stack. */
    bool continues_request = own.is_pending && own.cause == GCT_PAUSE_FOR_REQUEST;
    if (own.is_pending)
        log_cause();
    own = (struct pause){.number = own.number + 1,
                         .is_pending = true,
                         .is_major = is_major,
                         .is_serial = is_serial,
                         .needs_stack = purpose == GCT_PAUSE_FOR_UNKNOWN,
                         .cause = continues_request ? GCT_PAUSE_FOR_REQUEST : purpose};
}

void gct_mono_causes_end_pause(bool has_collected)
{
    /* The runtime also stops the world to remove a domain's objects, or to verify the heap. */
    if (!has_collected && own.needs_stack) {
        own.cause = GCT_PAUSE_FOR_OTHER;
        own.needs_stack = false;
    }
    bool can_walk_later = own.needs_stack && gct_mono_run_after_unlock(walk_and_log);
    if (can_walk_later)
        return;
    if (own.needs_stack)
        own.cause = cause_without_log(NULL);
    log_cause();
}
