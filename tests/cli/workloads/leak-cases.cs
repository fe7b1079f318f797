// Programs whose leaks are known, and healthy ones that resemble them. The first argument names the
// class to run. Each leak is many times the distance between samples, so no run misses it.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Session { public byte[] Buffer = new byte[500]; }

abstract class Case
{
    static byte[] garbage;

    public abstract void Run(string[] arguments);

    protected static void Waste(int bytes)
    {
        for (; bytes > 0; bytes -= 4000)
            garbage = new byte[4000];
    }

    // The process may run on for a moment after it has sent the signal.
    protected static void Die()
    {
        Process.GetCurrentProcess().Kill();
        Thread.Sleep(Timeout.Infinite);
    }

    static void Main(string[] arguments)
    {
        ((Case)Activator.CreateInstance(Type.GetType(arguments[0]))).Run(arguments);
    }
}

// Only a stack holds the leak, so it is garbage by the time that the program exits.
class CleanExit : Case
{
    readonly List<Session> sessions = new List<Session>();

    public override void Run(string[] arguments)
    {
        for (int round = 0; round < 12; round++) {
            for (int i = 0; i < 2000; i++)
                sessions.Add(new Session());
            GC.Collect();
        }
    }
}

// It never asks for a collection, and idles for longer than it has worked.
class IdleTail : Case
{
    static readonly List<Session> sessions = new List<Session>();

    public override void Run(string[] arguments)
    {
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < 1000; i++)
                sessions.Add(new Session());
            Thread.Sleep(20);
        }
        Thread.Sleep(800);
    }
}

// The leak is a single array, which last grows halfway through the run.
class DoublingList : Case
{
    static readonly List<long> latencies = new List<long>();

    public override void Run(string[] arguments)
    {
        for (int round = 0; round < 16; round++) {
            for (int i = 0; i < 125000; i++)
                latencies.Add(i);
            GC.Collect();
        }
    }
}

// One table holds a working set that varies widely, and entries that are never removed.
class UnderNoise : Case
{
    class Connection { public byte[] Buffer = new byte[400]; }

    static readonly Dictionary<int, Connection> open = new Dictionary<int, Connection>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Connection Forgotten() => new Connection();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Connection Normal() => new Connection();

    public override void Run(string[] arguments)
    {
        var random = new Random(1);
        int forgotten = 0, working = 0;
        for (int round = 0; round < 24; round++) {
            for (; working > 0; working--)
                open.Remove(-working);
            for (int i = 0; i < 500; i++)
                open[forgotten++] = Forgotten();
            for (int wanted = random.Next(5000, 25000); working < wanted;)
                open[-++working] = Normal();
            GC.Collect();
        }
    }
}

class TwoHolders : Case
{
    class User { public byte[] Avatar = new byte[5000]; }

    static readonly Dictionary<int, User> byId = new Dictionary<int, User>();
    static readonly Dictionary<string, User> byName = new Dictionary<string, User>();

    public override void Run(string[] arguments)
    {
        for (int id = 1; id <= 3000; id++) {
            byId[id] = byName["user" + id] = new User();
            if (id % 300 == 0)
                GC.Collect();
        }
    }
}

// One method allocates the objects that leak, and another their buffers, which are far larger.
class Logins : Case
{
    class Visitor { public byte[] Buffer; }

    static readonly List<Visitor> visitors = new List<Visitor>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Visitor Login()
    {
        var visitor = new Visitor();
        visitors.Add(visitor);
        return visitor;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static byte[] ReadFile() => new byte[1000];

    public override void Run(string[] arguments)
    {
        for (int round = 0; round < 5; round++) {
            for (int i = 0; i < 2000; i++)
                Login().Buffer = ReadFile();
            GC.Collect();
        }
    }
}

class Resource
{
    public byte[] Buffer = new byte[2000];

    ~Resource() { Buffer = null; }
}

// The program holds nothing, but all that has a finalizer queues behind one that never returns.
class BlockedFinalizer : Case
{
    static readonly ManualResetEvent blocked = new ManualResetEvent(false);
    static Resource latest;

    class Stuck
    {
        ~Stuck()
        {
            blocked.Set();
            Thread.Sleep(Timeout.Infinite);
        }
    }

