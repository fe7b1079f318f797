// Allocates each marker type on one known line. The tests find that line by the comment "at NAME".
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

class Plain { }
class InArray { }
class InGeneric<T> { }
class InPair<A, B> { }
class InInlined { }
class InIterator { }
class InLambda { }
class AfterAwait { }
class InChain { }
class Elsewhere { }
class Refusal : Exception { }

static class Lines {
	static object sink;
	static long total;

	static void Generic<T> () {
		total++;
		sink = new InGeneric<T> (); // at InGeneric
	}

	static void Pair<A, B> (B second) {
		sink = second.ToString ();
		sink = new InPair<A, B> (); // at InPair
		sink = second;
	}

	[MethodImpl (MethodImplOptions.AggressiveInlining)]
	static object Inlined () {
		return new InInlined ();
	}

	static IEnumerable<object> Iterator () { // at Iterator
		yield return null;
		yield return new InIterator (); // at InIterator
	}

	static IEnumerable<T> Repeat<T> (T item) { // at Repeat
		yield return item;
	}

	static async Task Async () {
		await Task.Yield ();
		sink = new AfterAwait (); // at AfterAwait
	}

	// The compiler's own handler passes the exception to the task, and has no line.
	static async Task Fail () {
		if (total >= 0)
			throw new Refusal (); // at Fail
		await Task.Yield ();
	}

	static string Chained (this string text) {
		try {
			sink = new InChain (); // at InChain
		} finally {
			total++;
		}
		return text;
	}

	// The JIT moves the throw after the last statement, and notes no IL offset for it.
	static void Check (object[] box, object value) {
		box [0] = value ?? throw new Refusal (); // at Refusal
		total++;
	}

	static void Allocate () {
		sink = new Plain (); // at Plain
		sink = new InArray [3]; // at InArray
		Generic<int> ();
		Generic<string> ();
		Generic<Plain> ();
		Pair<string, decimal> (1);
		Pair<Plain, string> ("");
		sink = Inlined (); // at InInlined
		Iterator ().Count ();
		Repeat ("item").Count ();
		Action lambda = () => {
			sink = new InLambda (); // at InLambda
		};
		lambda ();
		Async ().Wait ();
		sink = "text"
			.Trim ()
			.Chained () // at Chained
			.Trim ();
		try {
			Check (new object [1], null);
		} catch (Refusal) {
		}
		Included ();
	}

	static void Contend () {
		var gate = new object ();
		var waiter = new Thread (() => {
			lock (gate) // at Lock
				total++;
		});
		lock (gate) {
			waiter.Start ();
			while ((waiter.ThreadState & System.Threading.ThreadState.WaitSleepJoin) == 0)
				Thread.Sleep (1);
		}
		waiter.Join ();
		System.Runtime.InteropServices.GCHandle.Alloc (gate).Free (); // at Handle
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static long Spin (long x) {
		x += total;
		for (int i = 0; i < 1000000; i++) x = x * 31 + x / 7; // at Hot
		return x;
	}

	static void Burn () {
		var self = Process.GetCurrentProcess ();
		var until = self.TotalProcessorTime + TimeSpan.FromMilliseconds (300);
		while (self.TotalProcessorTime < until)
			total += Spin (1); // at Spin
		self.Kill ();
	}

	static void Describe () {
		try {
			Check (null, null);
		} catch (Refusal e) {
			Console.WriteLine (e);
		}
		Console.WriteLine (new StackTrace (true));
	}

	static void Main (string[] arguments) {
		string task = arguments.FirstOrDefault ();
		if (task == "burn")
			Burn ();
		if (task == "fail")
			Fail (); // at Failed
		if (task == "contend")
			Contend ();
		Allocate (); // at Allocate
		if (task == "describe")
			Describe ();
	}

	static void Included () {
		total++;
#line 7000 "/generated/page.aspx"
		sink = new Elsewhere ();
#line default
	}
}
