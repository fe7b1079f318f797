# The compiler expands these methods in their callers.
module Pool
  def self.with_buffer
    yield Bytes.new(400_000)
  end

  def self.with_scratch
    yield Bytes.new(600_000)
  end
end
