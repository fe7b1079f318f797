/* The second act of ../net/util.c. */
#include <gc.h>

void late(void);

void late(void)
{
    for (int i = 0; i < 2000; i++)
        GC_MALLOC_ATOMIC(4096);
}
