/* A library whose functions keep the calling thread from answering a stop of the world. */
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static atomic_int holding;

/* sigisemptyset would not do, because in glibc 2.36 it overlooks the real-time signals. */
static bool has_pending_signal(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (sigismember(&pending, number) == 1)
            return true;
    return false;
}

/* Blocks all signals until `milliseconds` after the first has arrived. */
void hold_signals(int milliseconds)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    holding++;
    while (!has_pending_signal())
        usleep(1000);
    usleep((useconds_t)milliseconds * 1000);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Mono exports these. Between them a thread counts as running managed code. */
extern void *mono_threads_enter_gc_unsafe_region(void **stack) __attribute__((weak));
extern void mono_threads_exit_gc_unsafe_region(void *cookie, void **stack) __attribute__((weak));

/* Passes no safe point of Mono for this long. */
void avoid_safe_points(int milliseconds)
{
    void *stack = NULL;
    void *cookie = mono_threads_enter_gc_unsafe_region(&stack);
    holding++;
    usleep((useconds_t)milliseconds * 1000);
    mono_threads_exit_gc_unsafe_region(cookie, &stack);
}

void await_holders(int count)
{
    while (holding < count)
        usleep(1000);
}
