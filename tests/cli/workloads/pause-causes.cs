// Triggers pauses in each way that a program can. The first argument names the scenario.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Node { public Node next; public long a, b, c; }
class Box<T> { public T value; }

static class P
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static object sink;
    static Node kept;
    static byte[] keptArray;

    [DllImport("__Internal")] static extern void mono_gc_collect(int generation);

    [MethodImpl(Apart)] static void Tidy()
    {
        GC.Collect(); // at tidy
    }

    [MethodImpl(Apart)] static void TidyInEachWay()
    {
        GC.Collect(0);
        GC.Collect(1, GCCollectionMode.Optimized);
        GC.Collect(1, GCCollectionMode.Forced, false, true);
        GC.GetTotalMemory(true);
    }

    [MethodImpl(Apart)] static void AskNatively() { mono_gc_collect(1); }

    [MethodImpl(Apart)] static void AskForNothing()
    {
        GC.AddMemoryPressure(1L << 32);
        GC.GetTotalMemory(false);
        GC.WaitForPendingFinalizers();
    }

    [MethodImpl(Apart)] static void Small(int collections)
    {
        for (int end = GC.CollectionCount(0) + collections; GC.CollectionCount(0) < end;)
            sink = new Node(); // at small
    }

    [MethodImpl(Apart)] static void Large()
    {
        for (int end = GC.CollectionCount(GC.MaxGeneration) + 3; GC.CollectionCount(GC.MaxGeneration) < end;)
            sink = new byte[200000]; // at large
    }

    // Small objects alone fill the major heap, until it has been collected twice.
    [MethodImpl(Apart)] static void Promote()
    {
        for (int end = GC.CollectionCount(GC.MaxGeneration) + 2; GC.CollectionCount(GC.MaxGeneration) < end;)
            kept = new Node { next = kept };
        kept = null;
    }

    static void All()
    {
        for (int i = 0; i < 3; i++)
            Tidy();
        TidyInEachWay();
        AskNatively();
        AskForNothing();
        Small(3);
        Large();
        GC.Collect();
        Promote();
    }

    // Keeps 4.8 MB in nodes and 3 MB in an array.
    static void Sizes()
    {
        keptArray = new byte[3000000];
        for (int i = 0; i < 100000; i++)
            kept = new Node { next = kept };
        Small(2);
        Tidy();
        Small(2);
    }

    [MethodImpl(Apart)] static int Descend(int depth, Action work)
    {
        if (depth > 0)
            return Descend(depth - 1, work) + 1;
        work();
        return 0;
    }

    [MethodImpl(Apart)] static unsafe int CollectBelow(byte* limit)
    {
        byte here;
        if (&here > limit)
            return CollectBelow(limit) + 1;
        GC.Collect(0);
        return 0;
    }

    [DllImport("libc")] static extern IntPtr pthread_self();
    [DllImport("libc")] static extern int pthread_getattr_np(IntPtr thread, byte[] attributes);
    [DllImport("libc")] static extern int pthread_attr_getstack(byte[] attributes, out IntPtr start, out IntPtr size);

    static unsafe void CollectNearStacksEnd(int leftKiB)
    {
        var thread = new Thread(() => {
            var attributes = new byte[128];
            IntPtr start, size;
            pthread_getattr_np(pthread_self(), attributes);
            pthread_attr_getstack(attributes, out start, out size);
            GC.Collect(0);
            CollectBelow((byte*)start + (leftKiB << 10));
        }, 256 << 10);
        thread.Start();
        thread.Join();
    }

    // Creating a class's vtable allocates while it holds the locks that a stack walk needs.
    static void LoadWhileCollecting()
    {
        var threads = new List<Thread>();
        foreach (Type first in new[] { typeof(int), typeof(long), typeof(byte), typeof(char) })
            threads.Add(new Thread(() => {
                Type type = first;
                for (int i = 0; i < 40; i++) {
                    type = typeof(Box<>).MakeGenericType(type);
                    typeof(P).GetMethod("CollectIn").MakeGenericMethod(type).Invoke(null, null);
                }
            }));
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    public static void CollectIn<T>() where T : new()
    {
        sink = new T();
        GC.Collect(0);
    }

    // Pinned objects leave no gap in the nursery for these arrays, so they go to the major heap.
    [MethodImpl(Apart)] static void Degrade()
    {
        for (int end = GC.CollectionCount(1) + 3; GC.CollectionCount(1) < end;) {
            sink = new byte[7000];
            if (GC.GetGeneration(sink) == 0)
                GCHandle.Alloc(sink, GCHandleType.Pinned);
        }
    }

    [MethodImpl(Apart)] static void Left(int bits, int depth) { Branch(bits, depth); sink = null; }
    [MethodImpl(Apart)] static void Right(int bits, int depth) { Branch(bits, depth); sink = null; }

    [MethodImpl(Apart)] static void Branch(int bits, int depth)
    {
        if (depth == 0)
            GC.Collect(0);
        else if (bits % 2 == 0)
            Left(bits / 2, depth - 1);
        else
            Right(bits / 2, depth - 1);
    }

    static void Main(string[] words)
    {
        switch (words[0]) {
        case "all": All(); break;
        case "sizes": Sizes(); break;
        case "deep": Descend(300, Tidy); break;
        case "overflow": CollectNearStacksEnd(int.Parse(words[1])); break;
        case "threads": LoadWhileCollecting(); break;
        case "degrade": Degrade(); break;
        case "unload": AppDomain.Unload(AppDomain.CreateDomain("other")); break;
        case "exit": Environment.Exit(0); break;
        case "keep":
            for (int i = 0; i < 60000; i++)
                kept = new Node { next = kept };
            break;
        case "paths":
            for (int bits = 0; bits < 4096; bits++)
                Branch(bits, 12);
            break;
        }
    }
}
