// Allocates as fast as it can until its input ends. One array in a hundred dies old.
using System;
using System.Threading;

static class Churn
{
    static readonly byte[][] Kept = new byte[20000][];
    public static byte[] Latest;
    static volatile bool ends;

    static void Main()
    {
        new Thread(() => { Console.In.ReadToEnd(); ends = true; }).Start();
        Console.WriteLine("ready");
        for (int next = 0; !ends; next = (next + 1) % Kept.Length) {
            for (int i = 0; i < 100; i++)
                Latest = new byte[1000];
            Kept[next] = new byte[1000];
        }
    }
}
