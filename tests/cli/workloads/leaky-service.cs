// Handles requests, with a bounded cache and any of ten common leaks. The arguments are the names
// of the leaks, separated by commas, and the number of requests. With a port as a third argument,
// the requests come over HTTP on the loopback interface.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

class Payload { public byte[] Bytes = new byte[600]; }
class Subscriber : Payload { public void OnChange() {} }
class Session : Payload {}
class Poller : Payload { public Timer Timer; public void Tick(object state) {} }
class Key {}
class Extra : Payload {}
class Scratch : Payload {}
class Native : Payload {}
class Waiter : Payload { public void Cancel() {} }
class Page { public string Html; }

// Each method is one leak, which loses at least 600 bytes in a call.
static class Leaks
{
    static event Action Changed;
    static readonly ConcurrentDictionary<int, Session> sessions =
        new ConcurrentDictionary<int, Session>();
    static readonly ConditionalWeakTable<Key, Extra> extras =
        new ConditionalWeakTable<Key, Extra>();
    static readonly List<Key> keys = new List<Key>();
    [ThreadStatic] static List<Scratch> scratch;
    static readonly List<long> latencies = new List<long>();
    static readonly StringBuilder audit = new StringBuilder();
    static readonly MemoryStream journal = new MemoryStream();
    static readonly CancellationTokenSource shutdown = new CancellationTokenSource();

    public static void Subscribe(int id) => Changed += new Subscriber().OnChange;

    public static void Remember(int id) => sessions[id] = new Session();

    public static void Poll(int id)
    {
        var poller = new Poller();
        poller.Timer = new Timer(poller.Tick, null, 600000, 600000);
    }

    public static void Attach(int id)
    {
        var key = new Key();
        keys.Add(key);
        extras.Add(key, new Extra());
    }

    public static void Jot(int id)
    {
        scratch = scratch ?? new List<Scratch>();
        scratch.Add(new Scratch());
    }

    public static void Export(int id) => GCHandle.Alloc(new Native());

    public static void Measure(int id)
    {
        for (int i = 0; i < 100; i++)
            latencies.Add(id);
    }

    public static void Audit(int id) => audit.Append('x', 300);

    public static void Journal(int id) => journal.Write(new byte[700], 0, 700);

    public static void Await(int id) => shutdown.Token.Register(new Waiter().Cancel);
}

class Service
{
    static readonly Queue<Page> cache = new Queue<Page>();
    static Action<int>[] leaks;

    static string Handle(int id)
    {
        var lines = Enumerable.Range(id, 20).Select(i => "order " + i).Reverse();
        var page = new Page { Html = string.Join(",", lines) };
        cache.Enqueue(page);
        if (cache.Count > 50)
            cache.Dequeue();
        foreach (var leak in leaks)
            leak(id);
        return page.Html;
    }

    // The work stays on one thread, because Mono's thread pool sometimes stalls for a minute.
    static void Serve(int requests, HttpListener listener)
    {
        for (int id = 0; id < requests; id++) {
            var context = listener?.GetContext();
            byte[] body = Encoding.UTF8.GetBytes(Handle(id));
            context?.Response.Close(body, true);
        }
    }

    static HttpListener Listen(string port)
    {
        var listener = new HttpListener();
        listener.Prefixes.Add($"http://127.0.0.1:{port}/");
        listener.Start();
        Console.WriteLine("listening");
        return listener;
    }

    static void Main(string[] arguments)
    {
        leaks = arguments[0].Split(',').Where(name => name != "none")
            .Select(name => typeof(Leaks).GetMethod(name).CreateDelegate(typeof(Action<int>)))
            .Cast<Action<int>>().ToArray();
        Serve(int.Parse(arguments[1]), arguments.Length > 2 ? Listen(arguments[2]) : null);
    }
}
