/* Each program in this folder allocates in `early`, reads the FIFO `gate`, and then allocates in
 * code that has not run before. In this one, that code is in a second file named util.c. */
#include <gc.h>
#include <stdio.h>

void late(void);

static __attribute__((noinline)) void early(void)
{
    for (int i = 0; i < 2000; i++)
        GC_MALLOC(4096);
}

int main(void)
{
    GC_INIT();
    early();
    fgetc(fopen("gate", "r"));
    late();
    return 0;
}
