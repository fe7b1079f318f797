// Fills a list with 4,000 items, and ends as the first argument says. Further arguments: "handlers"
// adds a handler of ProcessExit that drops the list, "waits" one that waits for finalizers,
// "finalizers" leaves garbage whose finalizers print, and "items=N" sets the number of items.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

class Item { public byte[] Bytes = new byte [2000]; }
class Noisy { ~Noisy () { Console.WriteLine ("finalized"); } }
class Thrower { ~Thrower () { throw new Exception ("in a finalizer"); } }

class Server {
	List<Item> items;

	public void Run (int count) {
		items = new List<Item> ();
		while (items.Count < count) items.Add (new Item ());
	}
}

static class LastLook {
	static int count = 4000;
	static List<Item> kept;
	static object[] noisy;

	[MethodImpl (MethodImplOptions.NoInlining)]
	static List<Item> Fill () {
		var items = new List<Item> ();
		while (items.Count < count) items.Add (new Item ());
		return items;
	}

	[MethodImpl (MethodImplOptions.NoInlining)]
	static void Fail () { throw new Exception ("failed"); }

	static void FillAnd (Action action) {
		var items = Fill ();
		action ();
		GC.KeepAlive (items);
	}

	static void Wait () {
		Console.WriteLine ("waiting");
		Thread.Sleep (Timeout.Infinite);
	}

	static void Spin () {
		Console.WriteLine ("waiting");
		for (;;) Thread.MemoryBarrier ();
	}

	static Thread Start (Action action, bool background = false) {
		var thread = new Thread (() => action ()) { IsBackground = background };
		thread.Start ();
		return thread;
	}

	// The objects are old by the time they are dropped, so only a full collection finds them.
	static void Age (Func<object> make) {
		Start (() => { noisy = new [] { make (), make (), make () }; }).Join ();
		GC.Collect (0);
		GC.Collect (0);
		noisy = null;
	}

	static void Main (string [] arguments) {
		var options = new List<string> (arguments);
		foreach (var option in arguments)
			if (option.StartsWith ("items=")) count = int.Parse (option.Substring (6));
		if (options.Contains ("waits"))
			AppDomain.CurrentDomain.ProcessExit += delegate { GC.WaitForPendingFinalizers (); };
		if (options.Contains ("finalizers")) Age (() => new Noisy ());
		if (options.Contains ("handlers"))
			AppDomain.CurrentDomain.ProcessExit += delegate {
				kept.Clear ();
				Thread.Sleep (50);
				Console.WriteLine ("handler");
			};
		// An idle pool, and a thread that never starts, do not keep the program running.
		Task.Run (() => new Thread (Wait)).Wait ();
		var filled = new ManualResetEvent (false);

		switch (arguments [0]) {
		case "return":
			kept = Fill ();
			break;
		case "local":
			var items = new List<Item> ();
			while (items.Count < count) items.Add (new Item ());
			break;
		case "receiver":
			new Server ().Run (count);
			break;
		case "receiver-exit":
			new Server ().Run (count);
			Environment.Exit (7);
			break;
		case "worker":
			Start (() => { Thread.Sleep (100); new Server ().Run (count); });
			break;
		case "recurse":
			Main (new [] { "nothing" });
			kept = Fill ();
			break;
		case "background":
			Start (() => FillAnd (() => { filled.Set (); Thread.Sleep (Timeout.Infinite); }), true);
			filled.WaitOne ();
			break;
		case "foreground":
			Start (() => { Thread.Sleep (100); kept = Fill (); GC.Collect (); });
			break;
		case "foreground-exit":
			Start (() => { Thread.Sleep (100); FillAnd (() => Environment.Exit (7)); });
			break;
		case "exit":
			kept = Fill ();
			Environment.Exit (7);
			break;
		case "throw":
			FillAnd (Fail);
			break;
		case "throw-finally":
			try { FillAnd (Fail); } finally { Console.WriteLine ("finally"); }
			break;
		case "throw-task":
			kept = Fill ();
			Task.Run ((Action) Fail).GetAwaiter ().GetResult ();
			break;
		case "throw-and-exit":
			AppDomain.CurrentDomain.UnhandledException += delegate { Environment.Exit (7); };
			FillAnd (Fail);
			break;
		case "throw-thread":
			Start (() => FillAnd (Fail)).Join ();
			break;
		case "throw-together":
			kept = Fill ();
			for (int i = 0; i < 3; i++)
				Start (() => { filled.WaitOne (); Fail (); });
			filled.Set ();
			Thread.Sleep (Timeout.Infinite);
			break;
		case "throw-pool":
			ThreadPool.QueueUserWorkItem (delegate { FillAnd (Fail); });
			filled.WaitOne ();
			break;
		case "throw-finalizer":
			Age (() => new Thrower ());
			FillAnd (() => { GC.Collect (); filled.WaitOne (); });
			break;
		case "abort":
			Start (() => Thread.CurrentThread.Abort ()).Join ();
			kept = Fill ();
			GC.Collect ();
			break;
		case "wait":
			FillAnd (Wait);
			break;
		case "cancel":
			Console.CancelKeyPress += (sender, press) => { press.Cancel = true; filled.Set (); };
			FillAnd (() => { Console.WriteLine ("waiting"); filled.WaitOne (); GC.Collect (); });
			break;
		case "spin":
			FillAnd (Spin);
			break;
		}
	}
}
