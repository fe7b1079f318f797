# A Crystal program with two leaks and one wasteful method. docs/crystal.md records it.
class Order
  getter id : Int32

  def initialize(@id, @customer : String)
  end

  def invoice
    text = ""
    40.times { |line| text += "line #{line} for #{@customer}\n" }
    text
  end
end

class Reminder
  @draft = Bytes.new(8000)

  def initialize(@id : Int32)
  end
end

module Audit
  @@seen = [] of Order

  def self.remember(order)
    @@seen << order
  end
end

def remind(id)
  spawn do
    reminder = Reminder.new(id)
    Channel(Nil).new.receive # Nothing ever sends to this channel.
    puts reminder
  end
  Fiber.yield
end

def checksum(text)
  sum = 0_u32
  20.times { text.each_byte { |byte| sum = (sum &* 31 &+ byte) ^ (sum >> 7) } }
  sum
end

total = 0_u32
40_000.times do |id|
  order = Order.new(id, "customer #{id}")
  Audit.remember(order)
  remind(id) if id % 100 == 0
  total &+= checksum(order.invoice)
end
puts total
