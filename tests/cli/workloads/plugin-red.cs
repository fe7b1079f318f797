// A plugin for unloading.cs. It differs from plugin-tan.cs only in a name, so each is likely to be
// loaded at the other's addresses.
static class Red {
	static ulong state;
	static void Spin () {
		for (int i = 0; i < 20000000; i++) state = state * 6364136223846793005 + 1;
		try { throw new System.Exception (); } catch (System.Exception) { }
	}
	static void Main () { Spin (); }
}
