// Fills the nursery as fast as it can, under a deep stack, with objects that die at once.
using System;

static class FrequentPauses
{
    const int Frames = 300;
    const int Pauses = 4000;
    public static object Latest;

    static int Descend(int frames)
    {
        if (frames > 0)
            return Descend(frames - 1) + 1;
        while (GC.CollectionCount(0) < Pauses)
            for (int i = 0; i < 1000; i++)
                Latest = new byte[40];
        return 0;
    }

    static void Main()
    {
        Descend(Frames);
    }
}
