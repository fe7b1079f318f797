# A Nix workload: evaluates a package set with overlays, as a distribution does. It allocates
# attribute sets, strings and thunks.
let
  inherit (builtins) attrNames concatStringsSep foldl' genList listToAttrs mapAttrs stringLength;
  fix = f: let self = f self; in self;
  extend = base: overlay: self: let super = base self; in super // overlay self super;
  name = i: "package-${toString i}";
  base = self: listToAttrs (genList (i: {
    name = name i;
    value = {
      version = "1.${toString i}";
      inputs = map (k: self.${name (i / k)}) (if i == 0 then [ ] else [ 2 3 5 7 ]);
      flags = [ "--prefix=/${name i}" ];
    };
  }) 2000);
  overlay = n: self: super:
    mapAttrs (_: old: old // { flags = old.flags ++ [ "--with-${toString n}" ]; }) super;
  describe = package:
    concatStringsSep " " (package.flags ++ map (input: input.version) package.inputs);
  weigh = round:
    let packages = fix (foldl' extend base (genList (n: overlay (n + round)) 12));
    in foldl' (sum: key: sum + stringLength (describe packages.${key})) 0 (attrNames packages);
in foldl' (sum: round: sum + weigh round) 0 (genList (round: round) 50)
