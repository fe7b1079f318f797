// Causes collections of every sort, then prints Mono's own counts of them and how many Links the
// steps made. Usage: churn.exe STEPS [interrupt]
using System;
using System.Threading;

class Link { public Link next; public object load; }

static class Churn {
	const int Threads = 2;
	static int steps;

	static void Work () {
		var kept = new Link [8000];
		for (int i = 0; i < steps; i++) {
			kept [i % kept.Length] = new Link { load = new byte [200 + i % 5 * 200] };
			if (i % 7 == 0) kept [i % kept.Length].next = kept [(i + 1) % kept.Length];
			if (i % 1000 == 0) kept [0].load = new byte [300000];
		}
	}

	static int Collections () { return GC.CollectionCount (0) + GC.CollectionCount (1); }

	// Large arrays start a concurrent collection, which a forced one must first finish.
	static void CollectTwiceInOnePause () {
		var kept = new object [500];
		// These are certain to be moved by the pause that starts it.
		for (int i = 1; i < 50; i++) kept [i] = new int [1];
		for (int before = Collections (); Collections () == before;) kept [0] = new byte [100000];
		for (int i = 0; i < kept.Length; i++) kept [i] = new int [i % 9];
		GC.Collect ();
		GC.KeepAlive (kept);
	}

	static void Main (string[] args) {
		steps = int.Parse (args [0]);
		var threads = new Thread [Threads];
		for (int i = 0; i < Threads; i++) (threads [i] = new Thread (Work)).Start ();
		foreach (var thread in threads) thread.Join ();
		GC.Collect ();
		for (int i = 0; args.Length > 1 && i < 5; i++) CollectTwiceInOnePause ();
		Console.WriteLine ("{0} {1} {2}", GC.CollectionCount (0), GC.CollectionCount (1),
			Threads * steps);
	}
}
