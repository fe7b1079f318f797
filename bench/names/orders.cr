# Writes generated orders as JSON, parses them again, and groups them.
require "json"

class Order
  include JSON::Serializable
  getter customer : String
  getter prices : Array(Int32)

  def initialize(@customer, @prices)
  end
end

def generate(batch)
  Array.new(2000) { |i| Order.new("customer #{i * batch % 97}", (i...i + 8).to_a) }.to_json
end

def summarise(orders)
  orders.group_by(&.customer).map { |name, own| "#{name}: #{own.sum(&.prices.sum).format}" }
end

puts (1..ARGV[0].to_i).sum { |batch| summarise(Array(Order).from_json(generate(batch))).join.size }
