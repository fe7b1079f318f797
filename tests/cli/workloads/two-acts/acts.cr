# See net/util.c.
class Parcel
  @contents = StaticArray(Int64, 512).new(0)
end

class Letter
  @contents = StaticArray(Int64, 500).new(0)
end

def early
  Array.new(2000) { Parcel.new }
end

def late
  Array.new(2000) { Letter.new }
end

parcels = early
File.read("gate")
puts parcels.size + late.size
