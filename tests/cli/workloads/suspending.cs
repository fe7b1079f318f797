// Suspends a busy thread over and over. Each time, Mono walks that thread's stack in the mode that
// it also uses for samples, and which it must not enter twice. Then exits while threads run.
using System;
using System.Diagnostics;
using System.Threading;

static class Suspending {
	static void Descend (int depth) {
		if (depth > 0) Descend (depth - 1);
		for (;;) Thread.Yield ();
	}

	static void Main (string[] args) {
		var victim = new Thread (() => Descend (100));
		victim.Start ();
		for (var clock = Stopwatch.StartNew (); clock.ElapsedMilliseconds < long.Parse (args [0]); ) {
			victim.Suspend ();
			victim.Resume ();
		}
		Environment.Exit (3);
	}
}
