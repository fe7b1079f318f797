/* Allocates at the bottom of a mutual recursion, as many bytes as it is deep. Build it with -O0. */
#include <gc/gc.h>

static void *pong(int depth, size_t size);

static void *ping(int depth, size_t size)
{
    return depth == 1 ? GC_MALLOC(size) : pong(depth - 1, size);
}

static void *pong(int depth, size_t size)
{
    return ping(depth - 1, size);
}

int main(void)
{
    GC_INIT();
    return !ping(11, 11) || !ping(101, 101);
}
