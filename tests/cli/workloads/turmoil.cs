// Does everything that could upset a recorder, on three threads at once: precompiled library code,
// exceptions, locks, handles, finalizers, dynamic methods, tail calls, short threads and domains.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Finalizable { ~Finalizable () { } }

static class Turmoil {
	static readonly object gate = new object ();
	static readonly Stopwatch clock = Stopwatch.StartNew ();

	[MethodImpl (MethodImplOptions.NoInlining)]
	static void Library () {
		var words = new SortedDictionary<string, decimal> ();
		for (int i = 0; i < 20; i++)
			words [new DateTime (2000, 1, 1).AddDays (i).ToString ("R")] = decimal.Parse (i + "5") / 7;
		lock (gate) words.OrderBy (pair => pair.Value).Select (pair => pair.Key.ToUpper ()).ToArray ();
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Throw (int depth, int[] nothing) {
		try {
			return depth > 0 ? Throw (depth - 1, nothing) + 1 : nothing == null ? nothing.Length : int.Parse ("x");
		} finally {
			GCHandle.Alloc (new Finalizable ()).Free ();
		}
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	public static int TailCalled (int n) { return n + 1; }

	static void TailCall () {
		var method = new DynamicMethod ("TailCaller", typeof (int), new [] { typeof (int) }, typeof (Turmoil));
		var il = method.GetILGenerator ();
		il.Emit (OpCodes.Ldarg_0);
		il.Emit (OpCodes.Tailcall);
		il.Emit (OpCodes.Call, typeof (Turmoil).GetMethod ("TailCalled"));
		il.Emit (OpCodes.Ret);
		((Func<int, int>) method.CreateDelegate (typeof (Func<int, int>))) (1);
	}

	static void Round () {
		Library ();
		try { Throw (5, null); } catch (NullReferenceException) { }
		try { Throw (5, new int [0]); } catch (Exception e) when (e is FormatException) { }
		TailCall ();
	}

	static void Repeat (long milliseconds, Action action) {
		do action (); while (clock.ElapsedMilliseconds < milliseconds);
	}

	static void InThread () {
		var thread = new Thread (Round);
		thread.Start ();
		thread.Join ();
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static void InDomain () {
		var domain = AppDomain.CreateDomain ("guest");
		domain.DoCallBack (Round);
		AppDomain.Unload (domain);
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Overflow (int n) { return Overflow (n + 1) + 1; }

	// Usage: turmoil.exe MILLISECONDS [overflow]
	static void Main (string[] args) {
		long milliseconds = long.Parse (args [0]);
		var threads = new Action [] { Round, InThread, InDomain }
			.Select (action => new Thread (() => Repeat (milliseconds, action))).ToList ();
		threads.ForEach (thread => thread.Start ());
		threads.ForEach (thread => thread.Join ());
		if (args.Contains ("overflow"))
			try { Overflow (0); } catch (StackOverflowException) { Console.WriteLine ("overflowed"); }
		Console.WriteLine ("done");
	}
}
