/* A library that is not libgc, but has a function with one of libgc's names. */
#pragma GCC visibility push(default)

__attribute__((noinline)) int GC_init(int a, int b, int c)
{
    return a + b * c;
}

int run(int count)
{
    return GC_init(count, 2, 3);
}
