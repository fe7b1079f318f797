// Makes objects whose fates are known, for the tests of following samples. The argument names the
// method to run. Objects that must die are made on a thread that then ends, so that no stale word on
// a stack can keep them.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

// Every object of 64 KiB or more is a sample. These hold no references, because Mono's collector can
// lose those of a large object that is not an array.
[StructLayout (LayoutKind.Sequential, Size = 70000)] struct Ballast { byte first; }
class Large { public Ballast ballast; }
class Kept : Large { }
class Guest : Large { }
class Host : Large { }

class Mortal : Large {
	public static int finalized;
	public static readonly List<Mortal> resurrected = new List<Mortal> ();
	public bool resurrects;

	~Mortal () {
		finalized++;
		if (resurrects)
			resurrected.Add (this);
	}
}

class Garbage { public long a, b; }
class Rare { }
class Common { public long a, b, c; }

class Own { }
class Inherited { }
class Nested { }
class Late { }
class Element { }
class InStruct { }
class InGrid { }
class Static { }
struct Inner { public int number; public object target; }
struct Outer { public long number; public Inner inner; }
class Base { public object inherited = new Inherited (); }

class Pair<A, B> { }

class Holder : Base {
	public static object shared = new Static ();
	public object own = new Own (), late;
	public IntPtr noReference = (IntPtr) 8;
	public Outer outer = new Outer { number = 8, inner = { number = 8, target = new Nested () } };
}

// These are in programs/mono_native.c.
static class Native {
	[DllImport ("libfollowed-native.so")] public static extern void register_bridge ();
	[DllImport ("libfollowed-native.so")] public static extern void take_handles_at_unload (int handle);
	[DllImport ("libfollowed-native.so")] public static extern int count_intact_handles ();
}

static class Followed {
	static readonly List<object> kept = new List<object> ();

	static void OnThread (ThreadStart work) {
		var thread = new Thread (work);
		thread.Start ();
		thread.Join ();
	}

	// Prints, after each collection, how many objects have been finalized, how many short and how many
	// long weak references are alive, and the numbers of collections.
	public static void Finalizers () {
		var shorts = new List<WeakReference> ();
		var longs = new List<WeakReference> ();
		OnThread (() => {
			for (int i = 0; i < 90; i++) {
				var mortal = new Mortal { resurrects = i % 3 == 1 };
				if (i % 3 == 0)
					kept.Add (mortal);
				shorts.Add (new WeakReference (mortal, false));
				longs.Add (new WeakReference (mortal, true));
			}
		});
		for (int round = 0; round < 5; round++) {
			if (round == 2)
				OnThread (() => { kept.Clear (); Mortal.resurrected.Clear (); });
			GC.Collect ();
			GC.WaitForPendingFinalizers ();
			OnThread (() => Console.WriteLine ("{0} {1} {2} {3} {4}", Mortal.finalized,
				shorts.Count (weak => weak.IsAlive), longs.Count (weak => weak.IsAlive),
				GC.CollectionCount (0), GC.CollectionCount (1)));
		}
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static object MakeGarbage () { return new Garbage (); }

	public static void OnlyGarbage () {
		while (GC.CollectionCount (0) < 60)
			MakeGarbage ();
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static object MakeRare () { return new Rare (); }

	// Three threads keep some objects for good, and others for long enough to need major collections.
	public static void Mixture () {
		var threads = Enumerable.Range (0, 3).Select (_ => new Thread (() => {
			var mine = new List<object> ();
			var window = new object [2000];
			for (int i = 0; i < 15000; i++) {
				mine.Add (new Common ());
				window [i % window.Length] = new byte [2500];
				if (i % 30 == 0)
					mine.Add (MakeRare ());
				if (i % 750 == 0)
					mine.Add (new Kept ());
			}
			lock (kept) kept.Add (mine);
		})).ToList ();
		threads.ForEach (thread => thread.Start ());
		threads.ForEach (thread => thread.Join ());
		GC.Collect ();
	}

	// Uses many objects of 200 of the library's types, as a server does, and keeps a few of its own.
	public static void BusyLibrary () {
		var types = typeof (object).Assembly.GetExportedTypes ()
			.Where (type => type.IsClass && !type.IsAbstract && !type.ContainsGenericParameters).Take (200).ToArray ();
		for (int i = 0; i < 1500; i++) {
			foreach (var type in types)
				Array.CreateInstance (type, 0);
			if (i >= 500)
				kept.Add (MakeRare ());
		}
		GC.Collect ();
	}

	public static void References () {
		var holders = Enumerable.Range (0, 300).Select (_ => new Holder ()).ToList ();
		var elements = new Element [10000];
		elements [0] = new Element ();
		var structs = new Outer [5000];
		for (int i = structs.Length / 2; i < structs.Length; i++)
			structs [i].inner.target = new InStruct ();
		var grid = new InGrid [100, 100];
		grid [0, 0] = new InGrid ();
		kept.AddRange (new object [] { holders, elements, structs, grid });
		for (int i = 0; i < 30; i++) {
			GC.Collect (0);
			holders.ForEach (holder => holder.late = new Late ());
		}
	}

	// Refers to objects of 2,500 types.
	public static void ManyPairs () {
		var types = typeof (object).Assembly.GetExportedTypes ()
			.Where (type => type.IsEnum && !type.ContainsGenericParameters).Take (50).ToArray ();
		const int Parts = 8, PartLength = 1024;
		object [] array = null;
		for (int i = 0; i < 2500; i++) {
			if (i % Parts == 0)
				kept.Add (array = new object [Parts * PartLength]);
			var type = typeof (Pair<,>).MakeGenericType (types [i / 50], types [i % 50]);
			Array.Fill (array, Activator.CreateInstance (type), i % Parts * PartLength, PartLength);
		}
		for (int i = 0; i < 40; i++)
			GC.Collect (0);
	}

	// Half of the objects are garbage when the domain is unloaded.
	static void FillDomain () {
		for (int i = 0; i < 40; i++) {
			var guest = new Guest ();
			if (i >= 20)
				kept.Add (guest);
		}
	}

	// Prints how many of the handles that were taken during the unload still have their target.
	public static void Domain () {
		Native.take_handles_at_unload ((int) GCHandle.ToIntPtr (GCHandle.Alloc (new Host ())));
		var domain = AppDomain.CreateDomain ("guest");
		domain.DoCallBack (FillDomain);
		AppDomain.Unload (domain);
		GC.Collect ();
		Console.WriteLine (Native.count_intact_handles ());
	}

	[DllImport ("libc")] static extern int fork ();
	[DllImport ("libc")] static extern int waitpid (int pid, out int status, int options);
	[DllImport ("libc")] static extern void _exit (int status);

	// Prints the exit status of a child that allocates samples. A child of Mono cannot collect.
	public static void Fork () {
		Marshal.PrelinkAll (typeof (Followed));
		kept.Add (new Kept ());
		GC.Collect ();
		int child = fork (), status;
		for (int i = 0; i < 10; i++)
			kept.Add (new Kept ());
		if (child == 0)
			_exit (0);
		while (waitpid (child, out status, 0) != child) {
		}
		Console.WriteLine (status);
	}

	public static void Bridge () {
		kept.Add (new Kept ());
		GC.Collect ();
		Native.register_bridge ();
		GC.Collect ();
	}

	static void Main (string [] arguments) {
		typeof (Followed).GetMethod (arguments [0]).Invoke (null, null);
	}
}
