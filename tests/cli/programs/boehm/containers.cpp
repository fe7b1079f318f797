// Allocates only through operator new, gc_allocator and the standard library, and keeps a known
// number of objects from each of its functions.
#include <gc/gc.h>
#include <gc/gc_allocator.h>

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#define CALLED __attribute__((noinline))

CALLED void *operator new(size_t size)
{
    void *memory = GC_MALLOC(size);
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

void operator delete(void *memory) noexcept
{
    GC_FREE(memory);
}

void operator delete(void *memory, size_t) noexcept
{
    GC_FREE(memory);
}

struct Order {
    char text[100];
};

using Index = std::map<int, std::vector<std::string>>;

Order *orders[400];
std::shared_ptr<Order> shared[60];
std::list<int, gc_allocator<int>> *queue;
Index *index_;
Index *backup;

CALLED void take_orders()
{
    for (Order *&order : orders)
        order = new Order;
}

CALLED void share_orders()
{
    for (auto &order : shared)
        order = std::make_shared<Order>();
}

CALLED void fill_queue()
{
    for (int i = 0; i < 250; i++)
        queue->push_back(i);
}

// Each entry takes a node, an array and the characters of a string.
CALLED void fill_index()
{
    for (int i = 0; i < 5000; i++)
        (*index_)[i].emplace_back(40, 'x');
}

// The library copies a map by recursion.
CALLED void back_up()
{
    *backup = *index_;
}

int main()
{
    GC_INIT();
    queue = new std::list<int, gc_allocator<int>>;
    index_ = new Index;
    backup = new Index;
    take_orders();
    share_orders();
    fill_queue();
    fill_index();
    back_up();
    GC_gcollect();
}
