# Keeps some of its data among garbage, and prints how many of its large objects, each of which is a
# sample, have been finalized and have had their weak references cleared.
require "weak_ref"

class Large
  class_property finalized = 0
  @bytes = uninitialized UInt8[65536]

  def finalize
    Large.finalized += 1
  end
end

KEPT    = [] of Large?
WEAK    = [] of WeakRef(Large)
STRINGS = [] of String
NUMBERS = [] of Int64

# A stale word on a stack would keep an object alive, so they are handled on a thread that ends.
Thread.new do
  200.times do |i|
    KEPT << Large.new
    WEAK << WeakRef.new(KEPT.last.not_nil!)
    100.times { STRINGS << "x" * 300 }
    100.times { Array(String).new(100) }
    2000.times { NUMBERS << i.to_i64 }
  end
end.join
GC.collect
KEPT.fill(nil, 50, 150)
GC.collect
GC.collect
GC.collect
GC.disable
puts "#{Large.finalized} #{WEAK.count(&.value.nil?)}"
