# Builds a set with `//`, one attribute at a time. The thunks keep every earlier set alive.
let
  package = i: { name = "package-${toString i}"; };
  fib = n: if n < 2 then n else fib (n - 1) + fib (n - 2);
  mergeAll = names:
    builtins.foldl' (set: i: set // { "p${toString i}" = package i; }) { } names;
  all = mergeAll (builtins.genList (i: i) 1500);
in builtins.length (builtins.attrNames all) + fib 20 + builtins.length (builtins.attrNames all)
