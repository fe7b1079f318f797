/* unshare and setns for a program that is being recorded. The kernel refuses some of these calls to
 * a process that has several threads. So the recorder's threads exit before the call, and new ones
 * take over their work after it. Events stay in the rings meanwhile. */
#include "record/drain.h"
#include "record/fork.h"
#include "record/snapshot_schedule.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These namespaces apply only to children, and may be entered with any number of threads. A process
 * that has entered one can start no thread, so they are entered after our threads have restarted.
 * 0x80 is CLONE_NEWTIME, which glibc names only from 2.36 on. */
#define FOR_CHILDREN (CLONE_NEWPID | 0x80)

/* The two calls below use `syscall`, because the Boehm stubs interpose unshare and setns. The stubs
 * interpose `syscall` too, but take care not to call back into this file. */
typedef int namespace_call(int fd, int flags);

static int call_unshare(int fd, int flags)
{
    (void)fd;
    return (int)syscall(SYS_unshare, flags);
}

static int call_setns(int fd, int flags)
{
    return (int)syscall(SYS_setns, fd, flags);
}

/* Returns the recorder if its threads are all that keeps the process from being single-threaded.
 * Returns NULL if it has no threads, or if the program has several of its own. */
static struct gct_recorder *recorder_in_the_way(void)
{
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    if (!recorder || !gct_belongs_to_this_process(recorder))
        return NULL;
    struct gct_session *session = &recorder->session;
    size_t ours = gct_own_thread_is_there(gct_drain_thread(session)) +
                  gct_own_thread_is_there(&session->snapshots.requester);
    return ours > 0 && gct_count_threads() <= 1 + ours ? recorder : NULL;
}

static int call_without_our_threads(struct gct_recorder *recorder, namespace_call *call, int fd,
                                    int flags)
{
    /* Without /proc the program's other threads go unnoticed, and two could come here at once. */
    if (atomic_exchange(&recorder->session.replacing_threads, true))
        return call(fd, flags);
    int saved = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* The requester is stopped first, since a snapshot that it is taking needs the drain. */
    gct_schedule_suspend(&recorder->session.snapshots);
    /* A signal handler that exits or forks would wait for the drain, which only we can restart. */
    sigset_t before = gct_block_all_signals();
    gct_drain_suspend(recorder);

    int last_flags = flags & ~FOR_CHILDREN ? flags & FOR_CHILDREN : 0;
    int error = call(fd, flags & ~last_flags) == 0 ? 0 : errno;

    gct_drain_resume(recorder);
    gct_schedule_resume(recorder);
    atomic_store(&recorder->session.replacing_threads, false);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    errno = error ? error : saved;
    if (error)
        return -1;
    return last_flags ? call(fd, last_flags) : 0;
}

static int call_as_if_unrecorded(namespace_call *call, int fd, int flags)
{
    int saved = errno;
    if (call(fd, flags) == 0)
        return 0;
    int error = errno;
    struct gct_recorder *recorder =
        error == EINVAL || error == EUSERS ? recorder_in_the_way() : NULL;
    errno = recorder ? saved : error;
    return recorder ? call_without_our_threads(recorder, call, fd, flags) : -1;
}

int gct_unshare(int flags)
{
    /* CLONE_FILES would succeed with our threads running, but they would keep the descriptors of
     * the old table open. */
    struct gct_recorder *recorder = flags & CLONE_FILES ? recorder_in_the_way() : NULL;
    return recorder ? call_without_our_threads(recorder, call_unshare, -1, flags)
                    : call_as_if_unrecorded(call_unshare, -1, flags);
}

int gct_setns(int fd, int type)
{
    return call_as_if_unrecorded(call_setns, fd, type);
}
