/* Imitates libgc under a C library for which no real libgc is available. With CLIENT defined, it is
 * instead a program that uses that imitation. */
#include <stdio.h>
#include <stdlib.h>

void GC_init(void);
void *GC_malloc(size_t size);

#ifdef CLIENT
int main(void)
{
    GC_init();
    printf("%d\n", *(int *)GC_malloc(sizeof(int)));
    return 7;
}
#else
unsigned GC_get_version(void)
{
    return 0x080202;
}

void GC_init(void)
{
    puts("initialised");
}

void *GC_malloc(size_t size)
{
    return calloc(1, size);
}
#endif
