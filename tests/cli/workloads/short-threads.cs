// For three seconds, starts threads that end at once, so that samples meet one that is ending.
using System;
using System.Diagnostics;
using System.Threading;

static class ShortThreads {
	static void Main () {
		for (var clock = Stopwatch.StartNew (); clock.ElapsedMilliseconds < 3000;) {
			var thread = new Thread (() => Thread.SpinWait (1000));
			thread.Start ();
			thread.Join ();
		}
		Console.WriteLine ("done");
	}
}
