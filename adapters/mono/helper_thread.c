/* Runs the module's thread; see helper_thread.h. */
#include "helper_thread.h"

#include "../common/own_work.h"
#include "clock.h"

#include <gctrail/record.h>

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_BYTES (1U << 20) /* enough for a collection */

static void (*on_tick)(void);
static void (*on_wake)(void);
static _Atomic uint32_t is_woken;

void gct_mono_wake_helper(void)
{
    atomic_store(&is_woken, true);
    syscall(SYS_futex, &is_woken, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void sleep_unless_woken(int64_t duration_ns)
{
    /* The system call takes two longs, whatever the size of time_t is. */
    const long duration[] = {(long)(duration_ns / GCT_MONO_SECOND_NS),
                             (long)(duration_ns % GCT_MONO_SECOND_NS)};
    syscall(SYS_futex, &is_woken, FUTEX_WAIT_PRIVATE, false, duration, NULL, 0);
}

static void *run(void *unused)
{
    GCT_OWN_WORK;
    pthread_setname_np(pthread_self(), "gctrail-mono");
    int64_t tick_ns = gct_mono_now_ns() + GCT_MONO_SECOND_NS;
    while (gct_wants(GCT_LEVEL_GC)) {
        int64_t now_ns = gct_mono_now_ns();
        if (now_ns >= tick_ns) {
            on_tick();
            tick_ns = gct_mono_now_ns() + GCT_MONO_SECOND_NS;
        } else if (atomic_exchange(&is_woken, false)) {
            on_wake();
        } else {
            sleep_unless_woken(tick_ns - now_ns);
        }
    }
    return unused;
}

bool gct_mono_start_helper(void (*tick)(void), void (*serve)(void))
{
    on_tick = tick;
    on_wake = serve;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    /* The thread inherits our signal mask, so Mono can suspend it and the recorder can sample it.
     * The ending signals are left to the other threads, because this one has to serve them. */
    sigset_t ending_signals;
    sigset_t before;
    sigemptyset(&ending_signals);
    sigaddset(&ending_signals, SIGINT);
    sigaddset(&ending_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &ending_signals, &before);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}
