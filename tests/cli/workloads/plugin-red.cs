// The two plugins differ only in a name, so that one is likely to get the other's addresses.
static class Red {
	static ulong state;
	static void Spin () {
		for (int i = 0; i < 20000000; i++) state = state * 6364136223846793005 + 1;
		try { throw new System.Exception (); } catch (System.Exception) { }
	}
	static void Main () { Spin (); }
}
