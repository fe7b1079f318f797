// Has its own code in a namespace of the class library, and calls a library in the namespace Mono.
namespace System.Shop {
	class Basket { }

	static class Till {
		public static object Open () {
			try {
				return new Basket ();
			} finally {
				GC.KeepAlive (null);
			}
		}
	}
}

static class Namespaces {
	static void Main () {
		System.Shop.Till.Open ();
		Mono.Cecil.ModuleDefinition.CreateModule ("empty", Mono.Cecil.ModuleKind.Dll);
	}
}
