/* A user of libgc with a bug: it keeps its only pointers to some objects in malloc's memory, which
 * libgc does not scan. It prints the address of one that has been freed and overwritten. */
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VICTIMS = 100, BYTES = 40 };

static char **victims;
static void *volatile sink;

__attribute__((noinline)) static void make_victims(void)
{
    for (int i = 0; i < VICTIMS; i++)
        victims[i] = memset(GC_MALLOC(BYTES), 'v', BYTES);
}

__attribute__((noinline)) static void churn(void)
{
    for (int i = 0; i < 100000; i++) {
        /* Collect explicitly. How often libgc collects by itself depends on the size of the roots,
         * which ASan enlarges. */
        if (i % 5000 == 0)
            GC_gcollect();
        sink = memset(GC_MALLOC(BYTES), 'c', BYTES);
    }
}

int main(void)
{
    GC_INIT();
    victims = calloc(VICTIMS, sizeof *victims);
    make_victims();
    GC_gcollect();
    churn();
    for (int i = VICTIMS / 2; i < VICTIMS; i++) {
        if (*victims[i] == 'c') {
            printf("%p\n", (void *)victims[i]);
            return 0;
        }
    }
    return 1;
}
