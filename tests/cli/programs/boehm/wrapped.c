/* Allocates through wrappers, and in functions whose names only look like those of wrappers. */
#include <gc.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

void *volatile sink;

static void *checked(void *object)
{
    if (!object)
        abort();
    return object;
}

APART void *xmalloc(size_t size)
{
    return checked(GC_MALLOC(size));
}

APART char *xstrdup(const char *text)
{
    size_t size = strlen(text) + 1;
    return checked(memcpy(xmalloc(size), text, size));
}

APART static void *safe_calloc(size_t count, size_t size)
{
    return checked(GC_MALLOC(count * size));
}

static inline void *gc_alloc_atomic(size_t size)
{
    return checked(GC_MALLOC_ATOMIC(size));
}

APART void *lisp_malloc(size_t size)
{
    return checked(GC_MALLOC_ATOMIC(size + 1));
}

APART void parse(void)
{
    sink = xmalloc(100); // parse
    sink = xstrdup("text");
    sink = safe_calloc(3, 100);
    sink = gc_alloc_atomic(400);
}

APART void intern(void)
{
    sink = lisp_malloc(500);
}

APART void *alloc_node(void)
{
    return checked(xmalloc(600));
}

APART void *new_list(size_t size)
{
    return checked(xmalloc(size + 2));
}

APART void *pool_alloc(size_t size)
{
    return checked(xmalloc(size + 3));
}

APART void test_malloc(void)
{
    sink = GC_MALLOC(900);
}

int main(void)
{
    GC_INIT();
    parse();
    intern();
    sink = alloc_node();
    sink = new_list(700);
    sink = pool_alloc(800);
    test_malloc();
    return 0;
}
