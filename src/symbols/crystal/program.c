/* Recognises a Crystal executable, and finds its version and its standard library; see
 * program.h. */
#include "symbols/crystal/program.h"

#include "symbols/crystal/entries.h"
#include "symbols/crystal/version.h"

#include <dwarf.h>
#include <string.h>

/* The compiler exports the list of fibers, so even a stripped file has its symbol. */
static bool has_crystal_symbol(const gct_binary *binary)
{
    const GArray *variables = gct_binary_variables(binary);
    for (guint i = 0; i < variables->len; i++)
        if (g_str_equal(g_array_index(variables, struct gct_symbol, i).name, "Fiber::fibers"))
            return true;
    return false;
}

static char *find_library(gct_binary *binary)
{
    const GArray *functions = gct_binary_functions(binary);
    for (guint i = 0; i < functions->len; i++) {
        const struct gct_symbol *function = &g_array_index(functions, struct gct_symbol, i);
        unsigned line = 0;
        g_autofree char *written = gct_crystal_block_place(function->name, &line);
        if (written ? !g_str_has_suffix(written, "/" GCT_CRYSTAL_COLLECTOR_FILE)
                    : !g_str_has_prefix(function->name, "*GC::"))
            continue;
        /* The symbol's path may be relative, but that of the debug information never is. */
        Dwarf_Die entry = gct_entry_at(binary, function->offset);
        const char *file = entry.addr ? dwarf_decl_file(&entry) : written;
        if (file && g_str_has_suffix(file, "/" GCT_CRYSTAL_COLLECTOR_FILE))
            return g_strndup(file, strlen(file) - strlen(GCT_CRYSTAL_COLLECTOR_FILE));
    }
    return NULL;
}

static GPtrArray *find_top_level_files(const struct gct_crystal_program *program)
{
    GPtrArray *paths = g_ptr_array_new();
    const struct gct_symbol *code = gct_binary_function_named(program->binary, "__crystal_main");
    Dwarf_Die entry = code ? gct_entry_at(program->binary, code->offset) : (Dwarf_Die){0};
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

struct gct_crystal_program *gct_crystal_program_open(gct_binary *binary)
{
    if (!has_crystal_symbol(binary))
        return NULL;
    struct gct_crystal_program *program = g_new(struct gct_crystal_program, 1);
    gct_crystal_methods *methods = gct_crystal_methods_load(binary);
    *program = (struct gct_crystal_program){
        .binary = binary,
        .methods = methods,
        .sources = gct_crystal_sources_new(gct_binary_modified(binary),
                                           gct_crystal_source_has_methods, methods),
        .library = find_library(binary),
        .source_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    program->top_level_files = find_top_level_files(program);
    program->version = gct_crystal_find_version(binary, program->sources, program->library);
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
    gct_crystal_methods_free(program->methods);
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
