/* Searches the loaded modules for a definition; see next_symbol.h. */
#include "next_symbol.h"

#include "../../common/elf_module.h"

#include <stdio.h>
#include <unistd.h>

#define EXIT_UNDEFINED_SYMBOL 127 /* the status that the dynamic linker uses */

struct search {
    const char *name;
    bool is_past_stubs;
    uintptr_t address;
};

static bool search_module(const struct gct_elf_module *module, void *data)
{
    static const char in_stubs = 0;
    struct search *search = data;
    if (gct_elf_holds(module, &in_stubs)) {
        search->is_past_stubs = true;
        return false;
    }
    const ElfW(Sym) *symbol = gct_elf_find_symbol(module, search->name);
    int type = symbol ? ELF32_ST_TYPE(symbol->st_info) : STT_NOTYPE;
    if (type == STT_OBJECT || (type == STT_FUNC && search->is_past_stubs))
        search->address = module->bias + symbol->st_value;
    return search->address != 0;
}

gct_boehm_function gct_boehm_find_next(const char *name)
{
    struct search search = {.name = name};
    gct_elf_visit_modules(search_module, &search);
    return (gct_boehm_function)search.address;
}

void gct_boehm_exit_undefined_symbol(const char *name)
{
    dprintf(STDERR_FILENO, "gctrail: the program calls %s, which no library defines\n", name);
    _exit(EXIT_UNDEFINED_SYMBOL);
}
