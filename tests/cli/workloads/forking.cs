// Forks many times while other threads keep the recorder busy, and prints how many children exited
// successfully. The argument is "fork", or "clone" for a raw clone, which runs no fork handlers.
//
// The busy threads create and free GC handles, because Mono takes no lock of its own for them, and
// a recorder takes a stack for each. Nothing is allocated, since a child could not collect.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Forking {
	const int Children = 40;

	[DllImport ("libc")] static extern int fork ();
	[DllImport ("libc")] static extern int _Fork ();
	[DllImport ("libc")] static extern int alarm (int seconds);
	[DllImport ("libc")] static extern int waitpid (int pid, out int status, int options);
	[DllImport ("libc")] static extern void _exit (int status);

	static volatile bool done;
	static readonly object target = new object ();

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Left (int depth, uint path) {
		return 1 + (depth == 0 ? UseHandle () : path % 2 == 0 ? Left (depth - 1, path / 2) : Right (depth - 1, path / 2));
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int Right (int depth, uint path) {
		return 2 + (depth == 0 ? UseHandle () : path % 2 == 0 ? Left (depth - 1, path / 2) : Right (depth - 1, path / 2));
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static int UseHandle () {
		GCHandle.Alloc (target).Free ();
		return 0;
	}

	// Keeps making new stacks, because those make the recorder hold its locks the longest.
	static void KeepBusy () {
		for (uint path = 0; !done; path++)
			Left (60, path);
	}

	static void Main (string [] arguments) {
		bool raw = arguments [0] == "clone";
		// A child must not compile anything, since another thread may hold the compiler's locks.
		Marshal.PrelinkAll (typeof (Forking));
		Left (3, 5);
		alarm (0);
		var busy = new [] { new Thread (KeepBusy), new Thread (KeepBusy) };
		foreach (var thread in busy)
			thread.Start ();
		Thread.Sleep (20);

		int ended = 0;
		for (int status = 0; ended < Children; ended++) {
			int child = raw ? _Fork () : fork ();
			if (child == 0) {
				alarm (20);
				Left (3, 5);
				_exit (0);
			}
			while (waitpid (child, out status, 0) != child) {
			}
			if (status != 0)
				break;
		}
		done = true;
		Console.WriteLine (ended);
	}
}
