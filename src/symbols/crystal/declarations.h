/* Lists the types, aliases and constants that a Crystal source file declares. */
#ifndef GCT_SYMBOLS_CRYSTAL_DECLARATIONS_H
#define GCT_SYMBOLS_CRYSTAL_DECLARATIONS_H

#include "symbols/crystal/source.h"

enum gct_crystal_declaration_kind {
    GCT_CRYSTAL_TYPE,      /* `name` is its full name */
    GCT_CRYSTAL_PARENT,    /* the type with the full name `name` inherits or includes `other` */
    GCT_CRYSTAL_ALIAS,     /* `name` stands for `other`, which is empty unless it is one type */
    GCT_CRYSTAL_VALUE,     /* `name` is a constant or a type parameter */
    GCT_CRYSTAL_NEW_MACRO, /* `scope` has a macro that is called `new` */
};

struct gct_crystal_declaration {
    enum gct_crystal_declaration_kind kind;
    const char *scope; /* the full name of the type in whose body it is */
    const char *name;
    const char *other; /* as it is written, without type arguments */
};

typedef void gct_crystal_declaration_visitor(const struct gct_crystal_declaration *, void *data);

void gct_crystal_visit_declarations(gct_crystal_sources *sources, const char *path,
                                    gct_crystal_declaration_visitor *visit, void *data);

#endif
