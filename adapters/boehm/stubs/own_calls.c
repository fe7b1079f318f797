#include "own_calls.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if UINTPTR_MAX > UINT32_MAX
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

struct library {
    uintptr_t code;
    uintptr_t bias;
    uintptr_t tags[DT_NUM]; /* of its dynamic section */
    uintptr_t sealed_start; /* the pages that became read-only after relocation */
    uintptr_t sealed_end;
};

struct bindings {
    const char *const *names;
    const gct_boehm_function *functions;
    size_t count;
};

static int read_if_holder(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct library *library = data;
    const ElfW(Phdr) *end = module->dlpi_phdr + module->dlpi_phnum;
    bool holds = false;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < end; part++)
        holds |= part->p_type == PT_LOAD &&
                 library->code - (module->dlpi_addr + part->p_vaddr) < part->p_memsz;
    if (!holds)
        return 0;
    uintptr_t page = (uintptr_t)getpagesize();
    library->bias = module->dlpi_addr;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < end; part++) {
        uintptr_t start = library->bias + part->p_vaddr;
        if (part->p_type == PT_GNU_RELRO) {
            library->sealed_start = start / page * page;
            library->sealed_end = (start + part->p_memsz) / page * page;
        }
        for (const ElfW(Dyn) *tag = (const void *)start; part->p_type == PT_DYNAMIC && tag->d_tag;
             tag++)
            if ((size_t)tag->d_tag < DT_NUM)
                library->tags[tag->d_tag] = tag->d_un.d_val;
    }
    return 1;
}

/* On most machines, not all, the dynamic linker has added the bias. */
static const char *table_of(const struct library *library, int tag)
{
    uintptr_t address = library->tags[tag];
    return (const char *)(address < library->bias ? address + library->bias : address);
}

/* Both forms of a relocation begin alike. */
static void bind_table(const struct library *library, const struct bindings *bindings, int tag,
                       int size_tag, bool has_addends)
{
    const ElfW(Sym) *symbols = (const void *)table_of(library, DT_SYMTAB);
    size_t stride = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t at = 0; at < library->tags[size_tag]; at += stride) {
        const ElfW(Rel) *relocation = (const void *)(table_of(library, tag) + at);
        const char *name =
            table_of(library, DT_STRTAB) + symbols[SYMBOL_OF(relocation->r_info)].st_name;
        for (size_t i = 0; *name && i < bindings->count; i++)
            if (strcmp(name, bindings->names[i]) == 0)
                *(gct_boehm_function *)(library->bias + relocation->r_offset) =
                    bindings->functions[i];
    }
}

static bool protect(const struct library *library, int access)
{
    return mprotect((void *)library->sealed_start, library->sealed_end - library->sealed_start,
                    access) == 0;
}

bool gct_boehm_bind_own_calls(const void *code, const char *const *names,
                              const gct_boehm_function *functions, size_t count)
{
    const struct bindings bindings = {names, functions, count};
    struct library library = {.code = (uintptr_t)code};
    dl_iterate_phdr(read_if_holder, &library);
    if (!protect(&library, PROT_READ | PROT_WRITE))
        return false;
    bind_table(&library, &bindings, DT_JMPREL, DT_PLTRELSZ, library.tags[DT_PLTREL] == DT_RELA);
    bind_table(&library, &bindings, DT_RELA, DT_RELASZ, true);
    bind_table(&library, &bindings, DT_REL, DT_RELSZ, false);
    return protect(&library, PROT_READ);
}
