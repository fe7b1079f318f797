// Drops every object at once. The collector still has to keep each Cursor and its Page, because a
// Cursor has a finalizer. Closing it avoids that:
//
//     mono finalizable.exe [close]
using System;
using System.Runtime.CompilerServices;

class Page { public long a, b, c, d, e, f; }
class Row { public long a, b, c, d, e, f; }

class Cursor {
    public Page page = new Page();
    ~Cursor() { page = null; }
}

static class Finalizable {
    static object latest;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Query(bool closes) {
        var cursor = new Cursor();
        for (int i = 0; i < 3; i++)
            latest = new Row();
        if (closes)
            GC.SuppressFinalize(cursor);
    }

    static void Main(string[] arguments) {
        for (int i = 0; i < 200000; i++)
            Query(arguments.Length > 0);
    }
}
