/* Opens an executable file with libdw, and searches its symbols; see binary.h. */
#include "symbols/binary.h"

#include "base/sorted.h"
#include "symbols/symbol_versions.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct gct_binary {
    Dwfl *session;
    Dwfl_Module *module;
    uint64_t header_address; /* the ELF header's address in the file's own tables */
    /* Sorted by offset. libdw's own search would read the whole symbol table each time. */
    GArray *functions;
    GArray *variables;
    GStringChunk *names; /* holds the names that differ from those in the file */
};

/* libdw's standard callback would also ask debuginfod servers over the network. */
static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};

/* Takes ownership of `fd`. */
static bool load(gct_binary *binary, const char *path, int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        binary->session = dwfl_begin(&callbacks);
    if (binary->session) {
        binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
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

static void list_symbols(gct_binary *binary)
{
    GElf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    g_autoptr(GHashTable) false_versions = gct_find_false_versions(elf);
    int count = dwfl_module_getsymtab(binary->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &address, &section, NULL, NULL);
        if (!name || !*name || section == SHN_UNDEF || symbol.st_size == 0)
            continue;
        name = gct_whole_symbol_name(
            name, g_hash_table_lookup(false_versions, GSIZE_TO_POINTER(symbol.st_value)),
            binary->names);
        struct gct_symbol found = {address - binary->header_address, symbol.st_size, name};
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC)
            g_array_append_val(binary->functions, found);
        else if (type == STT_OBJECT)
            g_array_append_val(binary->variables, found);
    }
    g_array_sort(binary->variables, compare_symbols);
    g_array_sort(binary->functions, compare_symbols);
}

gct_binary *gct_binary_open(const char *path, const char *build_id, int *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    *error = fd < 0 ? errno : 0;
    if (fd < 0)
        return NULL;
    gct_binary *binary = g_new0(gct_binary, 1);
    binary->names = g_string_chunk_new(4096);
    binary->functions = g_array_new(FALSE, FALSE, sizeof(struct gct_symbol));
    binary->variables = g_array_new(FALSE, FALSE, sizeof(struct gct_symbol));
    if (!load(binary, path, fd) || !find_header_address(binary) ||
        !has_build_id(binary, build_id)) {
        gct_binary_close(binary);
        return NULL;
    }
    list_symbols(binary);
    return binary;
}

void gct_binary_close(gct_binary *binary)
{
    if (!binary)
        return;
    g_array_unref(binary->variables);
    g_array_unref(binary->functions);
    g_string_chunk_free(binary->names);
    dwfl_end(binary->session);
    g_free(binary);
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

GArray *gct_binary_source_at(const gct_binary *binary, uint64_t offset)
{
    return gct_find_source_places(binary->module, binary->header_address + offset);
}
