/* Stands in for libgc beside a C library for which no real one is at hand. With CLIENT it is
 * instead a program that uses it. */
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
