// Overflows its stack several times, on the main thread and on others, and counts the catches. The
// argument says what each level of the recursion does.
//
// Mono cannot throw if the overflow strikes in its own native code, such as a collection. So all the
// levels together allocate less than the nursery holds, if the main thread's stack is small.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

class Small { }

static class Overflow {
	const int Rounds = 3;

	static object sink;
	static int caught;
	static int finished;

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Call (int depth) {
		return Call (depth + 1) + 1;
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Allocate (int depth) {
		sink = new Small ();
		return Allocate (depth + 1) + 1;
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Finally (int depth) {
		try {
			sink = null;
		} finally {
			finished++;
		}
		return Finally (depth + 1) + 1;
	}

	struct Bytes128 { public decimal a, b, c, d, e, f, g, h; }
	struct Bytes1K { public Bytes128 a, b, c, d, e, f, g, h; }
	struct Bytes12K { public Bytes1K a, b, c, d, e, f, g, h, i, j, k, l; }

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Large (ref Bytes12K callers) {
		var own = new Bytes12K ();
		sink = new Small ();
		return Large (ref own) + 1;
	}

	static int Large (int depth) {
		var first = new Bytes12K ();
		return Large (ref first);
	}

	// Takes long enough at each level for CPU samples to come near the end of the stack.
	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Spin (int depth) {
		for (int i = 0; i < 20000; i++)
			finished++;
		return Spin (depth + 1) + 1;
	}

	static void Run (Func<int, int> recursion) {
		for (int i = 0; i < Rounds; i++) {
			try {
				recursion (0);
			} catch (StackOverflowException) {
				caught++;
			}
		}
	}

	static void Main (string [] arguments) {
		Func<int, int> recursion = arguments [0] == "call" ? Call :
			arguments [0] == "allocate" ? Allocate :
			arguments [0] == "large" ? Large :
			arguments [0] == "finally" ? Finally : (Func<int, int>) Spin;
		Run (recursion);
		for (int i = 0; i < 2; i++) {
			var thread = new Thread (() => Run (recursion), 256 << 10);
			thread.Start ();
			thread.Join ();
		}
		Console.WriteLine (caught);
	}
}
