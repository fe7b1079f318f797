// Allocates objects with five different fates, in an order that depends on the seed:
//
//     mono survival.exe SEED STEPS
//
// It ends with a full collection, and prints how many objects of each type it then holds.
using System;
using System.Runtime.CompilerServices;

class Fleeting { public long a, b, c, d; }
class Brief { public long a, b; }
class Queued { public long a, b, c, d, e, f; }
class Cached { public long a, b, c, d, e, f, g, h, i, j; }
class Leaked { public Leaked next; public long a; }

static class Survival {
    static object latest;
    static Brief[] brief;
    static Queued[] queue;
    static Cached[] cache;
    static Leaked leaked;
    static int briefs, queued, leaks;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Step(Random random) {
        int dice = random.Next(1000);
        if (dice < 600)
            latest = new Fleeting();
        else if (dice < 800)
            brief[briefs++ % brief.Length] = new Brief();
        else if (dice < 900)
            queue[queued++ % queue.Length] = new Queued();
        else if (dice < 980)
            cache[random.Next(cache.Length)] = new Cached();
        else {
            leaked = new Leaked { next = leaked };
            leaks++;
        }
    }

    static void Main(string[] arguments) {
        var random = new Random(int.Parse(arguments[0]));
        brief = new Brief[random.Next(100, 10000)];
        queue = new Queued[random.Next(5000, 50000)];
        cache = new Cached[random.Next(1000, 30000)];
        for (int steps = int.Parse(arguments[1]); steps > 0; steps--)
            Step(random);
        GC.Collect();
        Console.WriteLine("Brief " + Math.Min(briefs, brief.Length));
        Console.WriteLine("Queued " + Math.Min(queued, queue.Length));
        Console.WriteLine("Cached " + Array.FindAll(cache, item => item != null).Length);
        Console.WriteLine("Leaked " + leaks);
    }
}
