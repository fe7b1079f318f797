/* Hides the stubs from the program while it has no libgc; see visibility.h. */
#include "visibility.h"

#include "next_symbol.h"

#include <string.h>

#define STUB_PREFIX "GC_"

/* The index of GCTRAIL_UNBOUND in preload.map. The dynamic linker binds nothing to a symbol that
 * has this version and is hidden. */
#define UNBOUND_VERSION 3

static const char in_stubs;

bool gct_boehm_leads_to_stub(const struct gct_elf_reference *reference,
                             const struct gct_elf_module *stubs)
{
    if (strncmp(reference->name, STUB_PREFIX, strlen(STUB_PREFIX)) != 0)
        return false;
    const void *target = NULL;
    memcpy(&target, reference->slot, sizeof target);
    return gct_elf_holds(stubs, target);
}

static void clear_if_undefined(const struct gct_elf_module *module,
                               const struct gct_elf_reference *reference, void *stubs)
{
    if (ELF32_ST_BIND(reference->symbol->st_info) == STB_WEAK &&
        gct_boehm_leads_to_stub(reference, stubs) && !gct_boehm_find_next(reference->name))
        gct_elf_write(module, reference->slot, &(void *){NULL}, sizeof(void *));
}

static bool clear_in_module(const struct gct_elf_module *module, void *stubs)
{
    gct_elf_visit_references(module, clear_if_undefined, stubs);
    return false;
}

void gct_boehm_clear_weak_references(void)
{
    struct gct_elf_module stubs;
    if (gct_elf_find_holder(&in_stubs, &stubs))
        gct_elf_visit_modules(clear_in_module, &stubs);
}

struct change {
    const char *name;
    ElfW(Half) version;
    const void *function;
    uintptr_t stub;
};

static bool set_version_if_stubs(const struct gct_elf_module *module, void *data)
{
    const struct change *change = data;
    if (!gct_elf_holds(module, &in_stubs))
        return false;
    const ElfW(Sym) *stub = gct_elf_find_symbol(module, change->name);
    if (stub)
        gct_elf_write(module, &module->versions[stub - module->symbols], &change->version,
                      sizeof change->version);
    return true;
}

void gct_boehm_reveal_stub(const char *name)
{
    gct_elf_visit_modules(set_version_if_stubs,
                          &(struct change){.name = name, .version = VER_NDX_GLOBAL});
}

void gct_boehm_withdraw_stub(const char *name)
{
    struct change change = {.name = name, .version = UNBOUND_VERSION | GCT_ELF_HIDDEN_VERSION};
    gct_elf_visit_modules(set_version_if_stubs, &change);
}

/* Points the real function's symbol at the stub. Returns true if it has done so. */
static bool redefine_if_holder(const struct gct_elf_module *module, void *data)
{
    const struct change *change = data;
    const ElfW(Sym) *symbol =
        gct_elf_holds(module, change->function) ? gct_elf_find_symbol(module, change->name) : NULL;
    ElfW(Addr) value = change->stub - module->bias;
    return symbol && gct_elf_write(module, &symbol->st_value, &value, sizeof value);
}

void gct_boehm_move_stub(const char *name, const void *function)
{
    struct gct_elf_module stubs;
    const ElfW(Sym) *stub =
        gct_elf_find_holder(&in_stubs, &stubs) ? gct_elf_find_symbol(&stubs, name) : NULL;
    if (!stub)
        return;
    struct change change = {name, 0, function, stubs.bias + stub->st_value};
    if (gct_elf_visit_modules(redefine_if_holder, &change))
        gct_boehm_withdraw_stub(name);
}
