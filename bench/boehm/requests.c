/* Asks for as many collections as its argument says, of a heap that is nearly empty. They are the
 * shortest that libgc makes, so they show what recording adds to each. */
#include <gc/gc.h>

#include <stdlib.h>

#define DEPTH 16

static void *volatile kept;

// NOLINTNEXTLINE(misc-no-recursion)
static __attribute__((noinline)) void collect_at(int depth)
{
    if (depth > 0)
        collect_at(depth - 1);
    else
        GC_gcollect();
    kept = GC_MALLOC(sizeof(long));
}

int main(int argc, char **argv)
{
    GC_INIT();
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        collect_at(DEPTH);
    return 0;
}
