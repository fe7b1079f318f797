/* Controls whether the program can see the stubs. A program that tests whether libgc is present
 * must get the same answer as it would without gctrail.
 *
 * So each preloaded stub has a hidden symbol version, which is also the library's first version.
 * glibc binds unversioned references to such a symbol, but its dlsym does not find it. musl ignores
 * the symbol altogether, so under musl the program calls libgc directly. */
#ifndef GCT_BOEHM_VISIBILITY_H
#define GCT_BOEHM_VISIBILITY_H

#include "../../common/elf_module.h"

/* Whether a reference is bound to the stub of one of libgc's functions. `stubs` is their module. */
bool gct_boehm_leads_to_stub(const struct gct_elf_reference *reference,
                             const struct gct_elf_module *stubs);

/* Sets to NULL each weak reference that is bound to a stub for which no real function exists. */
void gct_boehm_clear_weak_references(void);

/* Lets dlsym find this stub. */
void gct_boehm_reveal_stub(const char *name);

/* Keeps the dynamic linker from binding anything more to this stub. */
void gct_boehm_withdraw_stub(const char *name);

/* For a libgc that a plugin has loaded. It points the symbol of `function` at the stub, and
 * withdraws the stub's own symbol. The stub then replaces only that definition, so a later plugin
 * with another libgc is bound to its own copy. */
void gct_boehm_move_stub(const char *name, const void *function);

#endif
