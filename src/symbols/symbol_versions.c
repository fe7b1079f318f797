/* Tells symbol versions from parts of names; see symbol_versions.h. */
#include "symbols/symbol_versions.h"

#include <stdbool.h>
#include <string.h>

#define VERSION_NUMBER_BITS 0x7fffU

static bool is_real_version(const char *text)
{
    return text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$-+")] == '\0';
}

/* Returns NULL if the file has no section of this type. */
static Elf_Data *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

static GHashTable *false_versions_by_number(Elf *elf)
{
    GHashTable *texts = g_hash_table_new(NULL, NULL);
    GElf_Shdr header = {0};
    Elf_Data *definitions = find_section(elf, SHT_GNU_verdef, &header);
    GElf_Verdef version;
    for (size_t at = 0; gelf_getverdef(definitions, (int)at, &version); at += version.vd_next) {
        GElf_Verdaux name;
        char *text = gelf_getverdaux(definitions, (int)(at + version.vd_aux), &name)
                         ? elf_strptr(elf, header.sh_link, name.vda_name)
                         : NULL;
        /* Skip the base version, which is only the file's name. */
        if (text && !(version.vd_flags & VER_FLG_BASE) && !is_real_version(text))
            g_hash_table_insert(texts, GUINT_TO_POINTER(version.vd_ndx), text);
        if (version.vd_next == 0 || version.vd_next > definitions->d_size)
            break;
    }
    return texts;
}

GHashTable *gct_find_false_versions(Elf *elf)
{
    g_autoptr(GHashTable) by_number = false_versions_by_number(elf);
    GHashTable *by_value = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;
    Elf_Data *symbols = find_section(elf, SHT_DYNSYM, &header);
    Elf_Data *numbers = find_section(elf, SHT_GNU_versym, &header);
    GElf_Sym symbol;
    GElf_Versym number = 0;
    for (int i = 0; gelf_getsym(symbols, i, &symbol) && gelf_getversym(numbers, i, &number); i++) {
        char *text = g_hash_table_lookup(by_number, GUINT_TO_POINTER(number & VERSION_NUMBER_BITS));
        if (text)
            g_hash_table_insert(by_value, GSIZE_TO_POINTER(symbol.st_value), text);
    }
    return by_value;
}

const char *gct_whole_symbol_name(const char *symbol, const char *false_version,
                                  GStringChunk *texts)
{
    const char *mark = strchr(symbol, '@');
    if (mark && is_real_version(mark + strspn(mark, "@")))
        return g_string_chunk_insert_len(texts, symbol, mark - symbol);
    if (mark || !false_version)
        return symbol;
    g_autofree char *whole = g_strconcat(symbol, "@", false_version, NULL);
    return g_string_chunk_insert(texts, whole);
}
