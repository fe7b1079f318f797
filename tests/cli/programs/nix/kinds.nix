# Holds known numbers of each kind of object while it allocates at the end.
let
  inherit (builtins) all genList isAttrs isFunction length;
  record = i: {
    lazy = i + 1;
    method = x: x + i;
  };
  records = genList record 3000;
  texts = genList (i: "text ${toString i}") 700;
  triples = genList (i: [ i i i ]) 500;
  pending = genList (i: i) 900;
  spin = n: if n == 0 then 0 else spin (n - 1) + spin (n - 1);
  lists = [ records texts triples pending ];
in
assert all (r: isFunction r.method) records;
assert all builtins.isString texts && all builtins.isList triples && length pending > 0;
spin 17 + length lists
