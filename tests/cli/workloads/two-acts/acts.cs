// See net/util.c. The lambda is named after Early, until a second method of that name is compiled.
using System;
using System.IO;

class Acts
{
    static object kept;

    static void Early(int count)
    {
        Action fill = () => { for (int i = 0; i < count; i++) kept = new byte[4096]; };
        fill();
    }

    static void Early(string late)
    {
        for (int i = 0; i < 2000; i++)
            kept = new long[512];
    }

    static void Main()
    {
        Early(2000);
        using (var gate = File.OpenRead("gate"))
            gate.ReadByte();
        Early("late");
    }
}
