// Keeps one in ten of its documents by mistake. Most of a document is in a standard container.
#include <gc/gc_allocator.h>
#include <gc/gc_cpp.h>
#include <vector>

class Document : public gc
{
  public:
    explicit Document(Document *older) : words(100), next(older)
    {
    }

  private:
    std::vector<int, gc_allocator<int>> words;
    [[maybe_unused]] Document *next;
    [[maybe_unused]] char title[200] = {};
};

static Document *kept;

static Document *load()
{
    return new Document(kept); // the leak
}

int main()
{
    GC_INIT();
    for (int i = 0; i < 300000; i++) {
        Document *document = load();
        kept = i % 10 == 0 ? document : kept;
    }
    return kept ? 0 : 1;
}
