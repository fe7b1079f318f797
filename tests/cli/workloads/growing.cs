// Makes ever more of one thing that a recorder might keep a table of: stacks, threads or dynamic
// methods. The arguments are the thing and how many. It prints its peak memory in KiB.
using System;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

class Early { }

class Late { }

class OnStack { }

class InThreadStatic { }

static class Growing {
	// The recorder samples every object of this size.
	const int Large = 65536;

	static readonly Random random = new Random (1);
	static object sink;
	[ThreadStatic] static object perThread;

	// Each level calls Left or Right at random, so hardly any stack occurs twice.
	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Left (int depth) {
		return 1 + (depth == 0 ? Leaf () : random.Next (2) == 0 ? Left (depth - 1) : Right (depth - 1));
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Right (int depth) {
		return 2 + (depth == 0 ? Leaf () : random.Next (2) == 0 ? Left (depth - 1) : Right (depth - 1));
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Leaf () {
		sink = new byte [Large];
		return 0;
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static void MakeEarly () {
		sink = new Early [Large];
	}

	// The array is allocated many frames deep in the class library.
	[MethodImpl (MethodImplOptions.NoInlining)]
	static void MakeLate () {
		var arrays = Enumerable.Repeat (Enumerable.Repeat<Late> (null, Large), 1).Select (Enumerable.ToArray);
		for (int i = 0; i < 20; i++)
			arrays = arrays.Distinct ().Cast<object> ().OfType<Late []> ();
		sink = arrays.First ();
	}

	static void MakeStacks (int count) {
		for (int i = 0; i < count; i++) {
			if (i % (count / 100) == 0 || i == count - 1)
				MakeEarly ();
			Left (60);
		}
		MakeLate ();
	}

	static void MakeThreads (int count) {
		for (int i = 0; i < count; i++) {
			var thread = new Thread (() => sink = new byte [100]);
			thread.Start ();
			thread.Join ();
		}
		var last = new Thread (() => {
			perThread = new InThreadStatic ();
			var local = new OnStack ();
			GC.Collect ();
			GC.KeepAlive (local);
		});
		last.Start ();
		last.Join ();
	}

	static void MakeMethods (int count) {
		for (int i = 0; i < count; i++) {
			var method = new DynamicMethod ("made" + i, typeof (object), Type.EmptyTypes);
			var code = method.GetILGenerator ();
			code.Emit (OpCodes.Ldc_I4, Large);
			code.Emit (OpCodes.Newarr, typeof (byte));
			code.Emit (OpCodes.Ret);
			sink = ((Func<object>) method.CreateDelegate (typeof (Func<object>))) ();
		}
	}

	static void Main (string [] arguments) {
		int count = int.Parse (arguments [1]);
		if (arguments [0] == "stacks")
			MakeStacks (count);
		else if (arguments [0] == "threads")
			MakeThreads (count);
		else
			MakeMethods (count);
		string peak = File.ReadLines ("/proc/self/status").First (line => line.StartsWith ("VmHWM:"));
		Console.WriteLine (peak.Split ((char []) null, StringSplitOptions.RemoveEmptyEntries) [1]);
	}
}
