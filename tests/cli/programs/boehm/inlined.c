/* Allocates in inlined functions. A build can link this file twice, so as to have two units. */
#include <gc.h>

#ifndef ENTRY
#define ENTRY main
#endif

#define INLINE static inline __attribute__((always_inline))

static void *volatile sink;
static volatile int is_wanted = 1;

/* The unlikely branch is moved away, so the function has several ranges of code. */
INLINE void make_leaf(int size)
{
    if (__builtin_expect(is_wanted, 0))
        sink = GC_MALLOC(size); // the leaf
    sink = NULL;
}

INLINE void make_tree(int size)
{
    make_leaf(size); // the tree
}

__attribute__((weak)) int second(void);

int ENTRY(void)
{
    GC_INIT();
    make_tree((int)sizeof __func__ * 100); // the entry
    return sizeof __func__ == sizeof "main" && second ? second() : 0;
}
