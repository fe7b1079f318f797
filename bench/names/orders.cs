// Parses, groups and prints generated orders, with iterators, lambdas and async methods. It is
// built with symbols, so that its frames have lines.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

class Order {
	public string Customer;
	public int[] Prices;

	public Order (string line)
	{
		var fields = line.Split (',');
		Customer = fields [0];
		Prices = fields.Skip (1).Select (int.Parse).ToArray ();
	}
}

static class Orders {
	static IEnumerable<string> Lines (int batch)
	{
		for (int i = 0; i < 2000; i++)
			yield return "customer " + (i * batch % 97) + "," + string.Join (",", Enumerable.Range (i, 8));
	}

	static async Task<string> Summarise (IGrouping<string, Order> orders)
	{
		int total = await Task.FromResult (orders.Sum (order => order.Prices.Sum ()));
		return string.Format ("{0}: {1:N0}", orders.Key, total);
	}

	static void Main (string[] arguments)
	{
		long length = 0;
		for (int batch = int.Parse (arguments [0]); batch > 0; batch--)
			foreach (var orders in Lines (batch).Select (line => new Order (line)).GroupBy (order => order.Customer))
				length += Summarise (orders).Result.Length;
		Console.WriteLine (length);
	}
}
