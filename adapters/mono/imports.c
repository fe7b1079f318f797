/* Changes the dynamic linker's tables in the module that holds Mono; see imports.h. */
#include "imports.h"

#include "../common/elf_module.h"

#include <mono/metadata/mono-gc.h>
#include <string.h>

struct redirection {
    const char *name;
    void (*replacement)(void);
    bool is_done;
};

static void redirect(const struct gct_elf_module *module, const struct gct_elf_reference *reference,
                     void *data)
{
    struct redirection *wanted = data;
    /* If the symbol has a value, the module exports its own stub as the function's address, and our
     * call of the real function could come back to us. */
    if (reference->symbol->st_value == 0 && strcmp(reference->name, wanted->name) == 0)
        wanted->is_done |= gct_elf_write(module, reference->slot, (void *)&wanted->replacement,
                                         sizeof wanted->replacement);
}

static bool redirect_if_mono(const struct gct_elf_module *module, void *data)
{
    if (!gct_elf_holds(module, (const void *)(uintptr_t)mono_gc_walk_heap))
        return false;
    gct_elf_visit_references(module, redirect, data);
    return true;
}

bool gct_mono_redirect_import(const char *name, void (*replacement)(void))
{
    struct redirection wanted = {name, replacement, false};
    gct_elf_visit_modules(redirect_if_mono, &wanted);
    return wanted.is_done;
}
