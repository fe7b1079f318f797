# Creates objects through names that are not simply those of their classes. Each class has its own
# count, so that a wrong name shows.
require "./parts/*"

KEEP = [] of Void*

def keep(object)
  KEEP << object.as(Void*)
end

class Base
  def initialize(@id : Int32)
  end

  def self.build(id)
    new(id)
  end
end

class Conn < Base; end

class Held < Base; end

class Item < Base; end

class Bagged < Base; end

class Entry < Base; end

class Passed < Base; end

Favourite = Held

class Bag(Item)
  def fill(id)
    keep Item.new(id)
  end
end

def make(kind : Entry.class, id) forall Entry
  keep Entry.new(id)
end

module Net
  class Conn < Base; end

  class Client
    class Reply < Base; end

    def open(id)
      keep Conn.new(id)
    end
  end
end

class Reply < Base; end

class Browser < Net::Client
  def fetch(id)
    keep Reply.new(id)
  end
end

module Shapes
  class Triangle < Base; end
end

include Shapes

class Factory < Base
  def self.new(text : String)
    Product.new(text.size)
  end
end

class Product < Factory; end

class Front < Base
  macro new
    Back.new(0)
  end
end

class Back < Front; end

class Facade
  macro new(id)
    Behind.new({{id}})
  end
end

class Behind < Base; end

# The debug information has slightly wrong lines for the methods in a macro's block.
record Label, size : Int32 do
  forward_missing_to @size

  def fill
    Bytes.new(size)
  end
end

keep Label.new(8).fill.to_unsafe

private class Hidden < Base; end

module Outer
  # Compilers differ in whether this reopens Net or creates Outer::Net.
  class Net::Socket < Base; end

  puts Net::Socket

  def self.open(id)
    keep Net::Socket.new(id)
  end
end

101.times { |id| keep Sq.new(id) }
102.times { |id| keep Favourite.new(id) }
103.times { |id| Bag(Bagged).new.fill(id) }
104.times { |id| make(Passed, id) }
105.times { |id| Net::Client.new.open(id) }
106.times { |id| Browser.new.fetch(id) }
107.times { |id| keep Triangle.new(id) }
108.times { |id| keep Factory.new("text") }
109.times { keep Front.new }
110.times { |id| keep Facade.new(id) }
111.times { |id| keep Hidden.new(id) }
112.times { |id| Outer.open(id) }
113.times { |id| keep Geometry::Round.build(id) }

class Ledger
  def before
    keep Bytes.new(100_000).to_unsafe # before its caller
    yield
  end

  def round
    before { after { keep Bytes.new(200_000).to_unsafe } } # in the block
    Pool.with_buffer { |buffer| keep buffer.to_unsafe }
  rescue
    puts "failed"
  end

  def after
    keep Bytes.new(300_000).to_unsafe # after its caller
    yield
  end
end

def one_line; yield; end # This comment must not leave the method open.

Ledger.new.round
one_line do
  keep Bytes.new(500_000).to_unsafe # at the top level
end
Pool.with_scratch { |buffer| keep buffer.to_unsafe }
spawn { keep Bytes.new(700_000).to_unsafe } # in a captured block
Fiber.yield
keep Hash(Int32, Int32).new(initial_capacity: 64).tap(&.[]=(1, 1)) # in a hash
keep Deque(Int32).new(64)                                          # in a deque
GC.collect
exit KEEP.empty? ? 1 : 0
