/* Reads and changes the dynamic linker's tables in a loaded module. The stubs cannot use dlsym for
 * their look-ups, because it may allocate, and before glibc 2.34 most programs do not have it. */
#ifndef GCT_ADAPTERS_ELF_MODULE_H
#define GCT_ADAPTERS_ELF_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The bit of a symbol's version that keeps dlsym from finding it. */
#define GCT_ELF_HIDDEN_VERSION 0x8000

/* The tables are NULL where the module has none. */
struct gct_elf_module {
    const char *path; /* under glibc, this is empty for the program itself */
    uintptr_t bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const ElfW(Dyn) * dynamic;
    const ElfW(Sym) * symbols;
    const char *strings;
    const ElfW(Half) * versions; /* one for each symbol */
    const uint32_t *gnu_hash;
    const Elf_Symndx *hash;
};

/* Visits the loaded modules in the order in which they were loaded, and returns true as soon as
 * `visit` does. glibc holds a lock meanwhile, so `visit` must not open or close a library. */
bool gct_elf_visit_modules(bool (*visit)(const struct gct_elf_module *module, void *data),
                           void *data);

bool gct_elf_holds(const struct gct_elf_module *module, const void *address);

/* Finds the module that contains `address`. The result is valid while that module stays loaded. */
bool gct_elf_find_holder(const void *address, struct gct_elf_module *module);

/* Returns the module's definition of `name`, or NULL. If it has several versions, this returns the
 * default one. */
const ElfW(Sym) * gct_elf_find_symbol(const struct gct_elf_module *module, const char *name);

/* A word into which the dynamic linker puts the address of a symbol. */
struct gct_elf_reference {
    void *slot;
    const ElfW(Sym) * symbol;
    const char *name;
};

void gct_elf_visit_references(const struct gct_elf_module *module,
                              void (*visit)(const struct gct_elf_module *module,
                                            const struct gct_elf_reference *reference, void *data),
                              void *data);

/* Writes to one of the module's tables, even if it is read-only. Call this from a visitor of
 * gct_elf_visit_modules, whose lock keeps two threads from changing the same page's protection. On
 * failure it returns false and sets errno. */
bool gct_elf_write(const struct gct_elf_module *module, const void *place, const void *value,
                   size_t size);

#endif
