/* Records threads and their names. Mono identifies a thread by its pthread_t, and may name it from
 * another thread, but events carry the kernel's thread id. So we keep a search tree from one to the
 * other for the running threads. */
#include "base/sorted.h"
#include "detach.h"
#include "module.h"
#include "overflow.h"
#include "transient_roots.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct thread {
    uintptr_t handle;
    uint64_t id;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *threads;
static bool is_child;

static int compare_handles(const void *left, const void *right)
{
    return gct_order(((const struct thread *)left)->handle, ((const struct thread *)right)->handle);
}

static struct thread *find_thread(uintptr_t handle)
{
    struct thread **found = tfind(&(struct thread){.handle = handle}, &threads, compare_handles);
    return found ? *found : NULL;
}

static void forget_thread(uintptr_t handle)
{
    pthread_mutex_lock(&lock);
    struct thread *thread = find_thread(handle);
    if (thread)
        tdelete(thread, &threads, compare_handles);
    pthread_mutex_unlock(&lock);
    free(thread);
}

static void remember_own_thread(uintptr_t handle)
{
    forget_thread(handle);
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return;
    *thread = (struct thread){handle, gct_thread_id()};
    pthread_mutex_lock(&lock);
    if (!tsearch(thread, &threads, compare_handles))
        free(thread);
    pthread_mutex_unlock(&lock);
}

/* Mono raises this on the new thread itself. */
static void on_started(MonoProfiler *profiler, uintptr_t handle)
{
    (void)profiler;
    gct_mono_note_stack_end();
    if (!gct_mono_is_recording())
        return;
    gct_emit_thread_register((const void *)handle);
    remember_own_thread(handle);
}

static void on_stopped(MonoProfiler *profiler, uintptr_t handle)
{
    (void)profiler;
    if (!gct_mono_is_recording())
        return;
    gct_emit_thread_unregister((const void *)handle);
    forget_thread(handle);
}

/* If a thread is named before it runs, Mono raises this again once it does. */
static void on_named(MonoProfiler *profiler, uintptr_t handle, const char *name)
{
    (void)profiler;
    if (!gct_mono_is_recording())
        return;
    pthread_mutex_lock(&lock);
    const struct thread *thread = find_thread(handle);
    uint64_t id = thread ? thread->id : 0;
    pthread_mutex_unlock(&lock);
    /* In a forked child the tree starts empty, so it lacks the thread that forked. */
    if (id == 0 && handle == (uintptr_t)pthread_self() && is_child)
        id = gct_thread_id();
    if (id != 0)
        gct_emit_thread_name(id, name);
    gct_mono_name_transient_stack((const void *)handle, name ? name : "");
}

/* Another thread may have been changing the tree at the fork, and no other thread exists here. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    threads = NULL;
    is_child = true;
}

void gct_mono_watch_threads(MonoProfilerHandle handle)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
    mono_profiler_set_thread_started_callback(handle, on_started);
    mono_profiler_set_thread_stopped_callback(handle, on_stopped);
    mono_profiler_set_thread_name_callback(handle, on_named);
}
