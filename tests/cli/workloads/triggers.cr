# Triggers three collections in each of three ways, the last of them on a fiber's stack.

class Node
  def initialize(@value : Int64)
  end
end

module Sink
  class_property object : Node | Bytes | Nil
end

def three_times
  goal = LibGC.gc_no + 3
  while LibGC.gc_no < goal
    yield
  end
end

@[NoInline]
def make_nodes
  three_times { Sink.object = Node.new(1) }
end

@[NoInline]
def make_buffers
  three_times { Sink.object = Bytes.new(100_000) }
end

@[NoInline]
def tidy
  three_times { GC.collect }
end

make_nodes
make_buffers
done = Channel(Nil).new
spawn do
  tidy
  done.send(nil)
end
done.receive
