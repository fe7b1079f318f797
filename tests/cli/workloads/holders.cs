// Holds objects in every possible way, with one class for each way, and collects while all of them
// are held.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class ByInherited { } class ByStruct { } class ByStaticStruct { } class ByProperty { }
class ByGeneric { } class ByArray { } class ByHandle { } class ByWeak { }
class ByEphemeron { } class ByThreadStatic { } class ByStack { } class Dropped { }

struct ByPin { public int A; }
struct Inner { public byte Padding; public object Deep; }
struct Outer { public long Padding; public Inner Middle; }
class Base { object hidden = new ByInherited (); }
class Derived : Base {
	public int Padding;
	public Outer Embedded;
	public object Shown { get; set; }
}
static class Generic<T> { public static T Value; }

static class Holders {
	const string Literal = "no field";
	static int padding;
	static Derived derived;
	static Outer outer;
	static object[] many;
	static ConditionalWeakTable<object, object> table;
	[ThreadStatic] static object mine;

	static void Fill () {
		derived = new Derived { Shown = new ByProperty () };
		derived.Embedded.Middle.Deep = new ByStruct ();
		outer.Middle.Deep = new ByStaticStruct ();
		Generic<ByGeneric>.Value = new ByGeneric ();
		many = new object [5000];
		for (int i = 0; i < many.Length; i += 5)
			many [i] = new ByArray ();
		GCHandle.Alloc (new ByHandle ());
		GCHandle.Alloc (new ByWeak (), GCHandleType.Weak);
		GCHandle.Alloc (new ByPin [3], GCHandleType.Pinned);
		table = new ConditionalWeakTable<object, object> ();
		table.Add (derived, new ByEphemeron ());
		new Dropped ().ToString ();
	}

	static void Main () {
		// A finished thread leaves no stale pointers for the conservative stack scan.
		var filler = new Thread (Fill);
		filler.Start ();
		filler.Join ();
		Thread.Sleep (50);
		mine = new ByThreadStatic ();
		var local = new ByStack ();
		GC.Collect ();
		GC.KeepAlive (local);
	}
}
