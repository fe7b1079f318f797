/* Redirects the calls of libgc's newer functions to the adapter; see ../redirect.h. This file is
 * linked into the adapter, and not into the stubs.
 *
 * A module that is already loaded may have bound its calls, so we rewrite its references. Later
 * look-ups by dlopen, dlsym or lazy binding read libgc's dynamic symbol, so we rewrite that too. */
#include "../redirect.h"

#include "../../common/elf_module.h"
#include "../libgc.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct redirection {
    const char *name;
    void *real;
    void *target;
    int error;
};

/* libgc's own references are bound to the real function, so that the rewritten symbol does not send
 * them to the adapter. */
static void rebind(const struct gct_elf_module *module, const struct gct_elf_reference *reference,
                   void *data)
{
    struct redirection *how = data;
    if (strcmp(reference->name, how->name) != 0)
        return;
    void *function = gct_elf_holds(module, how->real) ? how->real : how->target;
    if (!gct_elf_write(module, reference->slot, &function, sizeof function))
        how->error = errno;
}

static bool redirect_in(const struct gct_elf_module *module, void *data)
{
    struct redirection *how = data;
    /* Skip a module that another thread is still relocating, which _dl_find_object does not
     * find. */
    if (_dl_find_object((void *)module->dynamic, &(struct dl_find_object){0}) != 0)
        return false;
    gct_elf_visit_references(module, rebind, how);
    const ElfW(Sym) *symbol =
        gct_elf_holds(module, how->real) ? gct_elf_find_symbol(module, how->name) : NULL;
    ElfW(Addr) value = (uintptr_t)how->target - module->bias;
    if (symbol && !gct_elf_write(module, &symbol->st_value, &value, sizeof value))
        how->error = errno;
    return false;
}

static void redirect(const char *name, const gct_boehm_function *real,
                     const gct_boehm_function *target)
{
    struct redirection how = {name, *(void *const *)real, *(void *const *)target, 0};
    struct gct_elf_module libgc;
    /* In a program with a static libgc, the name belongs to a stub or is not exported at all. */
    if (!how.real || how.target == how.real || !gct_elf_find_holder(how.real, &libgc))
        return;
    const ElfW(Sym) *symbol = gct_elf_find_symbol(&libgc, name);
    if (!symbol || libgc.bias + symbol->st_value != (uintptr_t)how.real)
        return;
    gct_elf_visit_modules(redirect_in, &how);
    if (how.error)
        dprintf(STDERR_FILENO,
                "gctrail: calls of %s are not recorded, because they cannot be redirected to the "
                "adapter: %s\n",
                name, strerror(how.error));
}

#define REDIRECT(name) \
    redirect("GC_" #name, &gct_boehm_real[GCT_BOEHM_##name], &targets[GCT_BOEHM_##name]);

void gct_boehm_redirect_newer(const gct_boehm_function *targets)
{
    GCT_BOEHM_NEWER(REDIRECT)
}
