# Each list is written in one place and forced in another. Their sizes are as 6 to 3 to 1.
let
  inherit (builtins) foldl' genList length seq;
  ones = genList (i: 1) 1000;
  make = i: {
    large = builtins.concatLists [ ones ones ones ones ones ones ];
  };
  settings.web.lists = map
    (i: builtins.concatLists [ ones ones ones ])
    (genList (i: i) 500);
  small = { n, ... }:
    [ n ]
    ++ ones;
  force = foldl' (sum: list: sum + length list) 0;
in force (genList (i: (make i).large) 500)
  + force settings.web.lists
  + force (genList (n: small { inherit n; }) 500)
