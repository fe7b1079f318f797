/* Keeps large objects alive only by pointers beyond their ends, and prints how many libgc kept. */
#include <gc/gc.h>
#include <stdio.h>

#define COUNT 50

char *beyond[COUNT];
static GC_hidden_pointer links[COUNT];

static __attribute__((noinline)) void make(void)
{
    for (int i = 0; i < COUNT; i++) {
        char *object = GC_malloc(2400);
        links[i] = GC_HIDE_POINTER(object);
        GC_general_register_disappearing_link((void **)&links[i], object);
        beyond[i] = object + 3000;
    }
}

int main(void)
{
    GC_INIT();
    make();
    GC_gcollect();
    int kept = 0;
    for (int i = 0; i < COUNT; i++)
        kept += links[i] != 0;
    printf("%d\n", kept);
    return 0;
}
