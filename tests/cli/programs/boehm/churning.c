/* Spends its CPU time on allocating and collecting a list. */
#include <gc.h>

void **volatile list;

__attribute__((noinline)) void churn(void)
{
    for (int i = 0; i < 20000; i++) {
        void **node = GC_MALLOC(2 * sizeof *node);
        *node = list;
        list = node;
    }
    GC_gcollect();
    list[1] = NULL;
}

int main(void)
{
    GC_INIT();
    for (int i = 0; i < 25; i++)
        churn();
    return 0;
}
