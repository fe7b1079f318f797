// Runs one command for each line of input, and answers with its count of major collections.
using System;
using System.Collections.Generic;
using System.Threading;

class Item { public Item Other; }
class Stuck { ~Stuck () { Console.WriteLine ("stuck"); Thread.Sleep (Timeout.Infinite); } }

static class Server {
	static List<Item> items = new List<Item> ();
	static byte[][] buffers = new byte [4000][];

	// Buffers live long enough to grow old, so Mono starts major collections of its own.
	static void Churn (int majors) {
		int goal = GC.CollectionCount (1) + majors;
		for (long i = 0; GC.CollectionCount (1) < goal; i++)
			buffers [i % buffers.Length] = new byte [2000];
	}

	static void Main () {
		for (string line; (line = Console.ReadLine ()) != null;) {
			var words = line.Split ();
			int count = int.Parse (words [1]);
			switch (words [0]) {
			case "add":
				while (count-- > 0) items.Add (new Item ());
				break;
			case "replace":
				for (int i = 0; i < count; i++) items [i] = new Item ();
				break;
			case "collect":
				while (count-- > 0) GC.Collect ();
				break;
			case "churn":
				Churn (count);
				break;
			case "stick":
				while (count-- > 0) new Stuck ();
				GC.Collect ();
				continue;
			case "exit":
				Environment.Exit (count);
				break;
			}
			Console.WriteLine (GC.CollectionCount (1));
		}
	}
}
