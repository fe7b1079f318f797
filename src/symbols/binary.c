/* Opens an executable file with libdw, and searches its symbols; see binary.h. */
#include "symbols/binary.h"

#include "base/fingerprint.h"
#include "base/sorted.h"
#include "symbols/debug_file.h"
#include "symbols/debug_info.h"
#include "symbols/symbol_versions.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RENAMED "gct_real_"

struct gct_binary {
    char *path;
    char *build_id;
    uint64_t fingerprint;
    int fd;             /* libdw may close its own descriptor at any time */
    struct stat opened; /* the file's status when it was opened */
    Dwfl *session;
    Dwfl_Module *module;
    uint64_t header_address; /* the ELF header's address in the file's own tables */
    /* Sorted by offset. libdw's own search would read the whole symbol table each time. */
    GArray *functions;
    GArray *variables;
    GStringChunk *names; /* holds the names that differ from those in the file */

    bool has_symbol_table; /* and not only the dynamic symbols, none of which is local */

    /* These are zero until they are needed. */
    GHashTable *functions_by_name;
    gct_debug_info *debug_info;
    bool has_sought_dwarf;
    Dwarf *dwarf;
    char *dwarf_folder;
    Dwarf_Addr dwarf_bias;
    const char *missing_debug_file;
};

/* Takes ownership of `fd`. */
static bool load(gct_binary *binary, int fd)
{
    binary->session = dwfl_begin(&gct_local_debug_files);
    if (binary->session) {
        binary->module = dwfl_report_elf(binary->session, binary->path, binary->path, fd, 0, true);
        dwfl_report_end(binary->session, NULL, NULL);
    }
    /* If there is a module, it owns the descriptor. */
    if (!binary->module)
        close(fd);
    return binary->module != NULL;
}

static bool find_header_address(gct_binary *binary)
{
    GElf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            binary->header_address = bias + segment.p_vaddr - segment.p_offset;
            return true;
        }
    }
    return false;
}

static bool has_build_id(const gct_binary *binary, const char *wanted)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    int length = dwfl_module_build_id(binary->module, &bytes, &address);
    g_autoptr(GString) digits = g_string_new(NULL);
    for (int i = 0; i < length; i++)
        g_string_append_printf(digits, "%02x", bytes[i]);
    return length > 0 && strcmp(digits->str, wanted) == 0;
}

static bool has_fingerprint(const gct_binary *binary, const struct stat *status, uint64_t wanted)
{
    GElf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    uint64_t fingerprint = gct_fingerprint_begin(status);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        size_t size = gct_fingerprinted_bytes(segment.p_type, segment.p_flags, segment.p_filesz);
        const uint8_t *bytes =
            gct_binary_bytes(binary, bias + segment.p_vaddr - binary->header_address, size);
        fingerprint = gct_fingerprint_add(fingerprint, bytes, bytes ? size : 0);
    }
    return fingerprint == wanted;
}

/* Sorts by offset. If a function has several names, the plainest comes last, because the search
 * returns the last match. So we show memcpy and not __GI_memcpy. */
static int compare_symbols(const void *left, const void *right)
{
    const struct gct_symbol *a = left;
    const struct gct_symbol *b = right;
    if (a->offset != b->offset)
        return gct_order(a->offset, b->offset);
    if (strspn(a->name, "_") != strspn(b->name, "_"))
        return gct_order(strspn(b->name, "_"), strspn(a->name, "_"));
    if (strlen(a->name) != strlen(b->name))
        return gct_order(strlen(b->name), strlen(a->name));
    return strcmp(b->name, a->name);
}

/* A linker lists the static symbols of each object file after a symbol that names the file. With
 * link-time optimisation, the whole program is in a file that has no real name. */
static const char *object_named(gct_binary *binary, const char *name)
{
    bool is_real = name && *name && *name != '<' && !g_str_has_prefix(name, "ld-temp");
    return is_real ? g_string_chunk_insert(binary->names, name) : NULL;
}

