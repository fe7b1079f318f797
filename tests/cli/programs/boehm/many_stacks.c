/* Allocates COUNT times, each under a stack of its own, and prints the memory that it then has.
 *
 *     many_stacks COUNT [kill] */
#include <gc/gc.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 40 };

static void *volatile kept;
static volatile int turns;

static void turn_left(int depth);
static void turn_right(int depth);

static __attribute__((noinline)) void allocate(void)
{
    kept = GC_MALLOC_ATOMIC(16);
}

static inline __attribute__((always_inline)) void go_on(int depth)
{
    if (depth == 0)
        allocate();
    else if (rand() % 2)
        turn_left(depth - 1);
    else
        turn_right(depth - 1);
}

static __attribute__((noinline)) void turn_left(int depth)
{
    go_on(depth);
    turns++;
}

static __attribute__((noinline)) void turn_right(int depth)
{
    go_on(depth);
    turns--;
}

int main(int argc, char **argv)
{
    GC_INIT();
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        turn_left(DEPTH);
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "RssAnon:", strlen("RssAnon:")) == 0)
            printf("%ld\n", strtol(line + strlen("RssAnon:"), NULL, 10) * 1024);
    fflush(stdout);
    if (argc > 2)
        raise(SIGKILL);
    return 0;
}
