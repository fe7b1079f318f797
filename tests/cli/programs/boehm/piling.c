/* Keeps a list that grows with every request, among garbage. The argument is the number of
 * requests, each of which allocates about 8 KiB and keeps 1 KiB. Two callers use one wrapper. */
#include <gc.h>
#include <stdlib.h>

#ifndef KEEPS
#define KEEPS 1 /* with 0, nothing piles up */
#endif

struct node {
    struct node *next;
};

static struct node *volatile kept;
static void *volatile scratch;

__attribute__((noinline)) static struct node *new_node(void)
{
    struct node *node = GC_MALLOC(1000);
    node->next = KEEPS ? kept : NULL;
    return node;
}

__attribute__((noinline)) static void log_in(void)
{
    kept = new_node();
}

__attribute__((noinline)) static void subscribe(void)
{
    kept = new_node();
    scratch = NULL;
}

int main(int count, char **arguments)
{
    GC_INIT();
    long requests = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    for (long i = 0; i < requests; i++) {
        if (i % 2)
            log_in();
        else
            subscribe();
        scratch = GC_MALLOC_ATOMIC(7000);
    }
    return 0;
}
