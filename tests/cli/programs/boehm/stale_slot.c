/* Keeps a list in a global variable. Its stack also points to a freed slot that points into the
 * list, as the slot of a dead object does until it is swept. */
#include <gc/gc.h>

#include <string.h>

#define APART static __attribute__((noinline))

struct cell {
    struct cell *next;
    void *item;
};

static struct cell *volatile items;

APART void *make_item(void)
{
    void *volatile item = GC_MALLOC(200);
    return item;
}

APART void **fill(void)
{
    for (int i = 0; i < 100; i++) {
        struct cell *cell = GC_MALLOC(sizeof *cell);
        *cell = (struct cell){items, make_item()};
        items = cell;
    }
    void **slot = GC_MALLOC(64);
    GC_FREE(slot);
    slot[1] = items->next->next;
    return slot;
}

APART void wipe_stack(void)
{
    char area[32768];
    explicit_bzero(area, sizeof area);
}

int main(void)
{
    GC_INIT();
    void **volatile slot = fill();
    wipe_stack();
    GC_gcollect();
    return slot == NULL;
}
