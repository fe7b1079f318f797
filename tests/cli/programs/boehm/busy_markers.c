/* A libgc program that leaks from one function, and whose marker threads do much of the work. */
#define GC_THREADS
#include <gc/gc.h>
#include <time.h>

enum { BLOCKS = 200, BLOCK_BYTES = 40000, LEAK_BYTES = 200 };

void **leaked;
void **blocks;

__attribute__((noinline)) static void leak(void)
{
    void **node = GC_malloc(LEAK_BYTES);
    *node = leaked;
    leaked = node;
}

static double cpu_seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
    GC_INIT();
    GC_start_mark_threads();
    blocks = GC_malloc(BLOCKS * sizeof *blocks);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = GC_malloc(BLOCK_BYTES);
    /* Continue until the marker threads have used enough CPU time, however busy the machine is. */
    while (cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds(CLOCK_THREAD_CPUTIME_ID) < 0.3) {
        leak();
        GC_gcollect();
    }
}
