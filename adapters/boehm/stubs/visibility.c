/* Keeps the stubs out of sight while there is no libgc; see visibility.h. */
#include "visibility.h"

#include "elf_module.h"
#include "next_symbol.h"

#include <string.h>

#define STUB_PREFIX "GC_"

static const char in_stubs;

static void clear_if_unbacked(const struct gct_elf_module *module,
                              const struct gct_elf_reference *reference, void *stubs)
{
    if (ELF32_ST_BIND(reference->symbol->st_info) != STB_WEAK ||
        reference->symbol->st_shndx != SHN_UNDEF ||
        strncmp(reference->name, STUB_PREFIX, strlen(STUB_PREFIX)) != 0)
        return;
    const void *target = NULL;
    memcpy(&target, reference->slot, sizeof target);
    if (gct_elf_holds(stubs, target) && !gct_boehm_find_next(reference->name))
        gct_elf_write(module, reference->slot, &(void *){NULL}, sizeof target);
}

static bool clear_in_module(const struct gct_elf_module *module, void *stubs)
{
    gct_elf_visit_references(module, clear_if_unbacked, stubs);
    return false;
}

void gct_boehm_clear_weak_references(void)
{
    struct gct_elf_module stubs;
    if (gct_elf_find_holder(&in_stubs, &stubs))
        gct_elf_visit_modules(clear_in_module, &stubs);
}

static bool reveal_if_stubs(const struct gct_elf_module *module, void *name)
{
    if (!gct_elf_holds(module, &in_stubs))
        return false;
    const ElfW(Sym) *stub = gct_elf_find_symbol(module, name);
    const ElfW(Half) *version = stub ? &module->versions[stub - module->symbols] : NULL;
    if (version && *version != VER_NDX_GLOBAL)
        gct_elf_write(module, version, &(ElfW(Half)){VER_NDX_GLOBAL}, sizeof *version);
    return true;
}

void gct_boehm_reveal_stub(const char *name)
{
    gct_elf_visit_modules(reveal_if_stubs, (void *)name);
}
