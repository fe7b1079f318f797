// Allocates known numbers of objects. The argument names the method of Shapes to run.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

public class Small { public long a; public object Clone () { return MemberwiseClone (); } }
public class Größe日本 { }
public class Box<T> { public T value; public class Inner { } }
public struct Point { public int x, y, z; }
namespace Deep.Space { public class Probe { } }

public class Owner {
	public Small small;
	[MethodImpl (MethodImplOptions.NoInlining)] public Owner () { small = new Small (); }
}

public static class Shapes {
	public static object sink;
	const MethodImplOptions Own = MethodImplOptions.NoInlining;

	static void Repeat (int count, Func<object> make) { while (count-- > 0) sink = make (); }

	public static void Types () {
		var original = new Small ();
		Repeat (100, original.Clone);
		Repeat (10, () => Activator.CreateInstance (typeof (Small)));
		Repeat (11, () => new Größe日本 ());
		Repeat (12, () => new Box<int> ());
		Repeat (13, () => new Box<List<string>> ());
		Repeat (14, () => new Box<long>.Inner ());
		Repeat (15, () => new Point ());
		Repeat (16, () => new Point [5]);
		Repeat (17, () => new Point [3, 3]);
		Repeat (18, () => new Small [7] []);
		Repeat (19, () => new Deep.Space.Probe ());
		Repeat (3, () => new Small [100000]);
	}

	// Allocates neighbours in the nursery, so that their addresses reveal their sizes.
	public static void Sizes () {
		var thread = new Thread (() => {
			for (int n = 0; n < 40; n++) {
				sink = new string ('x', n);
				sink = new byte [n];
				sink = new byte [n, 3];
				sink = new Point [n, 1, 1];
				sink = Array.CreateInstance (typeof (short), new [] { n }, new [] { 1 });
			}
		}) { Name = "sizes" };
		thread.Start ();
		thread.Join ();
	}

	[MethodImpl (Own)] static void First () { sink = new Small (); }
	[MethodImpl (Own)] static void Second () { sink = new Small (); sink = new Small [2]; }
	[MethodImpl (Own)] static void Generic<T> () { sink = new Box<T> (); }
	[MethodImpl (Own)] static int Recurse (int depth) {
		if (depth > 0) return Recurse (depth - 1) + 1;
		sink = new Deep.Space.Probe ();
		return 0;
	}

	public static void Sites () {
		for (int i = 0; i < 300; i++) First ();
		for (int i = 0; i < 200; i++) Second ();
		for (int i = 0; i < 70; i++) sink = new Owner ();
		for (int i = 0; i < 50; i++) Generic<int> ();
		Recurse (1000);
	}

	public static void Dynamic () {
		for (int i = 0; i < 40; i++) {
			var method = new DynamicMethod ("made" + i, typeof (object), null, typeof (Shapes));
			var code = method.GetILGenerator ();
			code.Emit (OpCodes.Newobj, typeof (Small).GetConstructor (Type.EmptyTypes));
			code.Emit (OpCodes.Ret);
			Repeat (i + 1, (Func<object>) method.CreateDelegate (typeof (Func<object>)));
			if (i % 4 == 0) { GC.Collect (); GC.WaitForPendingFinalizers (); }
		}
	}

	// Each round allocates 65,536 bytes, the period that would bias a sampler with a fixed step.
	public static void Mixed () {
		for (int round = 0; round < 4000; round++) {
			for (int i = 0; i < 512; i++) sink = new Small ();
			for (int i = 0; i < 16; i++) sink = new Small [156];
			sink = new Point [2728];
			if (round % 100 == 0) sink = new Größe日本 [20000];
		}
	}

	public static void Threads () {
		Thread.CurrentThread.Name = "first";
		var before = new Thread (() => Repeat (100, () => new Small ())) { Name = "named früh" };
		var itself = new Thread (() => {
			Repeat (200, () => new Small ());
			Thread.CurrentThread.Name = "named itself";
		});
		var running = new Barrier (2);
		var other = new Thread (() => {
			running.SignalAndWait ();
			running.SignalAndWait ();
			Repeat (300, () => new Small ());
		});
		// These threads run one after another, so that each reuses the pthread_t of the one before.
		before.Start (); before.Join ();
		itself.Start (); itself.Join ();
		other.Start ();
		running.SignalAndWait ();
		other.Name = "named by another";
		running.SignalAndWait ();
		other.Join ();
		Repeat (400, () => new Small ());
	}

	class Visitor : MarshalByRefObject {
		public void Make (int round) {
			var name = new AssemblyName ("Round" + round);
			var module = AppDomain.CurrentDomain
				.DefineDynamicAssembly (name, AssemblyBuilderAccess.Run).DefineDynamicModule ("m");
			var builder = module.DefineType ("Guest" + round, TypeAttributes.Public);
			for (int i = 0; i <= round; i++)
				builder.DefineField ("f" + i, typeof (long), FieldAttributes.Public);
			var constructor = builder.DefineDefaultConstructor (MethodAttributes.Public);
			var code = builder.DefineMethod ("Make", MethodAttributes.Public | MethodAttributes.Static,
				typeof (object), null).GetILGenerator ();
			code.Emit (OpCodes.Newobj, constructor);
			code.Emit (OpCodes.Ret);
			var make = builder.CreateType ().GetMethod ("Make");
			for (int i = 0; i < 100 + round; i++) sink = make.Invoke (null, null);
			GC.Collect (0);
		}
	}

	public static void Domains () {
		for (int round = 0; round < 5; round++) {
			var domain = AppDomain.CreateDomain ("guest");
			((Visitor) domain.CreateInstanceAndUnwrap (typeof (Visitor).Assembly.FullName,
				typeof (Visitor).FullName)).Make (round);
			AppDomain.Unload (domain);
		}
	}

	static void Main (string[] args) { typeof (Shapes).GetMethod (args [0]).Invoke (null, null); }
}
