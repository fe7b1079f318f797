// A service for `top` to watch. Beside a slow leak it has all that could be mistaken for one: a
// table that is filled at the start, a cache that fills up, sessions that die old, and churn.
// It does as many rounds as each line of its input says, and answers each line with "done".
using System;
using System.Collections.Generic;
using System.Threading;

class Row { public long a, b, c, d, e, f; public Row next; }
class Entry { public long a, b, c, d, e, f; public Entry next; }
class Session { public long a, b, c, d, e, f; public Session next; }
class Leaked { public long a, b, c, d, e, f; public Leaked next; }

static class Service {
    static Row table;
    static Leaked leaked;
    static readonly Entry[] cache = new Entry[100];
    static readonly Session[] sessions = new Session[8];
    static byte[] scratch;

    static void FillTable() {
        for (int i = 0; i < 200000; i++)
            table = new Row { next = table };
    }

    static void Cache(int round) {
        Entry list = null;
        for (int i = 0; cache[round % cache.Length] == null && i < 1500; i++)
            list = new Entry { next = list };
        cache[round % cache.Length] = cache[round % cache.Length] ?? list;
    }

    static void OpenSession(int round) {
        Session list = null;
        for (int i = 0; i < 1500; i++)
            list = new Session { next = list };
        sessions[round % sessions.Length] = list;
    }

    static void Leak() {
        for (int i = 0; i < 100; i++)
            leaked = new Leaked { next = leaked };
    }

    static void Churn() {
        for (int i = 0; i < 500; i++)
            scratch = new byte[2000];
    }

    // The argument is the milliseconds to sleep in each round.
    static void Main(string[] arguments) {
        int round = 0, sleep = int.Parse(arguments[0]);
        FillTable();
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("done")) {
            for (int end = round + int.Parse(line); round < end; round++) {
                Cache(round);
                OpenSession(round);
                Leak();
                Churn();
                if (sleep > 0)
                    Thread.Sleep(sleep);
            }
        }
    }
}
