/* A program that asks whether libgc is there must get the answer that it gets unrecorded.
 *
 * So each preloaded stub has a hidden symbol version, which is also the library's first. glibc
 * binds references without a version to such a symbol, but its dlsym does not find it. musl ignores
 * the symbol altogether, and there the program calls libgc directly. */
#ifndef GCT_BOEHM_VISIBILITY_H
#define GCT_BOEHM_VISIBILITY_H

#include "elf_module.h"

/* Whether a reference is bound to the stub of one of libgc's functions. `stubs` is their module. */
bool gct_boehm_leads_to_stub(const struct gct_elf_reference *reference,
                             const struct gct_elf_module *stubs);

/* Clears the weak references that were bound to a stub with no function behind it. */
void gct_boehm_clear_weak_references(void);

/* Lets dlsym find this stub from now on. */
void gct_boehm_reveal_stub(const char *name);

/* Keeps the dynamic linker from binding anything more to this stub. */
void gct_boehm_withdraw_stub(const char *name);

/* For a function that a plugin has brought. From now on the dynamic linker finds the stub in place
 * of that very definition, and nowhere else. So a later plugin with another libgc gets its own. */
void gct_boehm_move_stub(const char *name, const void *function);

#endif
