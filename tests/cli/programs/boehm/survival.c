/* Allocates objects with four different fates, in an order that depends on the seed:
 *
 *     survival SEED STEPS
 *
 * For each allocating function it prints the bytes that it allocated, those that it held during a
 * collection, and those that it held during the last one. */
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_SLOTS 50000
#define SITE(name, size)                                        \
    static __attribute__((noinline)) GC_word *make_##name(void) \
    {                                                           \
        GC_word *volatile object = GC_MALLOC_ATOMIC(size);      \
        return object;                                          \
    }

SITE(fleeting, 48)
SITE(brief, 32)
SITE(queued, 64)
SITE(cached, 96)

static struct kind {
    const char *site;
    GC_word *(*make)(void);
    long size;
    long slot_count;
    long made;
    long survivors;
} kinds[] = {{"make_fleeting", make_fleeting, 48, 1, 0, 0},
             {"make_brief", make_brief, 32, MAX_SLOTS / 10, 0, 0},
             {"make_queued", make_queued, 64, MAX_SLOTS, 0, 0},
             {"make_cached", make_cached, 96, MAX_SLOTS / 2, 0, 0}};

/* Each object holds the number of collections before its birth. */
static GC_word *slots[4][MAX_SLOTS];

static void replace(struct kind *kind, GC_word **slot, GC_word *object)
{
    kind->survivors += *slot && **slot < GC_get_gc_no();
    *slot = object;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    GC_INIT();
    srandom((unsigned)strtoul(arguments[1], NULL, 10));
    for (int i = 1; i < 4; i++)
        kinds[i].slot_count -= random() % (kinds[i].slot_count * 9 / 10);
    for (long steps = strtol(arguments[2], NULL, 10); steps > 0; steps--) {
        long index = (int[]){0, 0, 0, 0, 0, 0, 1, 1, 2, 3}[random() % 10];
        struct kind *kind = &kinds[index];
        GC_word *object = kind->make();
        *object = GC_get_gc_no();
        long place = (index == 3 ? random() : kind->made) % kind->slot_count;
        replace(kind, &slots[index][place], object);
        kind->made++;
    }
    GC_gcollect();
    for (int i = 0; i < 4; i++) {
        long live = 0;
        for (long place = 0; place < kinds[i].slot_count; place++) {
            live += slots[i][place] != NULL;
            replace(&kinds[i], &slots[i][place], NULL);
        }
        long size = kinds[i].size;
        printf("%s %ld %ld %ld\n", kinds[i].site, kinds[i].made * size, kinds[i].survivors * size,
               live * size);
    }
    return 0;
}
