/* The private structures of Nix 2.8 on x86-64, with those of libstdc++ that they contain. They
 * follow nixexpr.hh, value.hh and eval.hh in Nix's src/libexpr. */
#ifndef GCT_NIX_LAYOUT_H
#define GCT_NIX_LAYOUT_H

#include <stdint.h>

/* clang-format off */

/* The classes of expression: the name, the length of "ExprNAME" as mangled names have it, the
 * offset of the position, and the offsets of up to three subexpressions. 0 stands for none.
 *
 * Evaluating one of the first list can allocate or evaluate another expression. */
#define GCT_NIX_ACTIVE_CLASSES(C) \
    C(Var,            7,  8,  0,  0,  0) \
    C(Select,        10,  8, 24, 32,  0) \
    C(OpHasAttr,     13,  0,  8,  0,  0) \
    C(Attrs,          9, 16,  0,  0,  0) \
    C(List,           8,  0,  0,  0,  0) \
    C(Call,           8, 40,  8,  0,  0) \
    C(Let,            7,  0, 16,  0,  0) \
    C(With,           8,  8, 24, 32,  0) \
    C(If,             6,  8, 24, 32, 40) \
    C(Assert,        10,  8, 24, 32,  0) \
    C(OpNot,          9,  0,  8,  0,  0) \
    C(OpEq,           8,  8, 24, 32,  0) \
    C(OpNEq,          9,  8, 24, 32,  0) \
    C(OpAnd,          9,  8, 24, 32,  0) \
    C(OpOr,           8,  8, 24, 32,  0) \
    C(OpImpl,        10,  8, 24, 32,  0) \
    C(OpUpdate,      12,  8, 24, 32,  0) \
    C(OpConcatLists, 17,  8, 24, 32,  0) \
    C(ConcatStrings, 17,  8,  0,  0,  0) \
    C(Pos,            7,  8,  0,  0,  0)

#define GCT_NIX_CLASSES(C) \
    GCT_NIX_ACTIVE_CLASSES(C) \
    C(Lambda,        10,  8, 48,  0,  0) \
    C(Int,            7,  0,  0,  0,  0) \
    C(Float,          9,  0,  0,  0,  0) \
    C(String,        10,  0,  0,  0,  0) \
    C(Path,           8,  0,  0,  0,  0)

/* clang-format on */

#define GCT_NIX_AS_CLASS(name, ...) GCT_NIX_##name,
enum gct_nix_class {
    GCT_NIX_CLASSES(GCT_NIX_AS_CLASS) GCT_NIX_CLASS_COUNT,
    GCT_NIX_ACTIVE_COUNT = GCT_NIX_Lambda,
    GCT_NIX_FIRST_CONSTANT = GCT_NIX_Int
};

/* The vtable of an expression. An object's first word points to `functions`. */
struct gct_nix_vtable {
    uintptr_t header[2];
    struct {
        uintptr_t destructors[2], show, bind_vars, eval, maybe_thunk, set_name;
    } functions;
};

/* Offsets and sizes in bytes. A std::vector begins with the addresses of its start and its end, and
 * a std::string with its text's address and length. A symbol is the address of a std::string. */
enum {
    GCT_NIX_POS_LINE = 8, /* 32 bits, which are 0 in an unknown position */

    GCT_NIX_SELECT_PATH = 40, /* both are vectors of steps */
    GCT_NIX_HAS_ATTR_PATH = 16,
    GCT_NIX_STEP_BYTES = 16, /* a step is a symbol, or else 0 and an expression */
    GCT_NIX_STEP_EXPRESSION = 8,

    GCT_NIX_ATTRS_TREE = 48, /* the root of a std::map of bindings */
    GCT_NIX_BINDING_LEFT = 16,
    GCT_NIX_BINDING_RIGHT = 24,
    GCT_NIX_BINDING_NAME = 32,
    GCT_NIX_BINDING_VALUE = 48,
    GCT_NIX_BINDING_POS = 56,
    GCT_NIX_ATTRS_DYNAMIC = 80, /* a vector of bindings such as `${name} = value;` */
    GCT_NIX_DYNAMIC_BYTES = 32,
    GCT_NIX_DYNAMIC_VALUE = 8,
    GCT_NIX_DYNAMIC_POS = 16,
    GCT_NIX_LET_BINDINGS = 8, /* the address of an ExprAttrs that is never evaluated */

    GCT_NIX_LIST_ELEMENTS = 8, /* both are vectors of expressions */
    GCT_NIX_CALL_ARGUMENTS = 16,

    GCT_NIX_LAMBDA_BODY = 48,
    GCT_NIX_LAMBDA_FORMALS = 40, /* 0, or the address of a vector */
    GCT_NIX_FORMAL_BYTES = 32,
    GCT_NIX_FORMAL_DEFAULT = 24,

    GCT_NIX_CONCAT_PARTS = 32, /* the address of a vector */
    GCT_NIX_PART_BYTES = 24,
    GCT_NIX_PART_EXPRESSION = 16,

    GCT_NIX_BUILTIN_NAME = 16
};

enum gct_nix_origin { GCT_NIX_FROM_FILE, GCT_NIX_FROM_STDIN, GCT_NIX_FROM_STRING };

enum gct_nix_tag {
    GCT_NIX_TAG_INT = 1,
    GCT_NIX_TAG_BOOL,
    GCT_NIX_TAG_STRING,
    GCT_NIX_TAG_PATH,
    GCT_NIX_TAG_NULL,
    GCT_NIX_TAG_ATTRS,
    GCT_NIX_TAG_LIST_OF_1,
    GCT_NIX_TAG_LIST_OF_2,
    GCT_NIX_TAG_LIST,
    GCT_NIX_TAG_THUNK,  /* `second` is the expression */
    GCT_NIX_TAG_APP,    /* a call that is yet to be made; `first` is the function's value */
    GCT_NIX_TAG_LAMBDA, /* `second` is the expression */
    GCT_NIX_TAG_BLACKHOLE,
    GCT_NIX_TAG_BUILTIN,
    GCT_NIX_TAG_BUILTIN_APP,
    GCT_NIX_TAG_EXTERNAL,
    GCT_NIX_TAG_FLOAT,
    GCT_NIX_TAG_LIMIT
};

struct gct_nix_value {
    uint32_t tag;
    uintptr_t first;
    uintptr_t second;
};

#endif
