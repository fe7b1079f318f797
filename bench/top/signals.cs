// For each line of its input, allocates an array of a new type that is certain to be sampled.
using System;

class AAAAA {} class BBBBB {} class CCCCC {} class DDDDD {} class EEEEE {}
class FFFFF {} class GGGGG {} class HHHHH {} class IIIII {} class JJJJJ {}
class KKKKK {} class LLLLL {} class MMMMM {} class NNNNN {} class OOOOO {}

static class Signals
{
    public static Array Latest;

    static void Main()
    {
        Console.WriteLine("ready");
        for (char letter = 'A'; Console.ReadLine() != null; letter++)
            Latest = Array.CreateInstance(Type.GetType(new string(letter, 5)), 100000);
    }
}
