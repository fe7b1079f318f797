/* Follows a binary's links to its debug files, as GDB does; see debug_file.h. */
#include "symbols/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

int gct_open_regular_file(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    close(fd);
    errno = ENOEXEC;
    return -1;
}

static bool has_build_id(Elf *elf, const void *wanted, ssize_t wanted_length)
{
    const void *id = NULL;
    return elf && wanted_length > 0 && dwelf_elf_gnu_build_id(elf, &id) == wanted_length &&
           memcmp(id, wanted, (size_t)wanted_length) == 0;
}

static bool has_checksum(Elf *elf, GElf_Word wanted)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted;
}

/* A build id is quicker to compare than the checksum, and survives compressing the debug file. */
static bool is_debug_file_of(Elf *binary, GElf_Word checksum, int fd)
{
    Elf *candidate = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *id = NULL;
    ssize_t id_length = dwelf_elf_gnu_build_id(binary, &id);
    GElf_Word unused = 0;
    /* The debug file may have the same name as the binary, which is the one that has a link. */
    bool matches = candidate && !dwelf_elf_gnu_debuglink(candidate, &unused) &&
                   (id_length > 0 ? has_build_id(candidate, id, id_length)
                                  : has_checksum(candidate, checksum));
    elf_end(candidate);
    return matches;
}

static char *real_folder_of(const char *path)
{
    g_autofree char *real_path = realpath(path, NULL);
    return g_path_get_dirname(real_path ? real_path : path);
}

static int follow_link(Elf *binary, const char *path, const char *link, GElf_Word checksum,
                       char **found)
{
    g_autofree char *folder = real_folder_of(path);
    static const char *const places[][2] = {{"", ""}, {"", ".debug"}, {"/usr/lib/debug", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *name = g_build_filename(places[i][0], folder, places[i][1], link, NULL);
        int fd = gct_open_regular_file(name);
        if (fd >= 0 && is_debug_file_of(binary, checksum, fd)) {
            *found = strdup(name);
            return fd;
        }
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    int fd = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);
    GElf_Addr bias = 0;
    GElf_Word unused = 0;
    Elf *binary = dwfl_module_getelf(module, &bias);
    /* libdw also calls this for a shared debug file, and then follows that link by itself. */
    if (fd >= 0 || !link || g_strcmp0(link, dwelf_elf_gnu_debuglink(binary, &unused)) != 0)
        return fd;
    return follow_link(binary, path, link, checksum, found);
}

const Dwfl_Callbacks gct_local_debug_files = {.find_debuginfo = find_debug_file};

char *gct_folder_of_dwarf(Dwfl_Module *module, Dwarf *dwarf)
{
    const char *binary = NULL;
    const char *debug_file = NULL;
    dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, &binary, &debug_file);
    GElf_Addr bias = 0;
    bool is_separate = debug_file && dwarf_getelf(dwarf) != dwfl_module_getelf(module, &bias);
    return real_folder_of(is_separate ? debug_file : binary);
}

/* libdw opens shared and split files by itself, and would wait for ever if one were a FIFO. The
 * second and the third part of the path may each be absolute. */
static bool is_special_file(const char *folder, const char *subfolder, const char *name)
{
    g_autofree char *path = *name == '/'        ? g_strdup(name)
                            : *subfolder == '/' ? g_build_filename(subfolder, name, NULL)
                                                : g_build_filename(folder, subfolder, name, NULL);
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* No tool gives such a link to a shared or a split file, and libdw would follow it unchecked. */
static bool links_to_shared_file(Dwarf *dwarf)
{
    const char *name = NULL;
    const void *id = NULL;
    return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) > 0;
}

const char *gct_missing_shared_debug_file(Dwarf *dwarf, const char *folder)
{
    const char *name = NULL;
    const void *id = NULL;
    ssize_t id_length = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
    Dwarf *shared =
        id_length > 0 && !is_special_file(folder, "", name) ? dwarf_getalt(dwarf) : NULL;
    bool is_usable = shared && has_build_id(dwarf_getelf(shared), id, id_length) &&
                     !links_to_shared_file(shared);
    return is_usable ? NULL : name;
}

const char *gct_split_file_name(Dwarf_Die *skeleton)
{
    Dwarf_Attribute name;
    return dwarf_attr(skeleton, DW_AT_dwo_name, &name) ||
                   dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &name)
               ? dwarf_formstring(&name)
               : NULL;
}

/* libdw looks beside the skeleton's file and in the folder of the build, and checks the unit's id.
 */
Dwarf_Die gct_find_split_unit(Dwarf_Die *skeleton, const char *folder)
{
    const char *name = gct_split_file_name(skeleton);
    Dwarf_Attribute attribute;
    const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    Dwarf_Die split = {0};
    if (name && !is_special_file(folder, "", name) &&
        !(built_in && is_special_file(folder, built_in, name)))
        dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return split.addr && !links_to_shared_file(dwarf_cu_getdwarf(split.cu)) ? split
                                                                            : (Dwarf_Die){0};
}
