/* A C++ program that records. It is linked once to each form of the library. */
#include <gctrail/collector.h>

#include <string>
#include <thread>
#include <vector>

int main()
{
    if (!gct_start_from_env(nullptr))
        return 1;
    static const int type = 0;
    gct_emit_type_name(&type, std::string("std::pair<int, int>").c_str());
    auto allocate = [] {
        std::vector<char> heap(100000);
        for (const char &object : heap)
            gct_emit_alloc(&object, &type, sizeof object);
    };
    std::thread other(allocate);
    allocate();
    other.join();
    gct_signal_concurrent_start();
    gct_design design = {};
    design.moves = GCT_MOVES_SOME;
    gct_declare_design(&design);
    gct_walk_heap([](gct_walk *walk, void *root) { gct_walk_reference(walk, nullptr, root); },
                  [](gct_walk *walk, void *, void *) { gct_walk_weak_reference(walk, 0, 16); },
                  &design);
    return gct_sample(GCT_SAMPLE_BYTES) == GCT_SAMPLE_BYTES ? 0 : 1;
}
