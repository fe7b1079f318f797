/* Rebinds each plugin to its own copy of libgc; see copies.h. */
#include "copies.h"

#include "../../common/elf_module.h"
#include "visibility.h"

#include <dlfcn.h>

struct count {
    const char *name;
    size_t definitions;
};

struct nth_module {
    size_t left;
    struct gct_elf_module module;
};

static bool count_definition(const struct gct_elf_module *module, void *data)
{
    struct count *count = data;
    count->definitions += gct_elf_find_symbol(module, count->name) != NULL;
    return count->definitions > 1;
}

bool gct_boehm_has_copies(const char *name)
{
    return gct_elf_visit_modules(count_definition, &(struct count){name, 0});
}

/* Looks `name` up as the dynamic linker does: in the global scope first, and then in the module and
 * the libraries that it depends on. */
static gct_boehm_function find_for(const struct gct_elf_module *module, const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    void *handle = function ? NULL : dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        function = dlsym(handle, name);
        dlclose(handle);
    }
    return (gct_boehm_function)(uintptr_t)function;
}

gct_boehm_function gct_boehm_find_for_caller(const void *caller, const char *name)
{
    struct gct_elf_module module;
    return gct_elf_find_holder(caller, &module) ? find_for(&module, name) : NULL;
}

static void rebind(const struct gct_elf_module *module, const struct gct_elf_reference *reference,
                   void *stubs)
{
    gct_boehm_function function =
        gct_boehm_leads_to_stub(reference, stubs) ? find_for(module, reference->name) : NULL;
    if (function)
        gct_elf_write(module, reference->slot, &function, sizeof function);
}

static bool keep_if_nth(const struct gct_elf_module *module, void *data)
{
    struct nth_module *wanted = data;
    wanted->module = *module;
    return wanted->left-- == 0;
}

/* This fetches the modules one at a time, because dlopen must not be called from a visitor of
 * gct_elf_visit_modules. */
void gct_boehm_bind_past_stubs(void)
{
    static const char in_stubs = 0;
    struct gct_elf_module stubs;
    if (!gct_elf_find_holder(&in_stubs, &stubs))
        return;
    for (size_t index = 0;; index++) {
        struct nth_module nth = {.left = index};
        if (!gct_elf_visit_modules(keep_if_nth, &nth))
            break;
        gct_elf_visit_references(&nth.module, rebind, &stubs);
    }
}
