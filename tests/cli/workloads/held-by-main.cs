// Grows a list that only Main holds, or with an argument a static one, and exits cleanly.
using System;
using System.Collections.Generic;
using System.Threading;

class Session
{
    public byte[] Buffer = new byte[500];
}

class Program
{
    static List<Session> kept;

    static void Serve(bool isStatic)
    {
        var sessions = new List<Session>();
        kept = isStatic ? sessions : null;
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 2000; i++)
                sessions.Add(new Session());
            GC.Collect();
        }
        GC.KeepAlive(sessions);
    }

    // The work has a thread of its own, so that no stale word on a stack holds the list at exit.
    static void Main(string[] arguments)
    {
        var worker = new Thread(() => Serve(arguments.Length > 0));
        worker.Start();
        worker.Join();
        GC.Collect(0); // it takes no snapshot, and shows that no stack holds the list any more
    }
}
