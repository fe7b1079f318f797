/* Creates conditions that are hard for a recorder, chosen by the argument. */
#define GC_THREADS
#include <gc/gc.h>

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define BUSY_THREADS 8
#define SHORT_THREADS 1000
#define UNDER_TIMER 500000

static atomic_int started;

static __attribute__((noinline)) void allocate(long count)
{
    for (long i = 0; i < count; i++) {
        void *volatile object = GC_MALLOC(48);
        if (!object)
            abort();
    }
}

static void *allocate_for_ever(void *unused)
{
    allocate(100);
    started++;
    for (;;)
        allocate(100);
    return unused;
}

static void exit_among_threads(void)
{
    pthread_t thread;
    for (int i = 0; i < BUSY_THREADS; i++)
        pthread_create(&thread, NULL, allocate_for_ever, NULL);
    while (started < BUSY_THREADS)
        usleep(100);
}

static void *allocate_briefly(void *unused)
{
    allocate(10);
    return unused;
}

static void run_short_threads(void)
{
    for (int i = 0; i < SHORT_THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, allocate_briefly, NULL);
        pthread_join(thread, NULL);
    }
}

static void on_tick(int signal)
{
    (void)signal;
    started = 1;
}

static void run_under_timer(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    errno = EDOM;
    allocate(UNDER_TIMER);
    int error = errno;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("ticked %d, errno kept %d\n", started, error == EDOM);
}

/* If one of the recorder's threads received the signal, it would kill the process. */
static void wait_for_own_signal(void)
{
    sigset_t set;
    int signal = 0;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGTERM);
    allocate(UNDER_TIMER);
    printf("waited %d\n", sigwait(&set, &signal) == 0 && signal == SIGTERM);
}

static void exit_in_collection(GC_EventType phase)
{
    if (phase == GC_EVENT_MARK_END)
        exit(6);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    GC_INIT();
    puts(what);
    if (strcmp(what, "exit") == 0)
        exit_among_threads();
    if (strcmp(what, "short-threads") == 0)
        run_short_threads();
    if (strcmp(what, "timer") == 0)
        run_under_timer();
    if (strcmp(what, "sigwait") == 0)
        wait_for_own_signal();
    if (strcmp(what, "exit-in-collection") == 0) {
        GC_set_on_collection_event(exit_in_collection);
        GC_gcollect();
    }
    exit(6);
}
