# This file has no code, so the debug information does not mention it.
class Base; end

class Square < Base; end

alias Sq = Square

module Geometry
  class Circle < Base; end

  alias Round = Circle
end
