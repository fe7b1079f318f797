/* Presents each unit of a package to libdw as a .dwo file in memory, whose sections point at the
 * unit's parts of the package's sections. See dwarf_package.h. */
#include "symbols/dwarf_package.h"

#include "symbols/debug_file.h"
#include "symbols/elf_sections.h"

#include <dwarf.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

/* The index begins with this. Then come an id for each slot, a row number for each slot, a section
 * for each column, and two tables of rows: the offsets and the sizes of the units' parts. */
struct index_header {
    uint32_t version;
    uint32_t columns;
    uint32_t rows;
    uint32_t slots;
};

struct gct_dwarf_package {
    int fd;
    Elf *elf;
    struct index_header header;
    const uint8_t *index; /* after the header */
    GPtrArray *units;     /* of Dwarf */
};

/* A file in memory that is being built. */
struct image {
    Elf *elf;
    bool has_failed;
};

/* The names of the image's sections. */
static const char section_names[] =
    "\0.shstrtab\0.debug_info.dwo\0.debug_abbrev.dwo\0.debug_str.dwo\0.debug_str_offsets.dwo\0"
    ".debug_rnglists.dwo\0.debug_ranges.dwo\0.debug_addr.dwo";

static void close_unit(void *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
}

static bool read_index(gct_dwarf_package *package)
{
    struct index_header *header = &package->header;
    const Elf_Data *index = gct_section_named(package->elf, ".debug_cu_index");
    if (!index || index->d_size < sizeof *header)
        return false;
    memcpy(header, index->d_buf, sizeof *header);
    package->index = (const uint8_t *)index->d_buf + sizeof *header;
    /* GNU's extension of DWARF 4 has the version 2. */
    return (header->version == 2 || header->version == 5) && header->columns <= UINT8_MAX &&
           12ULL * header->slots + 4ULL * header->columns * (1 + 2ULL * header->rows) <=
               index->d_size - sizeof *header;
}

gct_dwarf_package *gct_dwarf_package_open(const char *binary_path)
{
    g_autofree char *real_path = realpath(binary_path, NULL);
    g_autofree char *path = g_strconcat(real_path ? real_path : binary_path, ".dwp", NULL);
    int fd = gct_open_regular_file(path);
    if (fd < 0)
        return NULL;
    gct_dwarf_package *package = g_new(gct_dwarf_package, 1);
    *package = (gct_dwarf_package){.fd = fd,
                                   .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL),
                                   .units = g_ptr_array_new_with_free_func(close_unit)};
    if (!read_index(package))
        g_clear_pointer(&package, gct_dwarf_package_close);
    return package;
}

void gct_dwarf_package_close(gct_dwarf_package *package)
{
    g_ptr_array_unref(package->units);
    elf_end(package->elf);
    close(package->fd);
    g_free(package);
}

/* Reads the index's 32-bit numbers, which follow the ids. */
static uint32_t number_at(const gct_dwarf_package *package, size_t position)
{
    uint32_t number = 0;
    memcpy(&number, package->index + 8 * (size_t)package->header.slots + 4 * position,
           sizeof number);
    return number;
}

/* Returns the unit's row, counted from 1, or 0. */
static uint32_t find_row(const gct_dwarf_package *package, uint64_t id)
{
    uint32_t mask = package->header.slots - 1;
    uint32_t slot = (uint32_t)id & mask;
    for (uint32_t tries = 0; tries < package->header.slots; tries++) {
        uint32_t row = number_at(package, slot);
        if (row == 0 || memcmp(package->index + 8 * (size_t)slot, &id, sizeof id) == 0)
            return row <= package->header.rows ? row : 0;
        slot = (slot + ((uint32_t)(id >> 32) | 1)) & mask;
    }
    return 0;
}

