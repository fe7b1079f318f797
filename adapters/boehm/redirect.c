/* A module that is loaded already may have bound its calls, so its relocations are rewritten. Later
 * look-ups, for dlopen, dlsym or a lazy binding, read libgc's dynamic symbol, so that is too. */
#include "redirect.h"

#include "libgc.h"
#include "stubs/own_calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirection {
    const char *name;
    gct_boehm_function real;
    gct_boehm_function target;
    ElfW(Sym) * symbol; /* libgc's */
    int error;
};

static int access_of(const ElfW(Phdr) * segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static bool overwrite(ElfW(Addr) * word, ElfW(Addr) value, int access)
{
    size_t page_bytes = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)word / page_bytes * page_bytes);
    if (mprotect(page, page_bytes, access | PROT_WRITE) != 0)
        return false;
    *word = value;
    return mprotect(page, page_bytes, access) == 0;
}

static int redirect_in(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct redirection *how = data;
    const ElfW(Phdr) *symbols = NULL;
    const void *member = NULL;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_DYNAMIC)
            member = (const void *)start;
        if (part->p_type == PT_LOAD && (uintptr_t)how->symbol - start < part->p_memsz)
            symbols = part;
    }
    /* Another thread may still be relocating the module, which is found only once that is done. */
    if (!member || _dl_find_object((void *)member, &(struct dl_find_object){0}) != 0)
        return 0;
    /* libgc's own calls are bound first, so that they do not follow the symbol. */
    if (!gct_boehm_bind_own_calls(member, &how->name, symbols ? &how->real : &how->target, 1) ||
        (symbols && !overwrite(&how->symbol->st_value, (uintptr_t)how->target - module->dlpi_addr,
                               access_of(symbols))))
        how->error = errno;
    return 0;
}

static void redirect(const char *name, gct_boehm_function real, gct_boehm_function target)
{
    struct redirection how = {name, real, target, NULL, 0};
    Dl_info found;
    /* A static libgc has no dynamic symbol of this name, and stubs of its own. */
    if (!real || target == real ||
        !dladdr1(*(void **)&real, &found, (void **)&how.symbol, RTLD_DL_SYMENT) || !how.symbol ||
        strcmp(found.dli_sname, name) != 0)
        return;
    dl_iterate_phdr(redirect_in, &how);
    if (how.error)
        dprintf(STDERR_FILENO, "gctrail: calls of %s go unseen, since they cannot be rebound: %s\n",
                name, strerror(how.error));
}

#define REDIRECT(name) \
    redirect("GC_" #name, gct_boehm_real[GCT_BOEHM_##name], targets[GCT_BOEHM_##name]);

void gct_boehm_redirect_newer(const gct_boehm_function *targets)
{
    GCT_BOEHM_NEWER(REDIRECT)
}
