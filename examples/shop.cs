// A shop with a memory leak, which the README and the guides use as their example.
//
// Each visitor's session subscribes to price changes, and Close forgets to unsubscribe.
// The static event therefore keeps every session alive, together with its basket.
// Run with --fixed to unsubscribe, and with --forever to keep the shop open.
using System;
using System.Collections.Generic;
using System.Text;
using System.Threading;

static class Catalogue {
	public static event Action<int> PriceChanged;
	static readonly int[] prices = new int [500];

	public static int PriceOf (int product) { return prices [product % prices.Length]; }

	public static void SetPrice (int product, int cents) {
		prices [product % prices.Length] = cents;
		PriceChanged?.Invoke (product);
	}
}

sealed class Session {
	readonly List<int> basket = new List<int> (200);
	string page;

	public Session () { Catalogue.PriceChanged += OnPriceChanged; }

	public void Add (int product) { basket.Add (product); page = null; }

	public string Render () {
		if (page != null)
			return page;
		var html = new StringBuilder ();
		foreach (int product in basket)
			html.AppendFormat ("<li>Product {0}: {1} cents</li>", product, Catalogue.PriceOf (product));
		return page = html.ToString ();
	}

	public void Close (bool unsubscribe) {
		if (unsubscribe)
			Catalogue.PriceChanged -= OnPriceChanged;
	}

	void OnPriceChanged (int product) {
		if (basket.Contains (product))
			page = null;
	}
}

static class Shop {
	static void Serve (int visitor, bool unsubscribe) {
		var session = new Session ();
		for (int item = 0; item < 20; item++) {
			session.Add (visitor + item);
			session.Render ();
		}
		session.Close (unsubscribe);
	}

	static void Main (string[] args) {
		bool unsubscribe = Array.IndexOf (args, "--fixed") >= 0;
		for (int visitor = 0; visitor < 3000 || Array.IndexOf (args, "--forever") >= 0; visitor++) {
			Serve (visitor, unsubscribe);
			if (visitor % 500 == 0)
				Catalogue.SetPrice (visitor, 199);
			Thread.Sleep (1); // Wait for the next visitor.
		}
	}
}
