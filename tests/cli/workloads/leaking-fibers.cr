# Many fibers add tickets to one list and make garbage, so their stacks hold parts of the leak.
class Ticket
  @bytes = Bytes.new(400)
end

KEPT = [] of Ticket
done = Channel(Nil).new
200.times do
  spawn do
    2000.times do |i|
      "x#{i}" * 10
      KEPT << Ticket.new if i % 20 == 0
      Fiber.yield if i % 50 == 0
    end
    done.send(nil)
  end
end
200.times { done.receive }
