// A program to be compiled ahead of time. Outer and Inner need nothing from the runtime, so
// precompiled code can call them directly.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Arithmetic {
	[MethodImpl (MethodImplOptions.NoInlining)]
	public static ulong Inner (ulong x) {
		x = x * 6364136223846793005 + 1; x ^= x >> 29;
		x = x * 6364136223846793005 + 1; x ^= x >> 29;
		return x * 6364136223846793005 + 1;
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	public static ulong Outer (ulong x) { return Inner (Inner (x)) + 1; }
}

static class Precompiled {
	[DllImport ("libc")] static extern int raise (int signal);

	static void Main () {
		ulong x = 1;
		for (int i = 0; i < 20000000; i++)
			x = Arithmetic.Outer (x);
		Thread.Sleep (100);
		raise (9);
	}
}
