// Allocates as many objects as its argument says, and keeps only the latest few.
using System;

class Scrap { public byte[] Bytes; }

static class Garbage {
	static void Main (string[] args) {
		var latest = new Scrap [1024];
		var random = new Random (1);
		for (long i = long.Parse (args [0]); i > 0; i--)
			latest [random.Next (latest.Length)] = i % 3 == 0 ? null : new Scrap { Bytes = new byte [random.Next (200)] };
		Console.WriteLine (Array.FindAll (latest, scrap => scrap != null).Length);
	}
}
