/* Leaks while libgc collects incrementally, with no time for any marking to finish in one pause. */
#define GC_THREADS
#include <gc/gc.h>

#include <stdio.h>

#define LINKS 100000

static void *volatile leaked;

static __attribute__((noinline)) void leak(void)
{
    void **link = GC_MALLOC(64);
    *link = leaked;
    leaked = link;
}

int main(void)
{
    GC_set_markers_count(1);
    GC_INIT();
    GC_set_full_freq(0);
    GC_set_time_limit(0);
    GC_enable_incremental();
    for (int i = 0; i < LINKS; i++)
        leak();
    printf("incremental %d\n", GC_is_incremental_mode());
}
