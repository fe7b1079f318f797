/* The tables of a loaded module, as the ELF specification lays them out; see elf_module.h. */
#include "elf_module.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if UINTPTR_MAX > UINT32_MAX
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

struct visit {
    bool (*visit)(const struct gct_elf_module *module, void *data);
    void *data;
};

struct holder_search {
    const void *address;
    struct gct_elf_module *module;
};

/* The start of a DT_GNU_HASH table. A Bloom filter follows, then the buckets, then the chains. */
struct gnu_hash_header {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
};

static const ElfW(Phdr) *
    segment_at(const struct gct_elf_module *module, ElfW(Word) type, uintptr_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == type &&
            address - (module->bias + segment->p_vaddr) < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool gct_elf_holds(const struct gct_elf_module *module, const void *address)
{
    return segment_at(module, PT_LOAD, (uintptr_t)address) != NULL;
}

static uintptr_t value_of(const struct gct_elf_module *module, long tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* Returns the table that a dynamic entry points to. On most machines glibc has already added the
 * load bias to the entry, but musl has not. */
static const void *table_of(const struct gct_elf_module *module, long tag)
{
    uintptr_t value = value_of(module, tag);
    bool is_final = value == 0 || gct_elf_holds(module, (const void *)value);
    return (const void *)(is_final ? value : value + module->bias);
}

static int visit_module(struct dl_phdr_info *loaded, size_t size, void *data)
{
    (void)size;
    struct gct_elf_module module = {.path = loaded->dlpi_name ? loaded->dlpi_name : "",
                                    .bias = loaded->dlpi_addr,
                                    .segments = loaded->dlpi_phdr,
                                    .segment_count = loaded->dlpi_phnum};
    for (size_t i = 0; i < module.segment_count; i++)
        if (module.segments[i].p_type == PT_DYNAMIC)
            module.dynamic = (const void *)(module.bias + module.segments[i].p_vaddr);
    module.symbols = table_of(&module, DT_SYMTAB);
    module.strings = table_of(&module, DT_STRTAB);
    module.versions = table_of(&module, DT_VERSYM);
    module.gnu_hash = table_of(&module, DT_GNU_HASH);
    module.hash = table_of(&module, DT_HASH);
    const struct visit *visit = data;
    return visit->visit(&module, visit->data);
}

bool gct_elf_visit_modules(bool (*visit)(const struct gct_elf_module *module, void *data),
                           void *data)
{
    return dl_iterate_phdr(visit_module, &(struct visit){visit, data}) != 0;
}

static bool keep_if_holder(const struct gct_elf_module *module, void *data)
{
    const struct holder_search *search = data;
    if (!gct_elf_holds(module, search->address))
        return false;
    *search->module = *module;
    return true;
}

bool gct_elf_find_holder(const void *address, struct gct_elf_module *module)
{
    return gct_elf_visit_modules(keep_if_holder, &(struct holder_search){address, module});
}

/* Returns the symbol at `index` if that is a better definition of `name` than `best`. */
static const ElfW(Sym) * better_of(const struct gct_elf_module *module, size_t index,
                                   const char *name, const ElfW(Sym) * best)
{
    const ElfW(Sym) *symbol = &module->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || strcmp(module->strings + symbol->st_name, name) != 0)
        return best;
    bool is_hidden = module->versions && module->versions[index] & GCT_ELF_HIDDEN_VERSION;
    return best && is_hidden ? best : symbol;
}

static const ElfW(Sym) * find_by_gnu_hash(const struct gct_elf_module *module, const char *name)
{
    const struct gnu_hash_header *header = (const void *)module->gnu_hash;
    const uint32_t *buckets =
        (const void *)((const ElfW(Addr) *)(header + 1) + header->filter_words);
    const uint32_t *chains = buckets + header->bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const ElfW(Sym) *best = NULL;
    uint32_t index = header->bucket_count > 0 ? buckets[hash % header->bucket_count] : 0;
    while (index != 0) {
        /* An entry is its symbol's hash, except that the lowest bit marks the end of the chain. */
        uint32_t entry = chains[index - header->first_symbol];
        if ((entry | 1) == (hash | 1))
            best = better_of(module, index, name, best);
        index = entry & 1 ? 0 : index + 1;
    }
    return best;
}

const ElfW(Sym) * gct_elf_find_symbol(const struct gct_elf_module *module, const char *name)
{
    if (module->gnu_hash)
        return find_by_gnu_hash(module, name);
    /* A few modules have only the older DT_HASH table, whose second word is the number of
     * symbols. */
    const ElfW(Sym) *best = NULL;
    for (size_t index = 0; module->hash && index < module->hash[1]; index++)
        best = better_of(module, index, name, best);
    return best;
}

void gct_elf_visit_references(const struct gct_elf_module *module,
                              void (*visit)(const struct gct_elf_module *module,
                                            const struct gct_elf_reference *reference, void *data),
                              void *data)
{
    const size_t call_stride =
        value_of(module, DT_PLTREL) == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    /* `first` skips the relative relocations at the start of a table, which have no symbol. */
    const struct {
        long tag;
        size_t size;
        size_t stride;
        size_t first;
    } tables[] = {
        {DT_JMPREL, value_of(module, DT_PLTRELSZ), call_stride, 0},
        {DT_RELA, value_of(module, DT_RELASZ), sizeof(ElfW(Rela)), value_of(module, DT_RELACOUNT)},
        {DT_REL, value_of(module, DT_RELSZ), sizeof(ElfW(Rel)), value_of(module, DT_RELCOUNT)},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        const char *table = table_of(module, tables[i].tag);
        size_t stride = tables[i].stride;
        for (size_t at = tables[i].first * stride; table && at < tables[i].size; at += stride) {
            /* Rel and Rela relocations begin with the same members. */
            const ElfW(Rel) *relocation = (const void *)(table + at);
            if (SYMBOL_OF(relocation->r_info) == STN_UNDEF)
                continue;
            const ElfW(Sym) *symbol = &module->symbols[SYMBOL_OF(relocation->r_info)];
            const struct gct_elf_reference reference = {
                (void *)(module->bias + relocation->r_offset), symbol,
                module->strings + symbol->st_name};
            visit(module, &reference, data);
        }
    }
}

/* Returns the protection that the page has. After relocating a module, the dynamic linker makes the
 * pages that end within its PT_GNU_RELRO segment read-only. */
static int protection_of(const struct gct_elf_module *module, uintptr_t address, uintptr_t page_end)
{
    if (segment_at(module, PT_GNU_RELRO, page_end - 1))
        return PROT_READ;
    const ElfW(Phdr) *segment = segment_at(module, PT_LOAD, address);
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

bool gct_elf_write(const struct gct_elf_module *module, const void *place, const void *value,
                   size_t size)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    uintptr_t page = (uintptr_t)place / page_bytes * page_bytes;
    int protection = protection_of(module, (uintptr_t)place, page + page_bytes);
    bool is_writable = protection & PROT_WRITE;
    if (!is_writable && mprotect((void *)page, page_bytes, protection | PROT_WRITE) != 0)
        return false;
    memcpy((void *)place, value, size);
    return is_writable || mprotect((void *)page, page_bytes, protection) == 0;
}
