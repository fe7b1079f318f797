/* Walks the variables of Guile's modules.
 *
 * Every module that has a name is in one tree, where it stays for good. A module without a name is
 * an ordinary object that can die, so its variables are not visited. */
#ifndef GCT_GUILE_MODULES_H
#define GCT_GUILE_MODULES_H

#include <stdbool.h>
#include <stdint.h>

struct gct_guile_binding {
    uintptr_t name;            /* a symbol */
    const uintptr_t *variable; /* its second word is the value */
    const char *module;        /* such as "ice-9 match"; NULL if Guile has made up the name */
    /* In such a module, the compiler copies the value of a variable that is never set into the
     * closures that use it. */
    bool is_declarative;
};

typedef void gct_guile_binding_visitor(const struct gct_guile_binding *binding, void *data);

enum gct_guile_module_set { GCT_GUILE_PROGRAM_MODULES, GCT_GUILE_STANDARD_MODULES };

void gct_guile_start_modules(void);

/* Looks for the root of the tree, unless it is known. Call this after each marking, with the world
 * stopped. */
void gct_guile_find_modules(void);

/* Call this under libgc's lock. It may miss the variables of a module that is being changed. */
void gct_guile_visit_bindings(enum gct_guile_module_set set, gct_guile_binding_visitor *visit,
                              void *data);

#endif
