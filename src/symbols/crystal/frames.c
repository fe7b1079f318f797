/* Names Crystal's frames, from symbols where there are any and else from the source; see
 * frames.h. A method is named after the type that declares it, so that all its
 * instantiations are one row in a table. */
#include "symbols/crystal/frames.h"

#include "symbols/crystal/functions.h"
#include "symbols/crystal/scopes.h"
#include "symbols/text_lists.h"

#include <dwarf.h>
#include <string.h>

#define TOP_LEVEL "__crystal_main"

/* The name has no line in it, so that it stays the same when lines move. */
static char *name_block(struct gct_crystal_program *program, const char *file, unsigned line,
                        bool has_lines)
{
    if (!gct_crystal_line(program->sources, file, line))
        return has_lines ? g_strdup("block") : g_strconcat("block in ", basename(file), NULL);
    unsigned def_line = 0;
    g_autofree char *method = gct_crystal_method_around(program->sources, file, line, &def_line);
    g_autofree char *type = gct_crystal_type_around(program->sources, file, line);
    const char *outer = method ? method : type;
    return g_strconcat("block in ", *outer ? outer : "top level", NULL);
}

/* Returns the variable that a function such as ~Audit::LOG:init initializes, or NULL. */
static char *initialized_variable(const char *name)
{
    const char *end = strrchr(name, ':');
    if (*name != '~' || !end || !(g_str_equal(end, ":init") || g_str_equal(end, ":const_init")))
        return NULL;
    g_autofree char *symbol = g_strndup(name + 1, (size_t)(end - name - 1));
    return gct_crystal_variable_name(symbol);
}

static const char *name_from_source(struct gct_crystal_program *program,
                                    const struct gct_crystal_function *function)
{
    char *name = g_hash_table_lookup(program->source_names, function->identity);
    if (name)
        return name;
    gct_crystal_sources *sources = program->sources;
    enum gct_crystal_def def =
        gct_crystal_def_at(sources, function->file, function->line, function->name);
    /* The compiler declares `new` at the line of `initialize`. */
    if (g_str_equal(function->name, "new") &&
        gct_crystal_def_at(sources, function->file, function->line, "initialize"))
        def = GCT_CRYSTAL_CLASS_DEF;
    g_autofree char *owner =
        def ? gct_crystal_type_around(sources, function->file, function->line) : g_strdup("");
    name = gct_crystal_method_name(owner, def == GCT_CRYSTAL_CLASS_DEF, function->name);
    g_hash_table_insert(program->source_names, (void *)function->identity, name);
    return name;
}

/* Code that runs around every allocation, initializer or program, and that nobody wrote a call
 * of. */
static bool is_plumbing(const struct gct_crystal_program *program,
                        const struct gct_crystal_function *function, const char *full_name)
{
    const char *name = function->name;
    return g_strv_contains(GCT_TEXTS("Pointer.malloc", "Pointer#realloc"), full_name) ||
           gct_crystal_is_allocator(program, function) ||
           g_str_has_prefix(name, "__crystal_once") ||
           (*name == '~' &&
            (g_str_has_suffix(name, ":read") || g_str_has_suffix(name, ":const_read")));
}

/* Without debug information, whose code a function is can be told only from its name. */
static enum gct_role role_of_name(const char *name)
{
    g_autofree char *first = g_strndup(name, strcspn(name, "."));
    return gct_crystal_is_standard_name(first) ? GCT_ROLE_LIBRARY : GCT_ROLE_PROGRAM;
}

/* Returns the function's name, and sets `role` to what that name says. */
static char *name_function(struct gct_crystal_program *program,
                           const struct gct_crystal_function *function, enum gct_role *role)
{
    *role = GCT_ROLE_LIBRARY;
    g_autoptr(gct_crystal_method) method =
        function->symbol ? gct_crystal_method_parse(function->symbol) : NULL;
    if (method) {
        *role = role_of_name(*method->owner ? method->owner : method->name);
        return gct_crystal_method_name(method->owner, method->is_class_method, method->name);
    }
    if (g_str_has_prefix(function->name, "~proc") || g_str_equal(function->name, "->")) {
        unsigned line = function->line;
        g_autofree char *written = gct_crystal_block_place(function->name, &line);
        const char *file = function->file ? function->file : written;
        *role = file ? gct_crystal_role_of_file(program, file) : GCT_ROLE_LIBRARY;
        return file ? name_block(program, file, line, function->file != NULL) : g_strdup("block");
    }
    g_autofree char *variable = initialized_variable(function->name);
    if (variable) {
        *role = role_of_name(variable);
        return g_strconcat("initializer of ", variable, NULL);
    }
    if (g_str_equal(function->name, TOP_LEVEL)) {
        *role = GCT_ROLE_PROGRAM;
        return g_strdup("top level");
    }
    if (function->identity)
        return g_strdup(name_from_source(program, function));
    g_autofree char *receiver = gct_crystal_lone_receiver(function->name);
    if (!receiver)
        return g_strdup(function->name);
    receiver[strcspn(receiver, "(+")] = '\0';
    *role = role_of_name(receiver);
    return g_strconcat("a method of ", receiver, NULL);
}

/* Returns the name of the method that has the frame's line, if that is not the frame's function,
 * and sets `def_line` if it is known. Otherwise it returns NULL. The compiler expands a method that
 * yields inside its caller, and the debug information has only the lines to show for it. */