static void list_symbols(gct_binary *binary)
{
    GElf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    g_autoptr(GHashTable) false_versions = gct_find_false_versions(elf);
    int count = dwfl_module_getsymtab(binary->module);
    const char *object = NULL;
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &address, &section, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            object = object_named(binary, name);
        binary->has_symbol_table |= name && *name && GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        if (!name || !*name || section == SHN_UNDEF || symbol.st_size == 0)
            continue;
        name = gct_whole_symbol_name(
            name, g_hash_table_lookup(false_versions, GSIZE_TO_POINTER(symbol.st_value)),
            binary->names);
        /* A program that links gctrail's stubs has libgc's functions under other names. */
        if (g_str_has_prefix(name, RENAMED "GC_"))
            name += strlen(RENAMED);
        bool is_static = GELF_ST_BIND(symbol.st_info) == STB_LOCAL &&
                         GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        struct gct_symbol found = {address - binary->header_address, symbol.st_size, name,
                                   is_static ? object : NULL};
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC)
            g_array_append_val(binary->functions, found);
        else if (type == STT_OBJECT)
            g_array_append_val(binary->variables, found);
    }
    g_array_sort(binary->variables, compare_symbols);
    g_array_sort(binary->functions, compare_symbols);
}

static gct_binary *open_at(const struct gct_mapping *mapping, const char *path, int *error)
{
    int fd = gct_open_regular_file(path);
    *error = fd < 0 ? errno : 0;
    if (fd < 0)
        return NULL;
    struct stat status = {0};
    fstat(fd, &status);
    gct_binary *binary = g_new0(gct_binary, 1);
    binary->path = g_strdup(mapping->path);
    binary->build_id = g_strdup(mapping->build_id);
    binary->fingerprint = mapping->fingerprint;
    binary->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    binary->opened = status;
    binary->names = g_string_chunk_new(4096);
    binary->functions = g_array_new(FALSE, FALSE, sizeof(struct gct_symbol));
    binary->variables = g_array_new(FALSE, FALSE, sizeof(struct gct_symbol));
    if (!load(binary, fd) || !find_header_address(binary) ||
        !(*mapping->build_id ? has_build_id(binary, mapping->build_id)
                             : has_fingerprint(binary, &status, mapping->fingerprint))) {
        gct_binary_close(binary);
        return NULL;
    }
    list_symbols(binary);
    return binary;
}

gct_binary *gct_binary_open(const struct gct_mapping *mapping, int *error)
{
    return open_at(mapping, mapping->path, error);
}

gct_binary *gct_binary_open_any(const struct gct_mapping *mapping, const GPtrArray *paths)
{
    gct_binary *binary = NULL;
    for (guint i = 0; !binary && i < paths->len; i++)
        binary = open_at(mapping, paths->pdata[i], &(int){0});
    return binary;
}

void gct_binary_close(gct_binary *binary)
{
    if (!binary)
        return;
    g_clear_pointer(&binary->debug_info, gct_debug_info_free);
    g_clear_pointer(&binary->functions_by_name, g_hash_table_unref);
    g_array_unref(binary->variables);
    g_array_unref(binary->functions);
    g_string_chunk_free(binary->names);
    dwfl_end(binary->session);
    if (binary->fd >= 0)
        close(binary->fd);
    g_free(binary->dwarf_folder);
    g_free(binary->build_id);
    g_free(binary->path);
    g_free(binary);
}

bool gct_binary_is_stale(const gct_binary *binary)
{
    struct stat now;
    return fstat(binary->fd, &now) == 0 && (now.st_size != binary->opened.st_size ||
                                            now.st_mtim.tv_sec != binary->opened.st_mtim.tv_sec ||
                                            now.st_mtim.tv_nsec != binary->opened.st_mtim.tv_nsec);
}

bool gct_binary_is_file_of(const gct_binary *binary, const struct gct_mapping *mapping)
{
    return binary->fingerprint == mapping->fingerprint &&
           g_str_equal(binary->build_id, mapping->build_id) &&
           g_str_equal(binary->path, mapping->path);
}

struct timespec gct_binary_modified(const gct_binary *binary)
{
    return binary->opened.st_mtim;
}

const char *gct_binary_contents(const gct_binary *binary, size_t *size)
{
    GElf_Addr bias = 0;
    return elf_rawfile(dwfl_module_getelf(binary->module, &bias), size);
}

const char *gct_binary_path(const gct_binary *binary)
{
    return binary->path;
}

const GArray *gct_binary_functions(const gct_binary *binary)
{
    return binary->functions;
}

const GArray *gct_binary_variables(const gct_binary *binary)
{
    return binary->variables;
}

size_t gct_binary_functions_up_to(const gct_binary *binary, uint64_t offset)
{
    const GArray *functions = binary->functions;
    return gct_count_keys_up_to(functions->data, functions->len, sizeof(struct gct_symbol), offset);
}

