// Keeps objects of several types alive, each type in another way, and then collects.
using System;
using System.Collections.Generic;

class Payload { public byte[] Bytes = new byte[1000]; }
class ByStatics : Payload {}
class ByFields : Payload { public Server Owner; }
class ByEvent : Payload { public void Handle() {} }
class InCache : Payload {}
class InOneList : Payload {}
class Split : Payload {}
class Queued : Payload {}
class WithLocal : Payload {}

class Connection
{
    public List<Queued> Sent = new List<Queued>();
    public List<Queued> Unacknowledged = new List<Queued>();
}

class Cache
{
    public Dictionary<int, LinkedListNode<InCache>> Nodes = new Dictionary<int, LinkedListNode<InCache>>();
    public LinkedList<InCache> Order = new LinkedList<InCache>();
}

class Server
{
    public Dictionary<int, ByFields> ById = new Dictionary<int, ByFields>();
    public Dictionary<string, ByFields> ByName = new Dictionary<string, ByFields>();
    public List<ByEvent> Listeners = new List<ByEvent>();
    public Action Changed;
    public Cache Cache = new Cache();
    public List<InOneList> Log = new List<InOneList>();
    public List<Split> Even = new List<Split>(), Odd = new List<Split>();
    public List<Connection> Connections = new List<Connection>();
}

class Program
{
    const int Count = 600;
    static Dictionary<int, ByStatics> ById = new Dictionary<int, ByStatics>();
    static Dictionary<string, ByStatics> ByName = new Dictionary<string, ByStatics>();
    static List<WithLocal> Kept = new List<WithLocal>();
    static Server Server = new Server();

    static void Add(int i, List<WithLocal> local)
    {
        ById[i] = ByName["s" + i] = new ByStatics();
        Server.ById[i] = Server.ByName["f" + i] = new ByFields { Owner = Server };
        var listener = new ByEvent();
        Server.Listeners.Add(listener);
        Server.Changed += listener.Handle;
        Server.Cache.Nodes[i] = Server.Cache.Order.AddFirst(new InCache());
        Server.Log.Add(new InOneList());
        (i % 2 == 0 ? Server.Even : Server.Odd).Add(new Split());
        if (i % 10 == 0)
            Server.Connections.Add(new Connection());
        var message = new Queued();
        Server.Connections[i / 10].Sent.Add(message);
        Server.Connections[i / 10].Unacknowledged.Add(message);
        local.Add(new WithLocal());
        Kept.Add(local[i]);
    }

    static void Main()
    {
        var local = new List<WithLocal>();
        for (int i = 0; i < Count; i++)
            Add(i, local);
        // The stack points to an owner, to a container and to one of its objects.
        var server = Server;
        var log = server.Log;
        var current = log[7];
        GC.Collect();
        GC.KeepAlive(local);
        GC.KeepAlive(server);
        GC.KeepAlive(log);
        GC.KeepAlive(current);
    }
}
