// Has a finalizer that never returns, and is killed two seconds after that has begun.
using System;
using System.Diagnostics;
using System.Threading;

class Stuck
{
    public static readonly ManualResetEvent Begun = new ManualResetEvent(false);

    ~Stuck()
    {
        Begun.Set();
        Thread.Sleep(Timeout.Infinite);
    }
}

class Program
{
    static void Main()
    {
        var maker = new Thread(() => new Stuck());
        maker.Start();
        maker.Join();
        do
            GC.Collect();
        while (!Stuck.Begun.WaitOne(100));
        Thread.Sleep(2000);
        GC.Collect();
        Process.GetCurrentProcess().Kill();
    }
}