const struct gct_symbol *gct_binary_function_named(gct_binary *binary, const char *name)
{
    if (!binary->functions_by_name) {
        binary->functions_by_name = g_hash_table_new(g_str_hash, g_str_equal);
        struct gct_symbol *all = (void *)binary->functions->data;
        for (guint i = 0; i < binary->functions->len; i++)
            g_hash_table_insert(binary->functions_by_name, (void *)all[i].name, &all[i]);
    }
    return g_hash_table_lookup(binary->functions_by_name, name);
}

static const struct gct_symbol *find_symbol(const GArray *symbols, uint64_t offset)
{
    const struct gct_symbol *all = (const void *)symbols->data;
    size_t after = gct_count_keys_up_to(all, symbols->len, sizeof *all, offset);
    return after > 0 && offset - all[after - 1].offset < all[after - 1].size ? &all[after - 1]
                                                                             : NULL;
}

const struct gct_symbol *gct_binary_function_at(const gct_binary *binary, uint64_t offset)
{
    return binary ? find_symbol(binary->functions, offset) : NULL;
}

const struct gct_symbol *gct_binary_variable_at(const gct_binary *binary, uint64_t offset)
{
    return binary ? find_symbol(binary->variables, offset) : NULL;
}

GPtrArray *gct_binary_names_of(const gct_binary *binary, const struct gct_symbol *function)
{
    const struct gct_symbol *all = (const void *)binary->functions->data;
    GPtrArray *names = g_ptr_array_new();
    for (ptrdiff_t i = function - all; i >= 0 && all[i].offset == function->offset; i--)
        g_ptr_array_add(names, (void *)all[i].name);
    return names;
}

const char *gct_binary_object_at(const gct_binary *binary, uint64_t offset)
{
    const struct gct_symbol *function = gct_binary_function_at(binary, offset);
    if (function && function->object)
        return function->object;
    const struct gct_symbol *all = (const void *)binary->functions->data;
    size_t before = gct_binary_functions_up_to(binary, offset);
    size_t after = before;
    while (before > 0 && !all[before - 1].object)
        before--;
    while (before > 0 && after < binary->functions->len && !all[after].object)
        after++;
    bool is_inside =
        before > 0 && after < binary->functions->len && all[before - 1].object == all[after].object;
    return is_inside ? all[after].object : NULL;
}

const uint8_t *gct_binary_bytes(const gct_binary *binary, uint64_t offset, uint64_t size)
{
    GElf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    size_t file_size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t inside = binary->header_address + offset - bias - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_offset <= file_size &&
            segment.p_filesz <= file_size - segment.p_offset && inside <= segment.p_filesz &&
            size <= segment.p_filesz - inside)
            return file + segment.p_offset + inside;
    }
    return NULL;
}

Dwarf *gct_binary_dwarf(gct_binary *binary, uint64_t *header_address)
{
    if (!binary->has_sought_dwarf) {
        binary->has_sought_dwarf = true;
        Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &binary->dwarf_bias);
        binary->dwarf_folder = dwarf ? gct_folder_of_dwarf(binary->module, dwarf) : NULL;
        const char *missing =
            dwarf ? gct_missing_shared_debug_file(dwarf, binary->dwarf_folder) : NULL;
        GElf_Addr bias = 0;
        GElf_Word checksum = 0;
        if (!dwarf)
            missing = dwelf_elf_gnu_debuglink(dwfl_module_getelf(binary->module, &bias), &checksum);
        binary->missing_debug_file = missing;
        binary->dwarf = missing ? NULL : dwarf;
    }
    *header_address = binary->header_address - binary->dwarf_bias;
    return binary->dwarf;
}

void gct_binary_source_at(gct_binary *binary, uint64_t offset, GArray *places)
{
    uint64_t header_address = 0;
    Dwarf *dwarf = gct_binary_dwarf(binary, &header_address);
    if (dwarf && !binary->debug_info)
        binary->debug_info = gct_debug_info_new(dwarf, binary->path, binary->dwarf_folder);
    if (dwarf)
        gct_debug_info_find(binary->debug_info, header_address + offset, places);
}

bool gct_binary_is_stripped(const gct_binary *binary)
{
    return !binary->has_symbol_table;
}

const char *gct_binary_missing_debug_file(const gct_binary *binary)
{
    return binary->missing_debug_file;
}

const char *gct_binary_missing_split_file(const gct_binary *binary)
{
    return binary->debug_info ? gct_debug_info_missing_file(binary->debug_info) : NULL;
}
