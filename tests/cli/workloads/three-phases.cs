// Allocates garbage, then objects that it keeps, and then only computes. Each phase has its own
// methods, so a selection on the page must name different ones in each.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Temp { public long A, B, C, D; }
class Kept { public long A, B, C, D, E, F; }

class P {
    static Temp last;
    static readonly List<Kept> all = new List<Kept>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Churn() { for (int i = 0; i < 1500000; i++) last = new Temp(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep() { for (int i = 0; i < 300000; i++) all.Add(new Kept()); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Compute()
    {
        long sum = 1;
        for (int i = 0; i < 60000000; i++) sum = sum * 31 + i;
        return sum;
    }

    static void Main()
    {
        Churn();
        GC.Collect();
        Keep();
        GC.Collect();
        Console.WriteLine(Compute());
        GC.Collect();
    }
}
