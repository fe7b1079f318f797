/* Finds a section of an ELF file by its name. */
#ifndef GCT_SYMBOLS_ELF_SECTIONS_H
#define GCT_SYMBOLS_ELF_SECTIONS_H

#include <gelf.h>
#include <string.h>

/* Returns the section's contents, uncompressed, or NULL if the file has none. */
static inline Elf_Data *gct_section_named(Elf *elf, const char *wanted)
{
    size_t names = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || strcmp(name, wanted) != 0 || header.sh_type == SHT_NOBITS)
            continue;
        if (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
            return NULL;
        return elf_getdata(section, NULL);
    }
    return NULL;
}

#endif
