/* A plugin for tests/boehm/host.c. It returns how often its libgc has collected, after making it
 * collect as often as it is told. */
#include <gc/gc.h>

static void *volatile kept;

int run(int count)
{
    GC_INIT();
    for (int i = 0; i < count; i++) {
        kept = GC_MALLOC(100);
        GC_gcollect();
    }
    return (int)GC_get_gc_no();
}
