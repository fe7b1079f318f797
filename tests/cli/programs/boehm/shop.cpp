/* Allocates through standard containers, allocators, and each kind of operator new. */
#include <gc/gc_allocator.h>
#include <gc/gc_cpp.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

namespace shop
{

void *volatile sink;

template <typename T> struct TracedAllocator {
    using value_type = T;
    APART T *allocate(std::size_t count)
    {
        return static_cast<T *>(sink = GC_MALLOC(count * sizeof(T)));
    }
    void deallocate(T *, std::size_t)
    {
    }
};

using Prices = std::map<std::string, std::vector<int, gc_allocator<int>>>;

class Order : public gc
{
    char *notes;

  public:
    APART Order() : notes(new char[300]) // a constructor
    {
    }
};

APART void fill_vector()
{
    std::vector<int, gc_allocator<int>> numbers;
    while (numbers.size() < 100)
        numbers.push_back(1); // a vector
    sink = numbers.data();
}

APART void fill_own_vector()
{
    std::vector<long, TracedAllocator<long>> numbers(50);
    sink = numbers.data();
}

APART void fill_map(Prices &prices, const std::string &name)
{
    prices[name + " and enough text to need the heap"].resize(10);
}

APART void new_order()
{
    sink = new Order; // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): libgc frees it
}

} // namespace shop

int main()
{
    GC_INIT();
    shop::Prices prices;
    shop::fill_vector();
    shop::fill_own_vector();
    shop::fill_map(prices, "tea");
    shop::new_order();
    std::function<void()> callback = [] { shop::sink = GC_MALLOC(1000); }; // a lambda
    std::function<void()> *volatile hidden = &callback;
    (*hidden)();
}
