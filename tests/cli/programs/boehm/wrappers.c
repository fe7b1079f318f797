/* Allocates only through wrappers, and keeps a known number of objects from each of its functions.
 * `pool_get` is a wrapper that only its author can know about. */
#include <gc/gc.h>

#include <stdlib.h>
#include <string.h>

#define CALLED static __attribute__((noinline))

enum { ORDERS = 3000, CUSTOMERS = 700, INVOICES = 50, RECEIPTS = 20, LEVELS = 12 };

struct node {
    struct node *left;
    struct node *right;
};

void *volatile orders[ORDERS];
void *volatile customers[CUSTOMERS];
void *volatile papers[INVOICES + RECEIPTS];
void *volatile tree;
void *volatile scratch;

CALLED void *xmalloc(size_t size)
{
    void *memory = GC_MALLOC(size);
    if (!memory)
        abort();
    return memory;
}

CALLED char *xstrdup(const char *text)
{
    char *copy = xmalloc(strlen(text) + 1);
    memcpy(copy, text, strlen(text) + 1);
    scratch = NULL;
    return copy;
}

CALLED void *pool_get(size_t size)
{
    return scratch = xmalloc(size);
}

CALLED void take_order(int i)
{
    orders[i] = xmalloc(1000);
}

CALLED void add_customer(int i)
{
    customers[i] = xstrdup("a customer");
}

CALLED void write_invoice(int i)
{
    papers[i] = pool_get(64);
}

CALLED void write_receipt(int i)
{
    papers[INVOICES + i] = pool_get(64);
}

CALLED void handle_request(void)
{
    scratch = xmalloc(1000);
}

CALLED struct node *grow(int levels)
{
    struct node *node = xmalloc(sizeof *node);
    if (levels > 1) {
        node->left = grow(levels - 1);
        node->right = grow(levels - 1);
    }
    return node;
}

int main(void)
{
    GC_INIT();
    tree = grow(LEVELS);
    for (int i = 0; i < ORDERS; i++) {
        take_order(i);
        for (int j = 0; j < 9; j++)
            handle_request();
        if (i < CUSTOMERS)
            add_customer(i);
        if (i < INVOICES)
            write_invoice(i);
        if (i < RECEIPTS)
            write_receipt(i);
        if (i % 200 == 0)
            GC_gcollect();
    }
    GC_gcollect();
    return 0;
}
