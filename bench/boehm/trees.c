/* Builds and drops expression trees until it has made about as many nodes as its argument says, on
 * malloc or, with WITH_LIBGC, on libgc. Its stacks are a dozen frames deep, and of many shapes. */
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_LIBGC
#include <gc/gc.h>
#define ALLOCATE GC_MALLOC
#else
#define ALLOCATE malloc
#endif

#define DEPTH 9

struct node {
    struct node *left, *right;
    long value;
};

static long nodes;

// NOLINTNEXTLINE(misc-no-recursion)
static __attribute__((noinline)) struct node *build(int depth)
{
    struct node *node = ALLOCATE(sizeof *node);
    node->value = nodes++;
    node->left = depth > 0 ? build(depth - 1) : NULL;
    node->right = depth > 0 ? build(depth - 1) : NULL;
    return node;
}

// NOLINTNEXTLINE(misc-no-recursion)
static long consume(struct node *node)
{
    if (!node)
        return 0;
    long sum = node->value + consume(node->left) + consume(node->right);
#ifndef WITH_LIBGC
    free(node);
#endif
    return sum;
}

int main(int argc, char **argv)
{
    long sum = 0;
    for (long wanted = argc > 1 ? strtol(argv[1], NULL, 10) : 0; nodes < wanted;)
        sum += consume(build(DEPTH));
    printf("%ld\n", sum);
    return 0;
}
