// Builds its live heap at the start, and then allocates so much that a size limit removes that part
// of the trace. Each Product lives to the end, and each Draft until just before it.
using System;
using System.Runtime.CompilerServices;

class Product { public Product next; public long a, b, c, d, e; }
class Draft { public long a, b, c, d, e, f; }

static class EarlyHeap {
    static Product products;
    static readonly Draft[] drafts = new Draft[50000];
    static object latest;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Load() {
        for (int i = 0; i < 200000; i++)
            products = new Product { next = products };
        for (int i = 0; i < drafts.Length; i++)
            drafts[i] = new Draft();
    }

    static void Main() {
        Load();
        for (int i = 0; i < 400000; i++)
            latest = new byte[4000];
        Array.Clear(drafts, 0, drafts.Length);
        GC.Collect();
    }
}
