/* Spends known parts of its CPU time on its own code, in libgc's allocator and in collections. It
 * measures them with the kernel's clock, and prints the collector's share. */
#define GC_THREADS
#include <gc/gc.h>
#include <stdio.h>
#include <time.h>

enum { LIVE_NODES = 100000, NODE_BYTES = 32, BUFFER_BYTES = 1000 };

void **live;
volatile unsigned long sink;

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void checksum(void)
{
    for (int i = 0; i < 300000; i++)
        sink = sink * 31 + 7; /* the hot line */
}

__attribute__((noinline)) static void compute(void)
{
    checksum();
    sink++;
}

__attribute__((noinline)) static void churn(void)
{
    for (int i = 0; i < 1000; i++)
        sink = (unsigned long)GC_malloc(BUFFER_BYTES); /* the allocating line */
}

__attribute__((noinline)) static void tidy(void)
{
    GC_gcollect();
    sink++;
}

static double spend(double seconds, void (*work)(void))
{
    double start = cpu_seconds();
    while (cpu_seconds() - start < seconds)
        work();
    return cpu_seconds() - start;
}

int main(void)
{
    GC_INIT();
    GC_start_mark_threads();
    for (int i = 0; i < LIVE_NODES; i++) {
        void **node = GC_malloc(NODE_BYTES);
        *node = live;
        live = node;
    }
    double own = spend(0.4, compute);
    double collector = spend(0.3, churn) + spend(0.3, tidy);
    printf("%f\n", collector / (own + collector));
}
