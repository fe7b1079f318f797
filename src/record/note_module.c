/* gct_note_module, which logs a module for a caller that is not a signal handler and so can
 * wait. */
#include "record/modules.h"

#include <errno.h>
#include <signal.h>

/* A CPU sample that interrupts a write to the signal ring is lost. The first such write takes a
 * page fault, which makes that likely enough to matter, so signals wait. Faults cannot. */
static bool log_undisturbed(struct gct_module_log *log, const void *address)
{
    sigset_t held;
    sigset_t before;
    sigfillset(&held);
    sigdelset(&held, SIGBUS);
    sigdelset(&held, SIGSEGV);
    sigdelset(&held, SIGSYS);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    bool is_logged = gct_log_module_at(log, (uintptr_t)address);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_logged;
}

bool gct_note_module(const void *address)
{
    if (!gct_wants(GCT_LEVEL_GC))
        return false;
    int saved = errno;
    gct_thread_attach();
    struct gct_module_log *log = &atomic_load(&gct_current_recorder)->session.modules;
    bool is_logged = log_undisturbed(log, address);
    /* The event goes through the signal ring, which does not wait for room. */
    if (!is_logged) {
        gct_flush();
        is_logged = log_undisturbed(log, address);
    }
    errno = saved;
    return is_logged;
}
