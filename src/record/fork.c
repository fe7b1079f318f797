/* The recorder's fork handlers. */
#include "record/fork.h"

#include "record/sample_pool.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* before_fork sets these for the handlers that run after the fork, on the same thread. */
static __thread bool fork_is_watched __attribute__((tls_model("initial-exec")));
static __thread struct gct_recorder *forking_recorder __attribute__((tls_model("initial-exec")));

static void before_fork(void)
{
    fork_is_watched = !atomic_load(&gct_system_calls_are_filtered);
    if (!fork_is_watched)
        return;
    atomic_store(&gct_self.forking_from, getpid());
    gct_detach_write_cursor();
    forking_recorder = atomic_load(&gct_current_recorder);
    if (forking_recorder)
        atomic_fetch_add(&forking_recorder->session.forks_under_way, 1);
    /* The child inherits only the names that are in blocks. */
    gct_flush();
    gct_gate_before_fork();
}

static void after_fork_in_parent(void)
{
    if (!fork_is_watched)
        return;
    gct_gate_after_fork_in_parent();
    if (forking_recorder)
        atomic_fetch_sub(&forking_recorder->session.forks_under_way, 1);
    atomic_store(&gct_self.forking_from, 0);
}

static void forget_session(struct gct_recorder *recorder)
{
    struct gct_trace_file *file = &recorder->session.file;
    if (gct_is_recording(recorder)) {
        memcpy(recorder->parent.path, file->path, sizeof file->path);
        recorder->parent.trace_id = file->committed.trace_id;
        recorder->parent.name_blocks = atomic_load(&file->committed_name_blocks);
        recorder->parent.pid = recorder->session.pid;
    }
    gct_file_forget(file);
    gct_descriptor_close(&recorder->session.task_folder);
    gct_descriptor_close(&recorder->session.memory_usage);
    gct_resident_meter_close(&recorder->session.resident);
    /* The child must not answer requests for snapshots of its parent. */
    gct_descriptor_close(&recorder->session.snapshots.descriptor);
    recorder->session = (struct gct_session){.pid = getpid()};
    atomic_store(&recorder->state,
                 gct_wants(GCT_LEVEL_GC) ? GCT_RECORDER_FORKED : GCT_RECORDER_ENDED);
}

/* Resets the session for the child. A second call after the same fork does nothing. */
static void become_child(void)
{
    /* Neither a signal handler nor a cancellation may find this half done. */
    int saved = errno;
    int cancel_state = 0;
    sigset_t before = gct_block_all_signals();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    if (atomic_exchange(&gct_self.forking_from, 0) != 0 && recorder) {
        atomic_store(&gct_self.recorder, NULL);
        forget_session(recorder);
        gct_pool_after_fork();
    }
    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved;
}

void gct_become_child_if_forked(void)
{
    if (atomic_load(&gct_self.forking_from) != getpid())
        become_child();
}

static void after_fork_in_child(void)
{
    if (!fork_is_watched)
        return;
    gct_gate_after_fork_in_child();
    become_child();
}

static void install_handlers(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void gct_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
}
