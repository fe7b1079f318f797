// Keeps a little and discards a lot in each of N rounds, with a full collection after every fifth.
using System;
using System.Collections.Generic;

class Rounds {
    static readonly List<byte[]> kept = new List<byte[]>();
    static object sink;

    static void Main(string[] arguments) {
        for (int round = 1; round <= int.Parse(arguments[0]); round++) {
            for (int i = 0; i < 200; i++)
                kept.Add(new byte[100]);
            for (int i = 0; i < 30000; i++)
                sink = new long[3];
            if (round % 5 == 0)
                GC.Collect();
        }
        Console.WriteLine("finished");
    }
}
