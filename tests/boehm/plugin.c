/* A plugin that uses libgc, for host.c to load. */
#include <gc/gc.h>

static void *volatile KEPT;

static __attribute__((noinline)) void MAKE(void)
{
    KEPT = GC_MALLOC(100);
}

__attribute__((visibility("default"))) int run(int count)
{
    GC_INIT();
    for (int i = 0; i < count; i++)
        MAKE();
    GC_gcollect();
    return count;
}
