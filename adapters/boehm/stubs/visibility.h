/* A program that asks whether libgc is there must get the answer that it gets unrecorded.
 *
 * So each preloaded stub has a hidden symbol version, which is also the library's first. glibc
 * binds references without a version to such a symbol, but its dlsym does not find it. musl ignores
 * the symbol altogether, and there the program calls libgc directly. */
#ifndef GCT_BOEHM_VISIBILITY_H
#define GCT_BOEHM_VISIBILITY_H

/* Clears the weak references that were bound to a stub with no function behind it. */
void gct_boehm_clear_weak_references(void);

/* Lets dlsym find this stub from now on. */
void gct_boehm_reveal_stub(const char *name);

#endif
