/* Joins a function's entry to its symbol; see functions.h. */
#include "symbols/crystal/functions.h"

#include "symbols/crystal/entries.h"

#include <dwarf.h>
#include <string.h>

const void *gct_crystal_identity_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin)
               ? origin.addr
               : function->addr;
}

static void add_copy(Dwarf_Die *entry, uint64_t header_address, void *data)
{
    struct gct_crystal_program *program = data;
    Dwarf_Addr start = 0;
    if (!dwarf_hasattr(entry, DW_AT_abstract_origin) || dwarf_lowpc(entry, &start) != 0)
        return;
    const struct gct_symbol *copy = gct_binary_function_at(program->binary, start - header_address);
    if (copy)
        g_hash_table_insert(program->copies, (void *)gct_crystal_identity_of(entry),
                            (void *)copy->name);
}

static const char *symbol_of_copy(struct gct_crystal_program *program, const void *identity)
{
    if (!program->copies) {
        program->copies = g_hash_table_new(NULL, NULL);
        gct_visit_entries(program->binary, 1, add_copy, program);
    }
    return g_hash_table_lookup(program->copies, identity);
}

/* `name` is from the debug information, which appends named arguments, as in "new:capacity". */
static const char *plain_name(const char *name, const char *symbol)
{
    g_autoptr(gct_crystal_method) method = symbol ? gct_crystal_method_parse(symbol) : NULL;
    if (method)
        return g_intern_string(method->name);
    if (!name || (symbol && *symbol != '*'))
        return symbol;
    g_autofree char *plain = g_strndup(name, *name == '~' ? strlen(name) : strcspn(name, ":"));
    return g_intern_string(plain);
}

struct gct_crystal_function gct_crystal_function_of(struct gct_crystal_program *program,
                                                    const struct gct_source_place *place,
                                                    uint64_t offset)
{
    struct gct_crystal_function function = {0};
    Dwarf_Die entry = place->die;
    int line = 0;
    if (entry.addr) {
        function.identity = gct_crystal_identity_of(&entry);
        function.name = dwarf_diename(&entry);
    }
    /* A function that the compiler makes up has the file "??", or no line. */
    if (entry.addr && dwarf_decl_line(&entry, &line) == 0 && line > 0 &&
        g_str_has_suffix(dwarf_decl_file(&entry) ? dwarf_decl_file(&entry) : "", ".cr")) {
        function.file = dwarf_decl_file(&entry);
        function.line = (unsigned)line;
    }
    if (place->is_inlined) {
        function.symbol = symbol_of_copy(program, function.identity);
    } else {
        const struct gct_symbol *symbol = gct_binary_function_at(program->binary, offset);
        function.symbol = symbol ? symbol->name : NULL;
    }
    function.name = plain_name(function.name, function.symbol);
    return function;
}

char *gct_crystal_place_of_block(struct gct_crystal_program *program, uint64_t offset)
{
    const struct gct_symbol *symbol = gct_binary_function_at(program->binary, offset);
    if (!symbol || symbol->offset != offset || !g_str_has_prefix(symbol->name, "~proc"))
        return NULL;
    struct gct_crystal_function block = gct_crystal_function_of(
        program, &(struct gct_source_place){.die = gct_entry_at(program->binary, offset)}, offset);
    g_autofree char *written = gct_crystal_block_place(symbol->name, &block.line);
    const char *file = written ? written : block.file;
    return file ? g_strdup_printf("%s:%u", basename(file), block.line) : NULL;
}

bool gct_crystal_is_allocator(const struct gct_crystal_program *program,
                              const struct gct_crystal_function *function)
{
    const char *name = function->name ? function->name : "";
    if (g_str_has_prefix(name, "__crystal_malloc") || g_str_has_prefix(name, "__crystal_realloc"))
        return true;
    const char *file = gct_crystal_library_file(program, function->file);
    return (g_str_has_prefix(name, "malloc") || g_str_equal(name, "realloc")) &&
           (function->symbol ? g_str_has_prefix(function->symbol, "*GC::")
                             : file && (g_str_equal(file, "gc.cr") ||
                                        g_str_equal(file, GCT_CRYSTAL_COLLECTOR_FILE)));
}
