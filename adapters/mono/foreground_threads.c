/* Keeps track of Mono's thread objects; see foreground_threads.h.
 *
 * The event for a thread's start comes too late, because Thread.Start may return before it. But
 * SGen registers a root that pins each thread object, from its creation to the thread's end. We
 * keep the addresses of those roots in a search tree, and read the threads' states through them. */
#include "foreground_threads.h"

#include "base/sorted.h"
#include "detach.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <string.h>

#define PINNING_ROOT_NAME "Thread Pinning Reference"

/* The flags of System.Threading.ThreadState. */
enum { BACKGROUND = 4, UNSTARTED = 8, STOPPED = 16 };

static _Atomic bool is_counting;

/* Guards the rest. A thread that holds it never reaches a safepoint. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *roots;
static bool knows_all_threads;
static uint32_t state_offset;
static bool has_found_one;

static int compare_addresses(const void *left, const void *right)
{
    return gct_order((uintptr_t)left, (uintptr_t)right);
}

static void on_register(MonoProfiler *profiler, const mono_byte *start, uintptr_t size,
                        MonoGCRootSource source, const void *key, const char *name)
{
    (void)profiler, (void)size, (void)key;
    if (source != MONO_ROOT_SOURCE_THREADING || !name || strcmp(name, PINNING_ROOT_NAME) != 0 ||
        !gct_mono_is_recording())
        return;
    pthread_mutex_lock(&lock);
    /* The root of the main thread proves that this version of Mono works as we expect. */
    if (!atomic_load(&is_counting))
        knows_all_threads = true;
    else if (!tsearch(start, &roots, compare_addresses))
        knows_all_threads = false;
    pthread_mutex_unlock(&lock);
}

static void on_unregister(MonoProfiler *profiler, const mono_byte *start)
{
    (void)profiler;
    if (!gct_mono_is_recording())
        return;
    pthread_mutex_lock(&lock);
    tdelete(start, &roots, compare_addresses);
    pthread_mutex_unlock(&lock);
}

static void look_at_thread(const void *node, VISIT visit, int depth)
{
    (void)visit, (void)depth;
    const char *const *root = *(const char *const *const *)node;
    int32_t state = STOPPED;
    if (*root)
        memcpy(&state, *root + state_offset, sizeof state);
    has_found_one |= (state & (BACKGROUND | UNSTARTED | STOPPED)) == 0;
}

bool gct_mono_may_have_foreground_threads(void)
{
    MonoClass *class =
        mono_class_from_name(mono_get_corlib(), "System.Threading", "InternalThread");
    MonoClassField *state = class ? mono_class_get_field_from_name(class, "state") : NULL;
    if (!state || !gct_mono_is_recording())
        return true;
    uint32_t offset = mono_field_get_offset(state);
    pthread_mutex_lock(&lock);
    state_offset = offset;
    has_found_one = !knows_all_threads;
    twalk(roots, look_at_thread);
    bool found = has_found_one;
    pthread_mutex_unlock(&lock);
    return found;
}

void gct_mono_count_later_threads(void)
{
    atomic_store(&is_counting, true);
}

/* Another thread may have been changing the tree at the fork. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    roots = NULL;
    knows_all_threads = false;
}

void gct_mono_watch_foreground_threads(MonoProfilerHandle handle)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
    mono_profiler_set_gc_root_register_callback(handle, on_register);
    mono_profiler_set_gc_root_unregister_callback(handle, on_unregister);
}
