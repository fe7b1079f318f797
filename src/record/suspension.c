/* Suspends and resumes the prompter and the drain, in the order that each depends on. */
#include "record/suspension.h"

#include "record/drain.h"

#include <pthread.h>

bool gct_suspend_own_threads(struct gct_recorder *recorder)
{
    if (atomic_exchange(&recorder->session.threads_suspended, true))
        return false;
    int saved = errno;
    /* The prompter goes first, since a snapshot that it is taking needs the drain. */
    gct_snapshots_suspend(&recorder->session.snapshots);
    gct_drain_suspend(recorder);
    errno = saved;
    return true;
}

void gct_resume_own_threads(struct gct_recorder *recorder)
{
    int saved = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    gct_drain_resume(recorder);
    gct_snapshots_resume(recorder);
    atomic_store(&recorder->session.threads_suspended, false);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
}
