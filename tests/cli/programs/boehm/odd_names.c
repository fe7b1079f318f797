/* Works and allocates in four functions, whose symbols the test then renames. */
#include <gc/gc.h>

#include <time.h>

static void *volatile kept;

#define WORKER(function, size)                                            \
    __attribute__((noinline)) void function(void)                         \
    {                                                                     \
        kept = GC_MALLOC(size);                                           \
        for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;) \
            for (volatile int i = 0; i < 1000000; i++)                    \
                continue;                                                 \
    }

WORKER(crunch, 10)
WORKER(idle, 20)
WORKER(coldest, 30)
WORKER(versioned, 40)

int main(void)
{
    GC_INIT();
    crunch();
    idle();
    coldest();
    versioned();
    return 0;
}
