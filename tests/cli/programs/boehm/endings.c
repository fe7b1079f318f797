/* Builds a list that only `main` holds, says "ready", and then waits for a signal. The first
 * argument says how it waits, and the second what it does about SIGINT and SIGTERM. Anything that
 * it prints afterwards shows that it has outlived the wait. */
#define GC_THREADS
#include <gc.h>

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define ITEMS 2000
#define IS(word, text) (strcmp(word, text) == 0)

static void say(const char *line)
{
    if (write(STDOUT_FILENO, line, strlen(line)) < 0)
        _exit(9);
}

static __attribute__((noinline)) void **make_item(void *next)
{
    void **item = GC_MALLOC(64);
    *item = next;
    return item;
}

static void *churn(void *unused)
{
    for (;;)
        GC_reachable_here(GC_MALLOC(48));
    return unused;
}

static void handle(int number)
{
    (void)number;
    say("handled\n");
    _exit(7);
}

static void raise_again(int number)
{
    say("handled\n");
    signal(number, SIG_DFL);
    raise(number);
}

static void prepare(const char *habit, int number)
{
    if (IS(habit, "handle"))
        signal(number, handle);
    if (IS(habit, "raise-again"))
        signal(number, raise_again);
    if (IS(habit, "ignore"))
        signal(number, SIG_IGN);
    if (IS(habit, "inspect")) {
        struct sigaction old;
        sigaction(number, NULL, &old);
        if (old.sa_handler != SIG_DFL || signal(number, handle) != SIG_DFL)
            say("not the default\n");
        sigaction(number, &old, NULL);
    }
}

static void sleep_long(void)
{
    say("ready\n");
    poll(NULL, 0, 100000);
}

static void *sleep_with_lock(void *unused)
{
    sleep_long();
    return unused;
}

static void sleep_in_coroutine(void)
{
    static ucontext_t caller, coroutine;
    static char stack[1 << 18];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, sleep_long, 0);
    swapcontext(&caller, &coroutine);
}

static void kill_a_child(void)
{
    pid_t child = fork();
    if (child == 0)
        for (;;)
            pause();
    int status = 0;
    kill(child, SIGTERM);
    waitpid(child, &status, 0);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGTERM)
        say("the child survived\n");
}

static void wait_in(const char *way)
{
    pthread_t thread;
    for (int i = 0; i < 2 && IS(way, "threads"); i++)
        pthread_create(&thread, NULL, churn, NULL);
    if (IS(way, "fork"))
        kill_a_child();
    if (IS(way, "disabled"))
        GC_disable();
    if (IS(way, "lock")) {
        GC_allow_register_threads();
        GC_call_with_alloc_lock(sleep_with_lock, NULL);
    } else if (IS(way, "coroutine")) {
        sleep_in_coroutine();
    } else if (IS(way, "sleep") || IS(way, "fork") || IS(way, "disabled")) {
        sleep_long();
    } else {
        say("ready\n");
    }
    if (IS(way, "read"))
        (void)getchar();
    if (IS(way, "raise"))
        raise(SIGTERM);
    if (IS(way, "allocate") || IS(way, "threads"))
        churn(NULL);
    for (volatile unsigned spins = 0; IS(way, "compute");)
        while (++spins % 1000000 != 0)
            continue;
}

int main(int argc, char **argv)
{
    GC_INIT();
    void **volatile list = NULL;
    for (int i = 0; i < ITEMS; i++)
        list = make_item(list);
    prepare(argc > 2 ? argv[2] : "", SIGINT);
    prepare(argc > 2 ? argv[2] : "", SIGTERM);
    wait_in(argv[1]);
    say("awake\n");
    exit(list ? 0 : 1);
}
