/* Recognises a Crystal executable, and finds its version and its standard library; see
 * crystal_program.h. */
#include "symbols/crystal_program.h"

#include <dwarf.h>
#include <string.h>

/* Every program has this file of the standard library, and passes blocks from it to libgc. */
#define COLLECTOR_FILE "gc/boehm.cr"

/* The compiler exports the list of fibers, so even a stripped file has its symbol. */
static bool has_crystal_symbol(const gct_binary *binary)
{
    const GArray *variables = gct_binary_variables(binary);
    for (guint i = 0; i < variables->len; i++)
        if (g_str_equal(g_array_index(variables, struct gct_symbol, i).name, "Fiber::fibers"))
            return true;
    return false;
}

/* Returns the entry of the function that begins at `offset`. It has no `addr` if there is none. */
static Dwarf_Die entry_at(gct_binary *binary, uint64_t offset)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct gct_source_place));
    gct_binary_source_at(binary, offset, places);
    return places->len ? g_array_index(places, struct gct_source_place, places->len - 1).die
                       : (Dwarf_Die){0};
}

static char *find_library(gct_binary *binary)
{
    const GArray *functions = gct_binary_functions(binary);
    for (guint i = 0; i < functions->len; i++) {
        const struct gct_symbol *function = &g_array_index(functions, struct gct_symbol, i);
        unsigned line = 0;
        g_autofree char *written = gct_crystal_block_place(function->name, &line);
        if (written ? !g_str_has_suffix(written, "/" COLLECTOR_FILE)
                    : !g_str_has_prefix(function->name, "*GC::"))
            continue;
        /* The symbol's path may be relative, but that of the debug information never is. */
        Dwarf_Die entry = entry_at(binary, function->offset);
        const char *file = entry.addr ? dwarf_decl_file(&entry) : written;
        if (file && g_str_has_suffix(file, "/" COLLECTOR_FILE))
            return g_strndup(file, strlen(file) - strlen(COLLECTOR_FILE));
    }
    return NULL;
}

static GPtrArray *find_top_level_files(const struct gct_crystal_program *program)
{
    GPtrArray *paths = g_ptr_array_new();
    const struct gct_symbol *code = gct_binary_function_named(program->binary, "__crystal_main");
    Dwarf_Die entry = code ? entry_at(program->binary, code->offset) : (Dwarf_Die){0};
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (!entry.addr || dwarf_getsrcfiles(dwarf_diecu(&entry, &unit, NULL, NULL), &files, &count))
        return paths;
    for (size_t i = 0; i < count; i++) {
        const char *path = dwarf_filesrc(files, i, NULL, NULL);
        if (path && !gct_crystal_library_file(program, path))
            g_ptr_array_add(paths, (void *)path);
    }
    return paths;
}

/* Returns the version at the start of a text of at most `size` bytes, or NULL. */
static char *read_version(const char *text, size_t size)
{
    g_autofree char *start = g_strndup(text, MIN(size, 32));
    size_t length = strspn(start, G_CSET_DIGITS ".");
    return g_ascii_isdigit(*start) && memchr(start, '.', length) ? g_strndup(start, length) : NULL;
}

/* Crystal::DESCRIPTION is a string such as "Crystal 1.6.0 (2022-10-06)". A string's text follows
 * three 32-bit numbers: its type id, which is 1, and two sizes. */
static char *find_version_in_binary(const gct_binary *binary)
{
    static const char prefix[] = "Crystal ";
    enum { HEADER_BYTES = 12 };
    g_autoptr(GMappedFile) file = g_mapped_file_new(gct_binary_path(binary), FALSE, NULL);
    if (!file || g_mapped_file_get_length(file) < HEADER_BYTES)
        return NULL;
    const char *start = g_mapped_file_get_contents(file);
    const char *end = start + g_mapped_file_get_length(file);
    for (const char *at = start + HEADER_BYTES;
         (at = memmem(at, (size_t)(end - at), prefix, strlen(prefix))); at++) {
        uint32_t type_id = 0;
        memcpy(&type_id, at - HEADER_BYTES, sizeof type_id);
        g_autofree char *text = g_strndup(at, MIN((size_t)(end - at), 128));
        if (type_id == 1 && strstr(text, "\nDefault target: "))
            return read_version(text + strlen(prefix), strlen(text) - strlen(prefix));
    }
    return NULL;
}

static char *find_version(const struct gct_crystal_program *program)
{
    char *version = find_version_in_binary(program->binary);
    if (version || !program->library)
        return version;
    /* The optimiser drops the description from a program that does not use it. */
    g_autofree char *path = g_strconcat(program->library, "VERSION", NULL);
    const char *line = gct_crystal_line(program->sources, path, 1);
    return line ? read_version(line, strlen(line)) : NULL;
}

