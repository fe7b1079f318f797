/* Allocates COUNT times, each under a stack of its own, and prints the memory that it then has.
 *
 *     many_stacks COUNT           and exits
 *     many_stacks COUNT kill      and is killed
 *     many_stacks COUNT squeeze   and forbids itself more address space, goes on until its memory
 *                                 has halved or half a minute has passed, and prints it again */
#include <gc/gc.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { DEPTH = 40, PATIENCE_SECONDS = 30 };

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

static long status_bytes(const char *key)
{
    FILE *status = fopen("/proc/self/status", "r");
    long kib = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtol(line + strlen(key), NULL, 10);
    fclose(status);
    return kib * 1024;
}

static long allocate_often(long count, int depth)
{
    for (long i = 0; i < count; i++)
        turn_left(depth);
    return status_bytes("RssAnon:");
}

static long squeeze(long before)
{
    rlim_t size = (rlim_t)status_bytes("VmSize:");
    setrlimit(RLIMIT_AS, &(struct rlimit){size, size});
    /* Make only a few new stacks, for which the table finds no memory. Too many would fill the
     * table, which would then be emptied. */
    long now = allocate_often(1000, DEPTH);
    for (time_t end = time(NULL) + PATIENCE_SECONDS; now > before / 2 && time(NULL) < end;)
        now = allocate_often(1000, 0);
    return now;
}

int main(int argc, char **argv)
{
    GC_INIT();
    long bytes = allocate_often(strtol(argv[1], NULL, 10), DEPTH);
    printf("%ld\n", bytes);
    fflush(stdout);
    if (argc > 2 && strcmp(argv[2], "kill") == 0)
        raise(SIGKILL);
    if (argc > 2)
        printf("%ld\n", squeeze(bytes));
    return 0;
}
