// A feed of prices, whose pauses do not come from the code that allocates most.
//
// Parse makes most of the garbage, but that dies young and costs the collector nothing. The quotes
// that Remember keeps for a while survive, and have to be copied. Once the feed has ended, Export
// asks for a collection after each file.
using System;
using System.Collections.Generic;
using System.Text;

class Quote
{
    public int Symbol;
    public long Time;
    public double Price;
}

class Ticker
{
    const int Window = 150000;
    static readonly Queue<Quote> recent = new Queue<Quote>();

    static double Parse(string line)
    {
        string[] fields = line.Split(',');
        return int.Parse(fields[1]) / 100.0;
    }

    static void Remember(int symbol, long time, double price)
    {
        recent.Enqueue(new Quote { Symbol = symbol, Time = time, Price = price });
        if (recent.Count > Window)
            recent.Dequeue();
    }

    static int Export(int symbol)
    {
        int length = 0;
        foreach (Quote quote in recent)
            if (quote.Symbol == symbol)
                length += Encoding.UTF8.GetBytes(quote.Time + ";" + quote.Price).Length;
        GC.Collect();
        return length;
    }

    static void Main()
    {
        for (int time = 0; time < 2000000; time++)
            Remember(time % 5, time, Parse("ACME,10450,EUR,XETRA"));
        for (int symbol = 0; symbol < 5; symbol++)
            Export(symbol);
    }
}
