/* Changes the dynamic linker's tables in a module; see imports.h. */
#include "imports.h"

#include "elf_module.h"

#include <string.h>

struct redirection {
    gct_any_function member;
    const char *name;
    gct_any_function replacement;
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

static bool redirect_if_holder(const struct gct_elf_module *module, void *data)
{
    const struct redirection *wanted = data;
    if (!gct_elf_holds(module, (const void *)(uintptr_t)wanted->member))
        return false;
    gct_elf_visit_references(module, redirect, data);
    return true;
}

bool gct_redirect_import(gct_any_function member, const char *name, gct_any_function replacement)
{
    struct redirection wanted = {member, name, replacement, false};
    gct_elf_visit_modules(redirect_if_holder, &wanted);
    return wanted.is_done;
}
