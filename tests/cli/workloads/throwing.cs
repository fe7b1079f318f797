// Throws in every way that Mono has. Each method of Throw throws on the line marked "at NAME".
using System;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

class OwnError : Exception { }

static class Throw {
	static object text = "text", nothing, sink;
	static int zero, largest = int.MaxValue;
	static int[] numbers = new int [1];
	static Exception earlier = new OwnError ();

	public static void Library () {
		throw new ArgumentException ("bad"); // at Library
	}

	public static void Own () {
		throw new OwnError (); // at Own
	}

	public static void Null () {
		zero = 0;
		sink = nothing.ToString (); // at Null
		zero = 0;
	}

	public static void Cast () {
		sink = (string) text;
		sink = (Version) text; // at Cast
		sink = (Uri) nothing;
	}

	public static void Index () {
		numbers [zero] = 1;
		numbers [largest] = 2; // at Index
		numbers [zero] = 3;
	}

	public static void Divide () {
		largest /= zero; // at Divide
		zero = 0;
	}

	public static void Overflow () {
		zero = checked (largest + largest); // at Overflow
		zero = 0;
	}

	public static void Rethrow () {
		try {
			Throwing.Fail ();
		} catch (OwnError) {
			throw; // at Rethrow
		}
	}

	public static void Dispatch () {
		ExceptionDispatchInfo.Capture (earlier).Throw (); // at Dispatch
	}

	public static void Native () {
		Array.CreateInstance (typeof (void), 1); // at Native
	}
}

static class Throwing {
	delegate void Callback ();

	[DllImport ("libc")]
	static extern int pthread_once (ref int state, Callback callback);

	[MethodImpl (MethodImplOptions.NoInlining)]
	public static void Fail () {
		throw new OwnError ();
	}

	static void Repeat (Action action, int times) {
		for (int i = 0; i < times; i++) {
			try {
				action ();
			} catch (Exception e) when (e != null) {
			}
		}
	}

	// With "nested", native code lies between the throws and Main, and Mono's walk jumps to it.
	static void Main (string[] arguments) {
		int times = int.Parse (arguments [1]);
		foreach (var method in typeof (Throw).GetMethods (BindingFlags.Public | BindingFlags.Static)) {
			var action = (Action) Delegate.CreateDelegate (typeof (Action), method);
			var thread = new Thread (() => {
				int state = 0;
				if (arguments [0] == "nested")
					pthread_once (ref state, () => Repeat (action, times));
				else
					Repeat (action, times);
			}) { Name = method.Name };
			thread.Start ();
			thread.Join ();
		}
	}
}
