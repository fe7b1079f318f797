# See net/util.c.
{ gate }:
let
  early = n: builtins.length (builtins.genList (i: i) n);
  late = n: builtins.length (builtins.genList (i: { inherit i; }) n);
in builtins.seq (early 300000) (builtins.seq (builtins.readFile gate) (late 300000))