struct gct_crystal_program *gct_crystal_program_open(gct_binary *binary)
{
    if (!has_crystal_symbol(binary))
        return NULL;
    struct gct_crystal_program *program = g_new(struct gct_crystal_program, 1);
    *program = (struct gct_crystal_program){
        .binary = binary,
        .sources = gct_crystal_sources_new(gct_binary_path(binary)),
        .library = find_library(binary),
        .source_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    program->top_level_files = find_top_level_files(program);
    program->version = find_version(program);
    return program;
}

void gct_crystal_program_close(struct gct_crystal_program *program)
{
    gct_crystal_sources_free(program->sources);
    g_free(program->version);
    g_free(program->library);
    g_ptr_array_unref(program->top_level_files);
    g_clear_pointer(&program->copies, g_hash_table_unref);
    g_hash_table_unref(program->source_names);
    g_clear_pointer(&program->method_lines, g_hash_table_unref);
    g_free(program);
}

const char *gct_crystal_library_file(const struct gct_crystal_program *program, const char *path)
{
    return path && program->library && g_str_has_prefix(path, program->library)
               ? path + strlen(program->library)
               : NULL;
}

/* Whether the program has code that lies in the folder of `lib`, but not in `lib` itself. */
static bool has_code_beside(const struct gct_crystal_program *program, const char *path,
                            const char *lib)
{
    size_t length = (size_t)(lib - path);
    for (guint i = 0; i < program->top_level_files->len; i++) {
        const char *file = program->top_level_files->pdata[i];
        if (strncmp(file, path, length + 1) == 0 && !g_str_has_prefix(file + length, "/lib/"))
            return true;
    }
    return false;
}

/* A project keeps its shards in lib/NAME/src. But it may itself lie in /var/lib/NAME/src. */
static bool is_in_shard(const struct gct_crystal_program *program, const char *path)
{
    for (const char *lib = path; (lib = strstr(lib, "/lib/")); lib++) {
        const char *inside = strchr(lib + strlen("/lib/"), '/');
        if (inside && g_str_has_prefix(inside, "/src/") && has_code_beside(program, path, lib))
            return true;
    }
    return false;
}

enum gct_role gct_crystal_role_of_file(const struct gct_crystal_program *program, const char *path)
{
    const char *standard = gct_crystal_library_file(program, path);
    /* The compiler's own source lies inside the standard library. */
    bool is_library =
        standard ? !g_str_has_prefix(standard, "compiler/") : is_in_shard(program, path);
    return is_library ? GCT_ROLE_LIBRARY : GCT_ROLE_PROGRAM;
}

bool gct_crystal_has_source(struct gct_crystal_program *program, const char *path)
{
    if (gct_crystal_line(program->sources, path, 1))
        return true;
    program->missing_source = program->missing_source ? program->missing_source : path;
    return false;
}

static void add_method_line(GHashTable *files, Dwarf_Die *entry)
{
    const char *name = dwarf_tag(entry) == DW_TAG_subprogram ? dwarf_diename(entry) : NULL;
    const char *file = name ? dwarf_decl_file(entry) : NULL;
    int line = 0;
    if (!file || *name == '~' || g_str_equal(name, "->") || dwarf_decl_line(entry, &line) != 0)
        return;
    if (!g_hash_table_contains(files, file))
        g_hash_table_insert(files, (void *)file, g_array_new(FALSE, FALSE, sizeof(unsigned)));
    g_array_append_val((GArray *)g_hash_table_lookup(files, file), line);
}

static GHashTable *method_lines(struct gct_crystal_program *program)
{
    if (program->method_lines)
        return program->method_lines;
    program->method_lines =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    uint64_t header_address = 0;
    Dwarf *dwarf = gct_binary_dwarf(program->binary, &header_address);
    Dwarf_Die unit;
    Dwarf_Die entry;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        for (int end = dwarf_child(&unit, &entry); !end; end = dwarf_siblingof(&entry, &entry))
            add_method_line(program->method_lines, &entry);
    return program->method_lines;
}

GList *gct_crystal_files_with_methods(struct gct_crystal_program *program)
{
    return g_hash_table_get_keys(method_lines(program));
}

bool gct_crystal_has_method_between(struct gct_crystal_program *program, const char *path,
                                    unsigned first, unsigned last)
{
    const GArray *lines = g_hash_table_lookup(method_lines(program), path);
    for (guint i = 0; lines && i < lines->len; i++)
        if (g_array_index(lines, unsigned, i) > first && g_array_index(lines, unsigned, i) <= last)
            return true;
    return false;
}

const void *gct_crystal_identity_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin)
               ? origin.addr
               : function->addr;
}

static GHashTable *find_copies(gct_binary *binary)
{
    GHashTable *copies = g_hash_table_new(NULL, NULL);
    uint64_t header_address = 0;
    Dwarf *dwarf = gct_binary_dwarf(binary, &header_address);
    Dwarf_Die unit;
    Dwarf_Die entry;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        for (int end = dwarf_child(&unit, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
            Dwarf_Addr start = 0;
            if (!dwarf_hasattr(&entry, DW_AT_abstract_origin) || dwarf_lowpc(&entry, &start) != 0)
                continue;
            const struct gct_symbol *copy = gct_binary_function_at(binary, start - header_address);
            if (copy)
                g_hash_table_insert(copies, (void *)gct_crystal_identity_of(&entry),
                                    (void *)copy->name);
        }
    }
    return copies;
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
        program->copies = program->copies ? program->copies : find_copies(program->binary);
        function.symbol = g_hash_table_lookup(program->copies, function.identity);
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
        program, &(struct gct_source_place){.die = entry_at(program->binary, offset)}, offset);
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
           (function->symbol
                ? g_str_has_prefix(function->symbol, "*GC::")
                : file && (g_str_equal(file, "gc.cr") || g_str_equal(file, COLLECTOR_FILE)));
}
