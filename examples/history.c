/* A program on the Boehm collector that leaks: it adds to a history and never trims it.
 * Build it with `cc -g history.c -o history -lgc`. */
#include <gc.h>

struct entry {
    struct entry *next;
    char *text;
};

struct entry *history;

static void remember(void)
{
    struct entry *entry = GC_MALLOC(sizeof *entry);
    entry->text = GC_MALLOC_ATOMIC(100);
    entry->next = history;
    history = entry;
}

int main(void)
{
    GC_INIT();
    for (int i = 0; i < 100000; i++)
        remember();
}