    public override void Run(string[] arguments)
    {
        var maker = new Thread(() => new Stuck());
        maker.Start();
        maker.Join();
        do
            GC.Collect();
        while (!blocked.WaitOne(100));
        for (int round = 0; round < 25; round++) {
            for (int i = 0; i < 800; i++)
                latest = new Resource();
            Thread.Sleep(100);
        }
        Die();
    }
}

class NativeMemory : Case
{
    public override void Run(string[] arguments)
    {
        const int BlockBytes = 10 << 20;
        for (int round = 0; round < 12; round++) {
            IntPtr block = Marshal.AllocHGlobal(BlockBytes);
            for (int i = 0; i < BlockBytes; i += 4096)
                Marshal.WriteByte(block, i, 1);
            GC.Collect();
            Thread.Sleep(200);
        }
    }
}

// The runtime's table of interned strings holds them, and not a field of the program.
class Interning : Case
{
    public override void Run(string[] arguments)
    {
        for (int i = 1; i <= 20000; i++) {
            string.Intern(i.ToString().PadRight(250));
            if (i % 2000 == 0)
                GC.Collect();
        }
    }
}

// It is healthy: it fills a table once, and keeps the latest entries in a queue.
class CacheAndTable : Case
{
    class Entry { public long A, B, C, D, E, F, G, H; }
    class Row { public long A, B, C, D, E, F, G, H; }

    static readonly Queue<Entry> cache = new Queue<Entry>();
    static readonly List<Row> table = new List<Row>();

    public override void Run(string[] arguments)
    {
        for (int i = 0; i < 50000; i++)
            table.Add(new Row());
        for (int i = 1; i <= 1000000; i++) {
            cache.Enqueue(new Entry());
            if (cache.Count > 50000)
                cache.Dequeue();
            if (i % 100000 == 0)
                GC.Collect();
        }
    }
}

// It is healthy, although each evicted entry outlasts one more collection for its finalizer.
class FinalizedCache : Case
{
    static readonly Queue<Resource> cache = new Queue<Resource>();

    public override void Run(string[] arguments)
    {
        for (int i = 0; i < 80000; i++) {
            cache.Enqueue(new Resource());
            if (cache.Count > 2000)
                cache.Dequeue();
        }
    }
}

// It fills a table for most of the run, throws an exception to mark the end of that in the trace,
// and then only makes garbage.
class WarmUp : Case
{
    static readonly List<Session> table = new List<Session>();

    public override void Run(string[] arguments)
    {
        for (int round = 0; round < 30; round++) {
            for (int i = 0; i < 600; i++)
                table.Add(new Session());
            Waste(8 << 20);
            GC.Collect();
        }
        try {
            throw new ApplicationException();
        } catch (ApplicationException) {
        }
        for (int round = 0; round < 8; round++) {
            Waste(2 << 20);
            GC.Collect();
        }
    }
}

// In each round it loses about 64 KiB and makes garbage, as programs/boehm/leaking.c does. The
// arguments are the number of rounds, the KiB of garbage in each, and optionally "kill".
class Steady : Case
{
    static readonly List<Session> sessions = new List<Session>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Lose() => sessions.Add(new Session());

    public override void Run(string[] arguments)
    {
        for (int rounds = int.Parse(arguments[1]); rounds > 0; rounds--) {
            for (int i = 0; i < 120; i++)
                Lose();
            Waste(int.Parse(arguments[2]) << 10);
        }
        if (arguments.Length > 3)
            Die();
    }
}

// It keeps a third of the objects of each of 24 types. Each type has a site of its own.
class ManySites : Case
{
    class Kept<T> { public long A, B, C, D, E, F, G, H, I, J, K, L, M, N; }
    struct Next<T> {}

    static readonly List<object> kept = new List<object>();
    static object dropped;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fill<T>(int types)
    {
        for (int i = 0; i < 1500 * types; i++) {
            dropped = new Kept<T>();
            if (i % 3 == 0)
                kept.Add(dropped);
        }
        if (types > 1)
            Fill<Next<T>>(types - 1);
    }

    public override void Run(string[] arguments) => Fill<int>(24);
}
