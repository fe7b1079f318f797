/* Leaks while libgc collects incrementally, with a time limit too short for marking to finish in
 * one pause. */
#define GC_THREADS
#include <gc/gc.h>

#include <stdio.h>

#define ROUNDS 6
#define LINKS_A_ROUND 10000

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
    /* Start collections explicitly. How often libgc would collect by itself depends on the size of
     * the loaded libraries. */
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LINKS_A_ROUND; i++)
            leak();
        GC_start_incremental_collection();
        while (GC_collect_a_little())
            continue;
    }
    leak();
    printf("incremental %d\n", GC_is_incremental_mode());
}
