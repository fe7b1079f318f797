// Holds objects through weak tables, stacks, thread statics, handles and the finalizer queue, with
// one class for each way, and collects twice. Usage: roots.exe THREADS_TO_START_FIRST
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Key { } class ByStaticTable { byte[] data = new byte [1000]; } class ByOwnedTable { }
class ByValueAsKey { } class ByDeadKey { } class ByRemovedKey { }
class OnMain { } class OnNamed { } class OnUnnamed { } class OnNamedLate { }
class InMain { } class InNamed { } class InUnnamed { } class InStruct { } class InLaterChunk { }
class InContext { } class ByHandle { } struct ByPin { public int A; }
class Stuck { ~Stuck () { Roots.IsStuck.Set (); Thread.Sleep (-1); } }
class Queued { public object Shared; ~Queued () { } }
class Shared { }

class Owner { public ConditionalWeakTable<object, object> Notes = new ConditionalWeakTable<object, object> (); }
struct Pair { public long Padding; public object Second; }
[StructLayout (LayoutKind.Sequential, Size = 2000)] struct Large { byte first; }
// The first field does not fit in what is left of the first chunk of thread statics.
static class Late { [ThreadStatic] public static Large Filler; [ThreadStatic] public static object Far; }

static class Roots {
	public static ManualResetEvent IsStuck = new ManualResetEvent (false);
	static ManualResetEvent mayEnd = new ManualResetEvent (false);
	static List<Key> keys = new List<Key> ();
	static ConditionalWeakTable<Key, object> table = new ConditionalWeakTable<Key, object> ();
	static Owner owner = new Owner ();
	static object[][] shared;
	[ThreadStatic] static object mine;
	[ThreadStatic] static Pair pair;
	[ContextStatic] static object ours;

	// A finished thread leaves no stale pointers for the conservative stack scan.
	static void Apart (ThreadStart work) {
		var thread = new Thread (work);
		thread.Start ();
		thread.Join ();
	}

	static void Fill () {
		for (int i = 0; i < 100; i++) {
			keys.Add (new Key ());
			table.Add (keys [i], new ByStaticTable ());
			table.Add (new Key (), new ByDeadKey ());
		}
		var inner = new ByOwnedTable ();
		owner.Notes.Add (keys [0], inner);
		owner.Notes.Add (inner, new ByValueAsKey ());
		owner.Notes.Add (keys [1], new ByRemovedKey ());
		owner.Notes.Remove (keys [1]);
		GCHandle.Alloc (new ByHandle ());
		GCHandle.Alloc (new ByPin [3], GCHandleType.Pinned);
		ours = new InContext ();
		shared = new [] { new object [] { new Shared () } };
		for (int i = 0; i < 50; i++)
			new Queued { Shared = shared [0] [0] };
	}

	static Thread Hold<Local, Static> (string name) where Local : new () where Static : new () {
		var isReady = new ManualResetEvent (false);
		var thread = new Thread (() => {
			object local = new Local ();
			mine = new Static ();
			isReady.Set ();
			mayEnd.WaitOne ();
			GC.KeepAlive (local);
		});
		if (name != null)
			thread.Name = name;
		thread.Start ();
		isReady.WaitOne ();
		return thread;
	}

	static void FillThreadStatics () {
		mine = new InMain ();
		pair.Second = new InStruct ();
		Late.Far = new InLaterChunk ();
	}

	static void Main (string[] arguments) {
		for (int i = int.Parse (arguments [0]); i > 0; i--)
			Apart (() => Thread.CurrentThread.Name = "earlier");
		Apart (() => new Stuck ());
		while (!IsStuck.WaitOne (20))
			GC.Collect ();
		Apart (Fill);
		FillThreadStatics ();
		Hold<OnNamed, InNamed> ("disk");
		Hold<OnUnnamed, InUnnamed> (null);
		var late = Hold<OnNamedLate, object> (null);
		var local = new OnMain ();
		Thread.Sleep (50);
		GC.Collect ();
		late.Name = "late";
		GC.Collect ();
		GC.KeepAlive (local);
		System.Diagnostics.Process.GetCurrentProcess ().Kill ();
	}
}
