# A Crystal program whose methods come from an included module, so that they get symbols such as
# *Job@Work#crunch.
module Work
  def crunch(rounds)
    hash = 0_u64
    index = 0
    while index < rounds
      hash = hash &* 31 &+ index
      index &+= 1
    end
    hash
  end

  def idle(rounds)
    hash = 0_u64
    index = 0
    while index < rounds
      hash = hash &* 33 &+ index
      index &+= 1
    end
    hash
  end
end

class Job
  include Work
end

puts Job.new.crunch(180_000_000), Job.new.idle(20_000_000)
