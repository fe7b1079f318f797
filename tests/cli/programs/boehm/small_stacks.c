/* Runs on a small stack, and prints how many bytes of it were used.
 *
 *     small_stacks spin       a coroutine computes, on the first thread and on another
 *     small_stacks allocate   a coroutine allocates and collects
 *     small_stacks start      like allocate, but the coroutine makes the first call to libgc
 *     small_stacks handler    prints whether a handler of the program's ran on the thread's stack
 */
#define GC_THREADS
#include <gc/gc.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_BYTES = 128 * 1024, UNUSED = 0xa5 };

static unsigned char *stack;
static void *volatile kept;

/* The sampler may need 50 ms to find a new thread, so this runs several times as long. */
static void spin(void)
{
    for (volatile long i = 0; i < 600000000; i++)
        continue;
}

static void allocate(void)
{
    GC_INIT();
    for (int i = 0; i < 1000; i++)
        kept = GC_MALLOC(1000);
    GC_gcollect();
}

static void *run_coroutine(void *function)
{
    memset(stack, UNUSED, STACK_BYTES);
    ucontext_t back;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    context.uc_link = &back;
    makecontext(&context, (void (*)(void))function, 0);
    swapcontext(&back, &context);
    size_t unused = 0;
    while (stack[unused] == UNUSED)
        unused++;
    printf("%zu\n", STACK_BYTES - unused);
    return NULL;
}

static void tell_stack(int signal)
{
    (void)signal;
    stack_t alternate;
    sigaltstack(NULL, &alternate);
    puts(alternate.ss_flags & SS_ONSTACK ? "alternate" : "own");
}

static void *raise_signal(void *unused)
{
    raise(SIGUSR1);
    return unused;
}

static void run_on_both_threads(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, argument);
    pthread_join(thread, NULL);
    routine(argument);
}

int main(int argc, char **argv)
{
    (void)argc;
    /* The coroutine's stack lies within the thread's stack, so that libgc can find the end of what
     * it must scan. */
    unsigned char room[STACK_BYTES];
    stack = room;
    if (strcmp(argv[1], "start") != 0)
        GC_INIT();
    if (strcmp(argv[1], "spin") == 0) {
        run_on_both_threads(run_coroutine, spin);
    } else if (strcmp(argv[1], "handler") == 0) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = tell_stack, .sa_flags = SA_ONSTACK},
                  NULL);
        run_on_both_threads(raise_signal, NULL);
    } else {
        run_coroutine(allocate);
    }
    stack = NULL;
    return 0;
}
