// Keeps as many MiB alive on Mono as its argument says. It makes no garbage, so its peak size does
// not depend on when Mono collects.
using System;

static class LiveHeap {
	const int ObjectBytes = 1000;

	static void Main (string[] arguments)
	{
		var kept = new byte [(long.Parse (arguments [0]) << 20) / ObjectBytes][];
		for (int i = 0; i < kept.Length; i++)
			kept [i] = new byte [ObjectBytes];
		GC.Collect ();
		GC.KeepAlive (kept);
	}
}
