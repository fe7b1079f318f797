// Pauses with known culprits. The argument chooses which.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Scratch { public long a, b, c, d; }
class Order { public long number, price, amount, customer; }
class Widget { }

class Culprits
{
    static object latest;
    static readonly Order[] recent = new Order[150000];
    static readonly List<Order> history = new List<Order>();
    static readonly List<Widget> widgets = new List<Widget>();
    static readonly ConditionalWeakTable<Widget, object> notes =
        new ConditionalWeakTable<Widget, object>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Calculate(int times)
    {
        for (int i = 0; i < times; i++)
            latest = new Scratch();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Remember(int number) { recent[number % recent.Length] = new Order(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void CleanUp() { GC.Collect(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void ReadPage() { latest = new byte[250000]; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AddWidgets(bool annotates)
    {
        for (int i = 0; i < 200000; i++) {
            var widget = new Widget();
            widgets.Add(widget);
            if (annotates)
                notes.Add(widget, "note");
        }
    }

    static void Main(string[] arguments)
    {
        switch (arguments[0]) {
        case "survivors":
            for (int i = 0; i < 1000000; i++) {
                Calculate(6);
                Remember(i);
            }
            break;
        case "leak":
            for (int i = 0; i < 500000; i++) {
                Calculate(10);
                history.Add(new Order());
            }
            break;
        case "causes":
            for (int i = 0; i < 3; i++)
                CleanUp();
            for (int i = 0; i < 400; i++)
                ReadPage();
            break;
        case "weak-table":
        case "no-weak-table":
            AddWidgets(arguments[0] == "weak-table");
            for (int i = 0; i < 300000; i++)
                latest = new byte[400];
            break;
        }
    }
}
