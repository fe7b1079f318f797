/* Remembers where each of Nix's expressions was written. Nix never frees an expression once it has
 * parsed it, and nothing here is freed either. All texts are copies, because Nix destroys its own
 * before the last snapshot.
 *
 * Finding an address here also proves that it is an expression's, without reading from it. No
 * function takes a lock or calls malloc. */
#ifndef GCT_NIX_PLACES_H
#define GCT_NIX_PLACES_H

#include "../language.h"

struct gct_nix_file {
    const char *path;
    enum gct_role role;
};

/* The part of a file that has one name: a named function, or else a binding outside any named
 * function, or else the top level. */
struct gct_nix_scope {
    const struct gct_nix_file *file;
    const char *name;                /* NULL for the top level */
    const struct gct_nix_scope *set; /* the binding of the set that has this one as a member */
    uint32_t line;
    bool is_function;
};

struct gct_nix_place {
    const struct gct_nix_scope *scope;
    uint32_t line;
    /* For a lambda, how many arguments it takes before its body runs. `a: b: ...` takes two. */
    uint32_t arity;
};

/* Returns false if there is no memory. */
bool gct_nix_prepare_places(void);

/* Returns zeroed memory that lasts for good, or NULL. */
void *gct_nix_take_memory(size_t bytes);

/* Sets `*is_new` unless the expression had a place before. Returns false if there is no memory. */
bool gct_nix_put_place(uintptr_t expression, const struct gct_nix_place *place, bool *is_new);

/* Takes any number, and returns NULL unless it is the address of a known expression. */
const struct gct_nix_place *gct_nix_place_of(uintptr_t expression);

void gct_nix_describe_place(const struct gct_nix_place *place, struct gct_language_frame *frame);

#endif
