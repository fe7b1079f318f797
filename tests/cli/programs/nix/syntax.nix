# Has every construct of the language around a list of 100,000 elements, each on a line of its own.
let
  inherit (builtins) genList length;
  id = x: x;
  set = { a = true; };
  name = list: if length list > 0 then "a" else "b";
  withDefault = { list ?
    genList id 100000 }: list;
  nested = rec { inherit ({ list =
    genList id 100000; }) list; };
in builtins.deepSeq [
  (set.${name (
    genList id 100000)})
  (set ? ${name (
    genList id 100000)})
  (set.b or (length (
    genList id 100000)))
  ({ ${name (
    genList id 100000)} = length (
    genList id 100000); })
  (with { n = length (
    genList id 100000); }; n)
  (assert length (
    genList id 100000) > 0; 1)
  (if false then 1 else !(length (
    genList id 100000) == 0))
  (true && (false || (true -> 0 != length (
    genList id 100000))))
  "text ${name (
    genList id 100000)}"
  (let { body = length (
    genList id 100000); })
  ({ __functor = self: x: length (
    genList id 100000); } 1)
  (length (withDefault { }))
  (length nested.list)
  __curPos
  1.5
  ./.
] 1