static char *find_expanded_method(struct gct_crystal_program *program,
                                  const struct gct_crystal_function *function,
                                  const struct gct_source_place *place, unsigned *def_line)
{
    unsigned line = (unsigned)place->line;
    bool is_same_file = g_strcmp0(place->file, function->file) == 0;
    unsigned own_def_line = 0;
    g_autofree char *own =
        gct_crystal_method_around(program->sources, function->file, function->line, &own_def_line);
    g_autofree char *method =
        gct_crystal_method_around(program->sources, place->file, line, def_line);
    if (method)
        return is_same_file && *def_line == own_def_line ? NULL : g_steal_pointer(&method);
    /* Top-level code is spread over many files, and `new` has the initial values of variables. */
    if (!function->file || g_str_equal(function->name, "new") ||
        (!own && gct_crystal_line(program->sources, place->file, line)))
        return NULL;
    return is_same_file && line >= function->line &&
                   !gct_crystal_has_method_between(program->methods, function->file, function->line,
                                                   line)
               ? NULL
               : g_strdup("inlined code");
}

/* The compiler does not record the line from which it has expanded a method. So a line that is not
 * the function's own stands for the function as a whole, and is replaced by the line of its def.
 * Top-level code has no def, and so no line. */
static void place_in_source(const struct gct_crystal_function *function, bool has_own_line,
                            struct gct_source_place *place)
{
    if (has_own_line)
        return;
    if (function->file) {
        place->file = function->file;
        place->line = place->start_line = (int)function->line;
    } else {
        place->file = NULL;
        place->line = place->start_line = 0;
    }
}

/* A generated `new` has the line of `initialize` throughout, except where it evaluates the initial
 * value of an instance variable. */
static bool is_generated_new(const struct gct_crystal_function *function,
                             const struct gct_source_place *place)
{
    return g_str_equal(function->name, "new") && (!function->file || place->line == 0 ||
                                                  ((unsigned)place->line == function->line &&
                                                   g_strcmp0(place->file, function->file) == 0));
}

static bool is_crystal_code(const struct gct_crystal_function *function,
                            const struct gct_source_place *place)
{
    Dwarf_Die entry = place->die;
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    if (!entry.addr || !dwarf_diecu(&entry, &unit, NULL, NULL))
        return function->symbol &&
               gct_has_any_prefix(function->symbol, GCT_TEXTS("*", "~", "__crystal_"));
    const char *compiler = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    return compiler && g_str_has_prefix(compiler, "Crystal");
}

/* Returns whether the frame's line is its function's own. If the line is in a method of the program
 * that was expanded in the function, it appends a frame for that method. Those of a library get
 * none, because the time of a loop belongs to its author and not to `times`. */
static bool check_line(struct gct_crystal_program *program,
                       const struct gct_crystal_function *function, struct gct_source_place *place,
                       GArray *frames, GStringChunk *texts)
{
    if (!place->file || place->line <= 0 || !g_str_has_suffix(place->file, ".cr"))
        return false;
    bool is_programs_line = gct_crystal_role_of_file(program, place->file) == GCT_ROLE_PROGRAM;
    if (!is_programs_line && place->role == GCT_ROLE_PROGRAM)
        return false;
    if (is_programs_line)
        gct_crystal_has_source(program, place->file);
    unsigned def_line = 0;
    g_autofree char *method = find_expanded_method(program, function, place, &def_line);
    if (is_programs_line && method) {
        struct gct_source_place expanded = *place;
        expanded.function = g_string_chunk_insert_const(texts, method);
        expanded.start_line = (int)def_line;
        expanded.role = GCT_ROLE_PROGRAM;
        expanded.is_inlined = true;
        g_array_append_val(frames, expanded);
    } else if (is_programs_line) {
        place->role = GCT_ROLE_PROGRAM;
    }
    return !method;
}

/* Completes `place`. It may append the frame of an expanded method, which comes before `place`. */
static void describe(struct gct_crystal_program *program, uint64_t offset,
                     struct gct_source_place *place, GArray *frames, GStringChunk *texts)
{
    struct gct_crystal_function function = gct_crystal_function_of(program, place, offset);
    if (!function.name)
        return;
    if (!is_crystal_code(&function, place)) {
        /* This is C code that was linked in, such as libgc or PCRE. */
        place->role =
            place->role == GCT_ROLE_PROGRAM && !place->file ? GCT_ROLE_LIBRARY : place->role;
        return;
    }
    g_autofree char *name = name_function(program, &function, &place->role);
    place->function = g_string_chunk_insert_const(texts, name);
    if (function.file)
        place->role = gct_crystal_role_of_file(program, function.file);
    bool is_wrapper = is_generated_new(&function, place) ||
                      g_str_equal(function.name, "new_from_json_pull_parser");
    place_in_source(&function, check_line(program, &function, place, frames, texts), place);
    if (is_plumbing(program, &function, name))
        place->role = GCT_ROLE_PLUMBING;
    else if (is_wrapper)
        place->role = GCT_ROLE_WRAPPER;
}

void gct_crystal_describe_frames(struct gct_crystal_program *program, uint64_t offset,
                                 GArray *frames, GStringChunk *texts)
{
    g_autoptr(GArray) places = g_array_copy(frames);
    g_array_set_size(frames, 0);
    for (guint i = 0; i < places->len; i++) {
        struct gct_source_place *place = &g_array_index(places, struct gct_source_place, i);
        describe(program, offset, place, frames, texts);
        g_array_append_vals(frames, place, 1);
    }
}
