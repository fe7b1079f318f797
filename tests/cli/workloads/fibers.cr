# Many fibers add to one list, so their stacks hold its buffer and some of its items.
class Ticket
  @bytes = Bytes.new(1000)
end

KEPT = [] of Ticket
done = Channel(Nil).new
100.times do
  spawn do
    20.times do
      KEPT << Ticket.new
      Fiber.yield
    end
    done.send(nil)
  end
end
spawn do
  4.times do
    3.times { Fiber.yield }
    GC.collect
  end
end
100.times { done.receive }
