# Each round makes exactly 16 values, which divides the length of a free list. Four are made by
# `few` and ten by `many`.
let
  few = i: [ (i + 1) (i + 2) (i + 3) (i + 4) ];
  many = i: [ (i + 1) (i + 2) (i + 3) (i + 4) (i + 5) (i + 6) (i + 7) (i + 8) (i + 9) (i + 10) ];
  round = sum: i: sum + builtins.length (few i) + builtins.length (many i);
in builtins.foldl' round 0 (builtins.genList (i: i) 400000)
