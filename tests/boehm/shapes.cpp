/* Allocates as C++ programs do: through libgc's inline operators and allocators, and in a lambda.
 */
#include <gc/gc_allocator.h>

namespace geometry
{

struct Circle {
    double radius[5];
};

Circle *volatile circles[100];

template <typename Shape> __attribute__((noinline)) Shape *make(int size)
{
    Shape *shape = gc_allocator<Shape>().allocate(1); // a template
    shape->radius[0] = size;
    return shape;
}

static inline __attribute__((always_inline)) void *inlined()
{
    return GC_MALLOC_ATOMIC(72); // inlined
}

} // namespace geometry

int main()
{
    GC_INIT();
    auto lambda = [](int size) __attribute__((noinline))
    {
        void *volatile object = GC_MALLOC(size); // a lambda
        return object;
    };
    for (int i = 0; i < 100; i++) {
        geometry::circles[i] = geometry::make<geometry::Circle>(i);
        if (!geometry::inlined() || !lambda(88))
            return 1;
    }
    GC_gcollect();
}
