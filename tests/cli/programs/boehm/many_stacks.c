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

enum { DEPTH = 50, PATIENCE_SECONDS = 30 };

static void *volatile kept;
static volatile int turns;

static inline void go_on(int depth);

#ifdef USES_WRAPPERS
static __attribute__((noinline)) void *xmalloc(size_t size)
{
    return kept = GC_MALLOC_ATOMIC(size);
}

static __attribute__((noinline)) void *xcalloc(size_t count, size_t size)
{
    return memset(xmalloc(count * size), 0, count * size);
}
#endif

static __attribute__((noinline)) void allocate(void)
{
#ifdef USES_WRAPPERS
    kept = xcalloc(2, 8);
#else
    kept = GC_MALLOC_ATOMIC(16);
#endif
}

/* With few functions, the stacks would differ only in rounds of recursion, which are folded. */
#define EIGHT(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define TURNS(F) EIGHT(F, 1) EIGHT(F, 2) EIGHT(F, 3) EIGHT(F, 4)
#define DEFINE_TURN(n)                                        \
    static __attribute__((noinline)) void turn_##n(int depth) \
    {                                                         \
        go_on(depth);                                         \
        turns += n;                                           \
    }
#define NAME_TURN(n) turn_##n,
TURNS(DEFINE_TURN)

static inline __attribute__((always_inline)) void go_on(int depth)
{
    static void (*const ways[])(int) = {TURNS(NAME_TURN)};
    if (depth == 0)
        allocate();
    else
        ways[(size_t)rand() % (sizeof ways / sizeof *ways)](depth - 1);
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
        turn_10(depth);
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
