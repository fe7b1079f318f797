// Starts a few threads that end at once, and waits until the kernel has removed them all.
using System;
using System.IO;
using System.Threading;

static class ShortThreads {
	static void Main () {
		for (int i = 0; i < 4; i++) {
			string task = null;
			var thread = new Thread (() => {
				task = "/proc/self/task/" + File.ReadAllText ("/proc/thread-self/stat").Split (' ') [0];
			});
			thread.Start ();
			thread.Join ();
			while (Directory.Exists (task))
				Thread.Sleep (1);
		}
		Console.WriteLine ("done");
	}
}
