/* Allocates garbage, then objects that it keeps, and then only computes. Each phase has its own
 * function, so a selection on the page must name a different one in each. */
#include <gc.h>
#include <stdio.h>

static void *volatile last;
static void **volatile list;

static __attribute__((noinline)) void churn(void)
{
    for (int i = 0; i < 100000; i++)
        last = GC_MALLOC_ATOMIC(200);
}

static __attribute__((noinline)) void keep(void)
{
    for (int i = 0; i < 100000; i++) {
        void **node = GC_MALLOC(120);
        *node = list;
        list = node;
    }
}

static __attribute__((noinline)) unsigned long compute(void)
{
    volatile unsigned long sum = 1;
    for (unsigned long i = 0; i < 60000000; i++)
        sum = sum * 31 + i;
    return sum;
}

int main(void)
{
    GC_INIT();
    churn();
    GC_gcollect();
    keep();
    GC_gcollect();
    printf("%lu\n", compute());
    GC_gcollect();
    return 0;
}
