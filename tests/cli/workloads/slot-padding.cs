// Keeps a dead object alive by a stack word that points past its end, into the padding of its slot.
using System;
using System.Runtime.InteropServices;
using System.Threading;

struct Cell { public long Value; }

static class SlotPadding {
	// With its header the array takes 304 bytes, and the old generation gives it a slot of 328.
	const int Cells = 34;
	static Cell[] array;
	static long invertedAddress;

	static void Allocate () {
		array = new Cell [Cells];
	}

	static void Locate () {
		var handle = GCHandle.Alloc (array, GCHandleType.Pinned);
		invertedAddress = ~(handle.AddrOfPinnedObject ().ToInt64 () + (Cells + 1) * sizeof (long));
		handle.Free ();
		array = null;
	}

	// A finished thread leaves no stale pointers for the conservative stack scan.
	static void InThread (ThreadStart work) {
		var thread = new Thread (work);
		thread.Start ();
		thread.Join ();
		Thread.Sleep (50);
	}

	static void Main () {
		InThread (Allocate);
		GC.Collect ();
		InThread (Locate);
		long pastTheEnd = 0;
		Volatile.Write (ref pastTheEnd, ~invertedAddress);
		GC.Collect ();
		Volatile.Read (ref pastTheEnd);
	}
}
