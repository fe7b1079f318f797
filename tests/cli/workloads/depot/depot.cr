# A Crystal program that keeps a known number of objects, made in every way that naming them must
# tell apart. An argument selects another behaviour.
require "json"
require "tally"

class Node
  def initialize(@next : Node?, @label : String)
  end
end

abstract class Shape; end

# These two have the same size, so that an optimiser could share their allocation.
class Circle < Shape; def initialize(@radius : Int64); end; end

class Square < Shape; def initialize(@side : Int64); end; end

module Post
  class Parcel
    def initialize(@weight : Int32)
    end

    def self.weighing(weight)
      new(weight)
    end
  end

  class Letter < Parcel
  end

  class Card < Parcel
  end

  def self.stamp(count)
    count.times { KEPT << Parcel.new(1) << Card.new(1) }
  end
end

class Crate(T)
  @labels = Set(String).new

  def initialize(@content : T)
    @labels << "fragile"
  end
end

class Order
  include JSON::Serializable
  getter id : Int32
end

class RushOrder < Order
end

class Report
  def initialize(rows)
    @cells = Slice(Int64).new(rows, 0_i64) # in the constructor
  end
end

# Its `new` allocates a closure besides the instance.
class Hook
  def self.new(first : Int32, second : Int32)
    new(->{ first + second })
  end

  def initialize(@action : -> Int32)
  end
end

class Animal
  def initialize(@legs = 4)
  end
end

class Cat < Animal
end

private class Secret
end

class Watcher
  getter buffer = Bytes.new(4000)
end

module Work
  def checksum(rounds)
    hash = 0_u64
    rounds.times { |round| hash = (hash &* 31 &+ round) ^ hash.unsafe_shr(7) }
    hash
  end
end

class Job
  include Work
end

class Store
  class_property head : Node?
  class_getter index = {} of Int32 => String
end

KEPT = [] of Shape | Post::Parcel | Crate(Int32) | Order | Report | Hook | Animal | Secret | Array(Int64)
FAVOURITE = Cat

def load(count)
  count.times do |number|
    KEPT << (number.even? ? Circle.new(1) : Square.new(1))
    Store.index[number] = number.to_s # the index
  end
end

def chain(count)
  count.times { Store.head = Node.new(Store.head, "node") }
end

def assortment
  Post.stamp(100)
  200.times { KEPT << Post::Parcel.weighing(2) }
  400.times { KEPT << Post::Letter.weighing(3) }
  500.times { KEPT << Crate.new(4) }
  600.times { KEPT << Order.from_json(%({"id": 5})) }
  700.times { KEPT << RushOrder.from_json(%({"id": 6})) }
  800.times { |number| KEPT << Hook.new(1, number) }
  900.times { KEPT << Secret.new }
  50.times { KEPT << FAVOURITE.new(3) }
  [Animal, Cat].each { |kind| 30.times { KEPT << kind.new } }
  KEPT << Report.new(100_000)
  KEPT << Tally.sheet(200_000) # through the shard
end

def squares(count)
  (1..count).map { |number| number.to_i64 * number }
end

def watch(name, started)
  spawn(name: name) do # the fibers' block
    watcher = Watcher.new
    started.send(nil)
    Channel(Nil).new.receive
    puts watcher.inspect
  end
  started.receive
end

def descend(depth)
  depth == 0 ? Bytes.new(1_000_000).size : descend(depth - 1) &+ Random.rand(1)
end

case ARGV[0]?
when "compute"
  puts Job.new.checksum(ARGV[1].to_i)
when "recurse"
  puts descend(20_000)
  puts Process.run("sh", ["-c", "exit 7"]).exit_code
  exit 3
when "overflow"
  puts descend(-1)
when "signal-stack"
  LibC.sigaltstack(nil, out alternate)
  puts alternate.ss_size
when "raise"
  puts "raising"
  raise "on purpose"
when "wait"
  chain 300_000
  puts "ready"
  STDOUT.flush
  sleep
else
  load 20_000
  chain 300_000
  assortment
  puts squares(300_000).size
  puts Array.new(400_000) { |index| index.to_i64 }.size
  started = Channel(Nil).new
  3.times { watch("porter", started) }
  5.times { |number| watch("worker #{number}", started) }
  7.times { watch(nil, started) }
  Fiber.yield
  GC.collect
  puts KEPT.size
end
