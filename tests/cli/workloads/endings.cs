// Allocates 1,000 Victims, copies a line of input, and ends as its argument says.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

class Victim { }

static class Endings {
	static object sink;
	[DllImport ("libc")] static extern int raise (int signal);
	[DllImport ("libc")] static extern IntPtr strlen (IntPtr text);

	[MethodImpl (MethodImplOptions.NoInlining)]
	static void Make () { for (int i = 0; i < 1000; i++) sink = new Victim (); }

	static int Main (string[] args) {
		Console.WriteLine ("out " + Console.ReadLine ());
		Console.Error.WriteLine ("err");
		Make ();
		switch (args [0]) {
		case "exit": Environment.Exit (9); break;
		case "throw": throw new InvalidOperationException ();
		case "null": try { sink = null; sink.ToString (); } catch (NullReferenceException) { } break;
		case "spawn": Process.Start ("true").WaitForExit (); break;
		case "kill": raise (9); break;
		case "failfast": Environment.FailFast ("on purpose"); break;
		case "crash": strlen ((IntPtr) 8); break;
		}
		return 7;
	}
}
