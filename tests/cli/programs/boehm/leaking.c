/* Leaks steadily, as the class Steady in workloads/leak-cases.cs does. The arguments are the number
 * of rounds, the KiB of garbage in each, and optionally "kill" or "healthy". A round loses about
 * 64 KiB, but in a healthy program only the first 20 rounds do.
 *
 * With the single argument "sites", it keeps a third of the objects of each of 24 sites instead. */
#include <gc/gc.h>

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SITE static __attribute__((noinline))

enum { OUT_OF_MEMORY = 3 };

static void *volatile lost;

static void keep(void **object)
{
    if (!object)
        _Exit(OUT_OF_MEMORY);
    *object = lost;
    lost = object;
}

SITE void lose(void)
{
    keep(GC_malloc(540));
}

SITE void waste(long bytes)
{
    for (; bytes > 0; bytes -= 2000)
        GC_malloc_atomic(2000);
}

#define SIX(X, a) X(a##1) X(a##2) X(a##3) X(a##4) X(a##5) X(a##6)
#define EACH_SITE(X) SIX(X, 1) SIX(X, 2) SIX(X, 3) SIX(X, 4)
#define DEFINE_SITE(number)                        \
    SITE void fill_##number(void)                  \
    {                                              \
        for (int i = 0; i < 300 * (number); i++) { \
            void *object = GC_malloc(250);         \
            if (i % 3 == 0)                        \
                keep(object);                      \
        }                                          \
    }
#define CALL_SITE(number) fill_##number();

EACH_SITE(DEFINE_SITE)

int main(int argc, char **argv)
{
    GC_INIT();
    if (strcmp(argv[1], "sites") == 0) {
        EACH_SITE(CALL_SITE)
        return 0;
    }
    const char *mode = argc > 3 ? argv[3] : "";
    for (long round = 0; round < strtol(argv[1], NULL, 10); round++) {
        bool loses = round < 20 || strcmp(mode, "healthy") != 0;
        for (int i = 0; loses && i < 120; i++)
            lose();
        waste(strtol(argv[2], NULL, 10) * 1024);
    }
    if (strcmp(mode, "kill") == 0)
        raise(SIGKILL);
    return 0;
}
