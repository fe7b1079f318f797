// Spends known parts of its CPU time on its own code, in the collector and in the JIT compiler. It
// measures them with the kernel's clock, and prints the three times in seconds.
using System;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

class Node { public Node Left, Right; }

static class Planted
{
    const int ProcessCpuClock = 2;

    struct TimeSpec { public IntPtr Seconds, Nanoseconds; }

    [DllImport("libc")]
    static extern int clock_gettime(int clock, out TimeSpec time);

    static Node live;
    static long sink;

    static double CpuSeconds()
    {
        TimeSpec time;
        clock_gettime(ProcessCpuClock, out time);
        return (long)time.Seconds + (long)time.Nanoseconds / 1e9;
    }

    static double Spend(double seconds, Action work)
    {
        double start = CpuSeconds();
        while (CpuSeconds() - start < seconds)
            work();
        return CpuSeconds() - start;
    }

    static Node Build(int depth)
    {
        return depth == 0 ? null : new Node { Left = Build(depth - 1), Right = Build(depth - 1) };
    }

    static async Task Compute()
    {
        await Task.CompletedTask;
        for (int i = 0; i < 300000; i++) sink = sink * 31 + i; // the hot line
    }

    static void Tidy()
    {
        GC.Collect();
    }

    // Each jump ends a basic block, so the code is far cheaper to emit than to compile.
    static void Compile()
    {
        var method = new DynamicMethod("Generated", typeof(int), new[] { typeof(int) });
        ILGenerator code = method.GetILGenerator();
        for (int i = 0; i < 500; i++) {
            Label next = code.DefineLabel();
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Brtrue, next);
            code.Emit(OpCodes.Ldc_I4, i);
            code.Emit(OpCodes.Starg_S, (byte)0);
            code.MarkLabel(next);
        }
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Ret);
        sink += ((Func<int, int>)method.CreateDelegate(typeof(Func<int, int>)))(1);
    }

    static void Main()
    {
        live = Build(17);
        double own = Spend(0.5, () => Compute().Wait());
        double collector = Spend(0.4, Tidy);
        double compiler = Spend(0.3, Compile);
        Console.WriteLine(FormattableString.Invariant($"{own} {collector} {compiler}"));
    }
}
