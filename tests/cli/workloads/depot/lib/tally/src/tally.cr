# A shard, whose allocations belong to the code that calls it.
module Tally
  def self.sheet(rows)
    Array(Int64).new(rows, 0_i64)
  end
end
