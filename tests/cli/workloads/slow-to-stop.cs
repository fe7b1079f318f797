// Collects while one thread among several is late to stop. The argument says how it is late:
// "signals" blocks them in native code, and "safepoints" runs for long without passing one.
using System;
using System.Runtime.InteropServices;
using System.Threading;

class SlowToStop
{
    [DllImport("late_answer")] static extern void hold_signals(int milliseconds);
    [DllImport("late_answer")] static extern void avoid_safe_points(int milliseconds);
    [DllImport("late_answer")] static extern void await_holders(int count);

    static void Start(string name, ThreadStart work)
    {
        new Thread(work) { Name = name, IsBackground = true }.Start();
    }

    static void Main(string[] arguments)
    {
        for (int i = 0; i < 3; i++)
            Start("idle " + i, () => Thread.Sleep(Timeout.Infinite));
        if (arguments[0] == "signals")
            Start("writer of the journal", () => hold_signals(500));
        else
            Start("writer of the journal", () => avoid_safe_points(1000));
        await_holders(1);
        GC.Collect();
    }
}
