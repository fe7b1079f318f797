/* Opens an executable file with libdw, and searches its symbols; see binary.h. */
#include "symbols/binary.h"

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
    uint64_t header_address; /* as the file's own tables count */
    GArray *functions;       /* by offset; libdw's own search reads the whole table each time */
    GArray *variables;
    GStringChunk *names; /* those that differ from what the file has */
};

/* The standard callback would also ask servers. */
static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};

/* Takes `fd` over. */
static bool load(gct_binary *binary, const char *path, int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        binary->session = dwfl_begin(&callbacks);
    if (binary->session) {
        binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
        dwfl_report_end(binary->session, NULL, NULL);
    }
    /* Otherwise the module has taken it over. */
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

/* Of several names for one function the plainest comes last, where the search ends: memcpy, not
 * __GI_memcpy. */
static int compare_symbols(const void *left, const void *right)
{
    const struct gct_symbol *a = left;
    const struct gct_symbol *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    size_t a_marks = strspn(a->name, "_");
    size_t b_marks = strspn(b->name, "_");
    if (a_marks != b_marks)
        return a_marks < b_marks ? 1 : -1;
    if (strlen(a->name) != strlen(b->name))
        return strlen(a->name) < strlen(b->name) ? 1 : -1;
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

static size_t first_past(const GArray *symbols, uint64_t offset)
{
    const struct gct_symbol *all = (const void *)symbols->data;
    size_t after = 0;
    for (size_t high = symbols->len; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (all[middle].offset <= offset)
            after = middle + 1;
        else
            high = middle;
    }
    return after;
}

static bool find_symbol(const GArray *symbols, uint64_t offset, struct gct_symbol *symbol)
{
    const struct gct_symbol *all = (const void *)symbols->data;
    size_t after = first_past(symbols, offset);
    if (after == 0 || offset - all[after - 1].offset >= all[after - 1].size)
        return false;
    *symbol = all[after - 1];
    return true;
}

bool gct_binary_function_at(const gct_binary *binary, uint64_t offset, struct gct_symbol *function)
{
    return find_symbol(binary->functions, offset, function);
}

bool gct_binary_variable_at(const gct_binary *binary, uint64_t offset, struct gct_symbol *variable)
{
    return find_symbol(binary->variables, offset, variable);
}

GPtrArray *gct_binary_names_of(const gct_binary *binary, const struct gct_symbol *function)
{
    const struct gct_symbol *all = (const void *)binary->functions->data;
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = first_past(binary->functions, function->offset);
         i-- > 0 && all[i].offset == function->offset;)
        g_ptr_array_add(names, (void *)all[i].name);
    return names;
}

GArray *gct_binary_source_at(const gct_binary *binary, uint64_t offset)
{
    return gct_find_source_places(binary->module, binary->header_address + offset);
}
