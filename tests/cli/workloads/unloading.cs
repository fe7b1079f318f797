// Runs each program named, three times over, in a domain that is then unloaded.
using System;

static class Unloading {
	static void Main (string[] programs) {
		for (int round = 0; round < 3; round++)
			foreach (var program in programs) {
				var domain = AppDomain.CreateDomain ("guest");
				domain.ExecuteAssembly (program);
				AppDomain.Unload (domain);
			}
	}
}
