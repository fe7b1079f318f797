/* Checked reads of a runtime's memory; see reading.h. */
#include "reading.h"

#include "../../common/elf_module.h"
#include "../libgc.h"

bool gct_language_read(struct gct_readable_range *known, uintptr_t address, void *copy, size_t size)
{
    return gct_copy_readable(known, address, copy, size) == size;
}

bool gct_language_read_text(struct gct_readable_range *known, uintptr_t address, char *text,
                            size_t capacity)
{
    for (size_t i = 0; i < capacity && gct_language_read(known, address + i, &text[i], 1); i++)
        if (text[i] == '\0')
            return true;
    if (capacity > 0)
        text[0] = '\0';
    return false;
}

const void *gct_language_slot(uintptr_t address, size_t size)
{
    if (address < GCT_BOEHM_BLOCK_BYTES || LIBGC(base)((void *)address) != (void *)address)
        return NULL;
    size_t slot_size = 0;
    LIBGC(get_kind_and_size)((const void *)address, &slot_size);
    return slot_size >= size ? (const void *)address : NULL;
}

struct search {
    const char *name;
    void *address;
};

static bool search_module(const struct gct_elf_module *module, void *data)
{
    struct search *search = data;
    const ElfW(Sym) *symbol = gct_elf_find_symbol(module, search->name);
    if (symbol)
        search->address = (void *)(module->bias + symbol->st_value);
    return symbol != NULL;
}

/* dlsym would miss a runtime that a plugin has loaded with RTLD_LOCAL, and a failure of it would
 * change what dlerror tells the program. */
void *gct_language_find_symbol(const char *name)
{
    struct search search = {name, NULL};
    gct_elf_visit_modules(search_module, &search);
    return search.address;
}
