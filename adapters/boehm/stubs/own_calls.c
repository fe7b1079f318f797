/* Rebinds a library's references to functions; see own_calls.h. */
#include "own_calls.h"

#include "../../common/elf_module.h"

#include <string.h>

struct rebinding {
    const void *code;
    const char *const *names;
    const gct_boehm_function *functions;
    size_t count;
    bool has_failed;
};

static void rebind_reference(const struct gct_elf_module *module,
                             const struct gct_elf_reference *reference, void *data)
{
    struct rebinding *rebinding = data;
    for (size_t i = 0; i < rebinding->count && !rebinding->has_failed; i++)
        if (strcmp(reference->name, rebinding->names[i]) == 0)
            rebinding->has_failed = !gct_elf_write(
                module, reference->slot, &rebinding->functions[i], sizeof(gct_boehm_function));
}

static bool rebind_if_holder(const struct gct_elf_module *module, void *data)
{
    const struct rebinding *rebinding = data;
    if (!gct_elf_holds(module, rebinding->code))
        return false;
    gct_elf_visit_references(module, rebind_reference, data);
    return true;
}

bool gct_boehm_bind_own_calls(const void *code, const char *const *names,
                              const gct_boehm_function *functions, size_t count)
{
    struct rebinding rebinding = {code, names, functions, count, false};
    gct_elf_visit_modules(rebind_if_holder, &rebinding);
    return !rebinding.has_failed;
}
