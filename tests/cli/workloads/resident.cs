// Changes its resident size on command, as programs/boehm/resident.c does.
using System;
using System.Runtime.InteropServices;

class Program
{
    const int StepBytes = 12 << 20;
    static byte[] garbage;

    static void Main()
    {
        GC.Collect();
        for (string step; (step = Console.ReadLine()) != null; Console.WriteLine()) {
            if (step == "native") {
                IntPtr block = Marshal.AllocHGlobal(StepBytes);
                for (int i = 0; i < StepBytes; i += 4096)
                    Marshal.WriteByte(block, i, 1);
            } else {
                for (int i = 0; i < StepBytes; i += 1000)
                    garbage = new byte[1000];
            }
        }
    }
}
