/* Sets up two cases that could mislead a report: objects that only finalization keeps alive, and
 * two functions that share their code. It prints addresses as holders.c does. */
#include <gc/gc.h>

#include <stdio.h>

#define APART static __attribute__((noinline))

static void *volatile saved, *volatile apples, *volatile pears;

static void save(void *object, void *unused)
{
    (void)unused;
    saved = object;
}

/* libgc never finalizes an object that points at itself. */
APART void make_cycle(void)
{
    void **object = GC_MALLOC(1000);
    *object = object;
    GC_register_finalizer(object, save, NULL, NULL, NULL);
}

APART void make_family(void)
{
    void **parent = GC_MALLOC(16);
    *parent = GC_MALLOC(2000);
    GC_register_finalizer(parent, save, NULL, NULL, NULL);
    printf("child %lx\nthread 0\n", (unsigned long)GC_HIDE_POINTER(*parent));
}

#define MAKER(name)                   \
    APART void *name(void *next)      \
    {                                 \
        void **fruit = GC_MALLOC(32); \
        *fruit = next;                \
        return fruit;                 \
    }
MAKER(new_apple)
MAKER(new_pear)

int main(void)
{
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    apples = new_apple(apples);
    pears = new_pear(pears);
    for (int round = 1; round <= 8; round++) {
        for (int i = 0; i < 100; i++)
            make_cycle();
        if (round == 8)
            make_family();
        GC_gcollect();
    }
}
