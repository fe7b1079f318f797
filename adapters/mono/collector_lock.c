/* Finds the collector's lock, and notices when it is released; see collector_lock.h. */
#include "collector_lock.h"

#include "module.h"

#include <errno.h>
#include <mono/metadata/mono-gc.h>
#include <pthread.h>
#include <stdatomic.h>

/* mono-boehm exports the lock of its libgc. */
extern __attribute__((weak)) pthread_mutex_t GC_allocate_ml;

static pthread_mutex_t *_Atomic collector_lock;

static __thread struct {
    bool is_watching;
    pthread_mutex_t *last_unlocked;
    void (*work)(void);
} own __attribute__((tls_model("initial-exec")));

static __attribute__((noinline)) int unlock_and_work(pthread_mutex_t *mutex)
{
    int result = pthread_mutex_unlock(mutex);
    own.last_unlocked = mutex;
    if (mutex == atomic_load(&collector_lock)) {
        int saved_errno = errno;
        own.is_watching = false;
        own.work();
        errno = saved_errno;
    }
    return result;
}

static int on_unlock(pthread_mutex_t *mutex)
{
    return own.is_watching ? unlock_and_work(mutex) : pthread_mutex_unlock(mutex);
}

/* SGen does not export its lock, but releasing it is the last thing that this function does. */
static pthread_mutex_t *find_sgens_lock(void)
{
    own.is_watching = true;
    (void)mono_gc_get_used_size();
    own.is_watching = false;
    return own.last_unlocked;
}

void gct_mono_find_collector_lock(void)
{
    if (GCT_MONO_REDIRECT("pthread_mutex_unlock", on_unlock))
        atomic_store(&collector_lock, gct_mono_uses_boehm() ? &GC_allocate_ml : find_sgens_lock());
}

bool gct_mono_run_after_unlock(void (*work)(void))
{
    own.work = work;
    own.is_watching = atomic_load(&collector_lock) != NULL;
    return own.is_watching;
}
