// Allocates a known number of objects in a method and in its lambda.
using System;
using System.Collections.Generic;

class Order { public long Id, Total; }

static class Shop
{
    static readonly List<Order> kept = new List<Order>();

    static void Take(int count)
    {
        Func<Order> make = () => new Order();
        for (int i = 0; i < count; i++) {
            kept.Add(make());
            GC.KeepAlive(new Order());
        }
    }

    static void Main(string[] arguments)
    {
        Take(int.Parse(arguments[0]));
        GC.Collect();
    }
}