/* Adds a section with at most `size` bytes from `offset` on. `source` may be NULL. */
static void add_section(struct image *image, const char *name, const Elf_Data *source,
                        uint64_t offset, uint64_t size)
{
    if (!source || offset >= source->d_size)
        return;
    Elf_Scn *section = elf_newscn(image->elf);
    Elf_Data *data = elf_newdata(section);
    const char *stored = memmem(section_names, sizeof section_names, name, strlen(name) + 1);
    GElf_Shdr header = {.sh_name = (GElf_Word)(stored - section_names),
                        .sh_type = source->d_buf == section_names ? SHT_STRTAB : SHT_PROGBITS,
                        .sh_size = MIN(size, source->d_size - offset)};
    image->has_failed |= !data || !gelf_update_shdr(section, &header);
    if (data) {
        data->d_buf = (char *)source->d_buf + offset;
        data->d_size = (size_t)header.sh_size;
    }
}

static const char *section_of_column(const gct_dwarf_package *package, size_t column)
{
    switch (number_at(package, package->header.slots + column)) {
    case DW_SECT_INFO:
        return ".debug_info.dwo";
    case DW_SECT_ABBREV:
        return ".debug_abbrev.dwo";
    case DW_SECT_STR_OFFSETS:
        return ".debug_str_offsets.dwo";
    case DW_SECT_RNGLISTS:
        return package->header.version == 5 ? ".debug_rnglists.dwo" : NULL;
    default:
        return NULL;
    }
}

static void add_parts_from_package(struct image *image, const gct_dwarf_package *package,
                                   uint32_t row)
{
    size_t columns = package->header.columns;
    size_t offsets = package->header.slots + row * columns;
    size_t sizes = offsets + package->header.rows * columns;
    for (size_t column = 0; column < columns; column++) {
        const char *name = section_of_column(package, column);
        if (name)
            add_section(image, name, gct_section_named(package->elf, name),
                        number_at(package, offsets + column), number_at(package, sizes + column));
    }
    add_section(image, ".debug_str.dwo", gct_section_named(package->elf, ".debug_str.dwo"), 0,
                UINT64_MAX);
}

/* A split unit counts its addresses, and in DWARF 4 its ranges, from places in the binary that the
 * skeleton gives. */
static void add_parts_from_binary(struct image *image, Dwarf_Die *skeleton)
{
    Elf *binary = dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu));
    Dwarf_Attribute attribute;
    Dwarf_Word addresses = 0;
    Dwarf_Word ranges = 0;
    if (dwarf_attr(skeleton, DW_AT_addr_base, &attribute) ||
        dwarf_attr(skeleton, DW_AT_GNU_addr_base, &attribute))
        dwarf_formudata(&attribute, &addresses);
    dwarf_formudata(dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute), &ranges);
    add_section(image, ".debug_addr.dwo", gct_section_named(binary, ".debug_addr"), addresses,
                UINT64_MAX);
    add_section(image, ".debug_ranges.dwo", gct_section_named(binary, ".debug_ranges"), ranges,
                UINT64_MAX);
}

static Dwarf *open_unit(const gct_dwarf_package *package, Dwarf_Die *skeleton, uint32_t row)
{
    struct image image = {elf_begin(package->fd, ELF_C_WRITE, NULL), false};
    GElf_Ehdr header = {0};
    image.has_failed = !gelf_getehdr(package->elf, &header) ||
                       !gelf_newehdr(image.elf, gelf_getclass(package->elf));
    header.e_shstrndx = 1;
    image.has_failed |= !gelf_update_ehdr(image.elf, &header);
    add_section(&image, ".shstrtab",
                &(Elf_Data){.d_buf = (void *)section_names, .d_size = sizeof section_names}, 0,
                UINT64_MAX);
    add_parts_from_package(&image, package, row);
    add_parts_from_binary(&image, skeleton);
    Dwarf *dwarf = image.has_failed ? NULL : dwarf_begin_elf(image.elf, DWARF_C_READ, NULL);
    if (!dwarf)
        elf_end(image.elf);
    return dwarf;
}

bool gct_dwarf_package_find(gct_dwarf_package *package, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    uint32_t row = find_row(package, id);
    Dwarf *dwarf = row ? open_unit(package, skeleton, row) : NULL;
    if (!dwarf)
        return false;
    g_ptr_array_add(package->units, dwarf);
    Dwarf_CU *first = NULL;
    return dwarf_get_units(dwarf, NULL, &first, NULL, NULL, unit, NULL) == 0 && unit->addr;
}
