/* Decides the class of an allocation from the frames that made it; see classes.h. */
#include "symbols/crystal/classes.h"

#include "symbols/crystal/constants.h"
#include "symbols/crystal/entries.h"
#include "symbols/crystal/functions.h"
#include "symbols/crystal/scopes.h"
#include "symbols/function_entry.h"
#include "symbols/text_lists.h"

#include <dwarf.h>
#include <string.h>

struct gct_crystal_classes {
    struct gct_crystal_program *program;
    GHashTable *initializers; /* a set of results of `signature`; NULL until it is needed */
    /* From the identity of each inlined `new` to a GArray with an offset in each of its copies. It
     * is NULL until it is needed. */
    GHashTable *inlined_news;
    GHashTable *receivers; /* from such an identity to its class, or to NULL if that is unknown */
    gct_crystal_constants *constants; /* NULL until it is needed */
};

struct frame {
    struct gct_source_place place;
    struct gct_crystal_function function;
};

gct_crystal_classes *gct_crystal_classes_new(struct gct_crystal_program *program)
{
    gct_crystal_classes *classes = g_new0(gct_crystal_classes, 1);
    classes->program = program;
    classes->receivers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return classes;
}

void gct_crystal_classes_free(gct_crystal_classes *classes)
{
    g_clear_pointer(&classes->initializers, g_hash_table_unref);
    g_clear_pointer(&classes->inlined_news, g_hash_table_unref);
    g_hash_table_unref(classes->receivers);
    g_clear_pointer(&classes->constants, gct_crystal_constants_free);
    g_free(classes);
}

/* Appends at least one struct frame. */
static void add_frames(struct gct_crystal_program *program, uint64_t offset, GArray *frames)
{
    g_autoptr(GArray) places = g_array_new(FALSE, TRUE, sizeof(struct gct_source_place));
    gct_binary_source_at(program->binary, offset, places);
    g_array_set_size(places, MAX(places->len, 1));
    for (guint i = 0; i < places->len; i++) {
        struct frame frame = {.place = g_array_index(places, struct gct_source_place, i)};
        frame.function = gct_crystal_function_of(program, &frame.place, offset);
        g_array_append_val(frames, frame);
    }
}

static char *signature(const char *class_name, const gct_crystal_method *method)
{
    return g_strconcat(class_name, "#", method->arguments, NULL);
}

static GHashTable *find_initializers(const gct_binary *binary)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const GArray *functions = gct_binary_functions(binary);
    for (guint i = 0; i < functions->len; i++) {
        const char *symbol = g_array_index(functions, struct gct_symbol, i).name;
        g_autoptr(gct_crystal_method) method =
            strstr(symbol, "#initialize") ? gct_crystal_method_parse(symbol) : NULL;
        if (method && g_str_equal(method->name, "initialize"))
            g_hash_table_add(found, signature(method->receiver, method));
    }
    return found;
}

/* A `new` that someone wrote may allocate anything. A generated one passes its arguments on to
 * `initialize`, and is declared at that method's line. */
static bool is_generated(gct_crystal_classes *classes, const struct gct_crystal_function *function,
                         const gct_crystal_method *method)
{
    struct gct_crystal_program *program = classes->program;
    if (gct_crystal_def_at(program->sources, function->file, function->line, "initialize") ||
        g_strcmp0(gct_crystal_library_file(program, function->file), "primitives.cr") == 0)
        return true;
    if (method) {
        if (!classes->initializers)
            classes->initializers = find_initializers(program->binary);
        g_autofree char *key = signature(method->result, method);
        if (g_str_equal(method->owner, "Reference") ||
            g_hash_table_contains(classes->initializers, key))
            return true;
    }
    if (function->file)
        gct_crystal_has_source(classes->program, function->file);
    return false;
}

static unsigned call_column(const struct frame *frame)
{
    Dwarf_Die entry = frame->place.die;
    Dwarf_Attribute attribute;
    Dwarf_Word column = 0;
    if (frame->place.is_inlined)
        dwarf_formudata(dwarf_attr(&entry, DW_AT_call_column, &attribute), &column);
    return column <= G_MAXINT ? (unsigned)column : 0;
}

static gct_crystal_constants *read_constants(struct gct_crystal_program *program)
{
    gct_crystal_constants *constants = gct_crystal_constants_new(program->sources);
    for (guint i = 0; i < program->top_level_files->len; i++)
        gct_crystal_constants_read(constants, program->top_level_files->pdata[i]);
    g_autoptr(GList) files = gct_crystal_files_with_methods(program->methods);
    for (const GList *file = files; file; file = file->next)
        gct_crystal_constants_read(constants, file->data);
    return constants;
}

/* Returns the class that is `written` in the frame `caller`, or NULL. A macro can declare names
 * that the source does not show, so the class must also agree with the place of the generated
 * `new`. */
static char *resolve(gct_crystal_classes *classes, const char *written,
                     const struct gct_crystal_function *callee, const struct frame *caller)
{
    struct gct_crystal_program *program = classes->program;
    classes->constants = classes->constants ? classes->constants : read_constants(program);
    g_autofree char *scope =
        gct_crystal_type_around(program->sources, caller->place.file, (unsigned)caller->place.line);
    const char *name = gct_crystal_resolve(classes->constants, scope, written);
    g_autofree char *owner =
        gct_crystal_def_at(program->sources, callee->file, callee->line, "initialize")
            ? gct_crystal_type_around(program->sources, callee->file, callee->line)
            : g_strdup("");
    return name && gct_crystal_has_new_of(classes->constants, name, owner) ? g_strdup(name) : NULL;
}

/* Whether the frame's line is in the body of its own class method, so that `self` there is that
 * method's receiver. It may instead be in another method that yields and was expanded here. */
static bool is_in_own_class_method(gct_crystal_sources *sources, const struct frame *frame)
{
    const struct gct_crystal_function *function = &frame->function;
    unsigned def_line = 0;
    g_autofree char *method = gct_crystal_method_around(sources, frame->place.file,
                                                        (unsigned)frame->place.line, &def_line);
    return method && def_line == function->line &&
           g_strcmp0(frame->place.file, function->file) == 0 &&
           gct_crystal_def_at(sources, function->file, function->line, function->name) ==
               GCT_CRYSTAL_CLASS_DEF;
}

/* Returns NULL if the code serves several classes. */
static char *exact_receiver(const char *symbol)
{
    g_autoptr(gct_crystal_method) method = gct_crystal_method_parse(symbol);
    if (method)
        return method->is_virtual ? NULL : g_steal_pointer(&method->receiver);
    g_autofree char *receiver = gct_crystal_lone_receiver(symbol);
    return receiver && !g_str_has_suffix(receiver, "+") ? g_steal_pointer(&receiver) : NULL;
}

/* Returns the class that the function with this symbol creates, or NULL. The receiver of a generic
 * class's `new` may lack the type arguments, which the result has. */
static char *class_of_symbol(const char *symbol, const gct_crystal_method *method)
{
    return method && !method->is_virtual ? g_strdup(method->result) : exact_receiver(symbol);
}

/* Returns the receiver of the inlined class method in `frames[0]`, as the calls around it have it
 * in the source, or NULL. */
static char *find_receiver(gct_crystal_classes *classes, const struct frame *frames, size_t count)
{
    gct_crystal_sources *sources = classes->program->sources;
    for (size_t i = 1; i < count; i++) {
        const struct frame *callee = &frames[i - 1];
        const struct frame *caller = &frames[i];
        if (!callee->place.is_inlined || !callee->function.name || !caller->function.name ||
            !caller->place.file || !gct_crystal_has_source(classes->program, caller->place.file))
            return NULL;
        g_autofree char *written =
            gct_crystal_receiver_at(sources, caller->place.file, (unsigned)caller->place.line,
                                    call_column(callee), callee->function.name);
        if (written && *written)
            return resolve(classes, written, &frames->function, caller);
        if (!written || !is_in_own_class_method(sources, caller))
            return NULL;
        if (caller->function.symbol)
            return exact_receiver(caller->function.symbol);
    }
    return NULL;
}

static void add_inlined_new(Dwarf_Die *entry, uint64_t header_address, void *found)
{
    const char *name = dwarf_tag(entry) == DW_TAG_inlined_subroutine ? dwarf_diename(entry) : NULL;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr limit = 0;
    if (!name || !g_str_has_prefix(name, "new") ||
        dwarf_ranges(entry, 0, &base, &start, &limit) <= 0)
        return;
    void *identity = (void *)gct_crystal_identity_of(entry);
    if (!g_hash_table_contains(found, identity))
        g_hash_table_insert(found, identity, g_array_new(FALSE, FALSE, sizeof(uint64_t)));
    uint64_t offset = start - header_address;
    g_array_append_val((GArray *)g_hash_table_lookup(found, identity), offset);
}

static GHashTable *find_inlined_news(gct_binary *binary)
{
    GHashTable *found = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    gct_visit_entries(binary, GCT_MAX_DWARF_NESTING, add_inlined_new, found);
    return found;
}

/* Each class has its own `new`, so any of the calls can name it for all. */
static const char *class_of_inlined_new(gct_crystal_classes *classes, const void *identity)
{
    char *agreed = NULL;
    if (g_hash_table_lookup_extended(classes->receivers, identity, NULL, (void **)&agreed))
        return agreed;
    if (!classes->inlined_news)
        classes->inlined_news = find_inlined_news(classes->program->binary);
    const GArray *offsets = g_hash_table_lookup(classes->inlined_news, identity);
    for (guint i = 0; offsets && i < offsets->len; i++) {
        g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
        add_frames(classes->program, g_array_index(offsets, uint64_t, i), frames);
        const struct frame *all = (const void *)frames->data;
        size_t first = 0;
        while (first < frames->len && all[first].function.identity != identity)
            first++;
        g_autofree char *name = find_receiver(classes, all + first, frames->len - first);
        if (name && agreed && !g_str_equal(name, agreed)) {
            g_clear_pointer(&agreed, g_free);
            break;
        }
        agreed = agreed ? agreed : g_steal_pointer(&name);
    }
    g_hash_table_insert(classes->receivers, (void *)identity, agreed);
    return agreed;
}

/* Literals and interpolation create these classes without a call in the source. */
static char *find_literal_class(struct gct_crystal_program *program,
                                const struct gct_crystal_function *function)
{
    if (!gct_crystal_library_file(program, function->file))
        return NULL;
    g_autofree char *owner =
        gct_crystal_type_around(program->sources, function->file, function->line);
    return g_strv_contains(GCT_TEXTS("Array", "Hash", "String::Builder"), owner)
               ? g_steal_pointer(&owner)
               : NULL;
}

/* A String is as long as its text, so the standard library allocates it as raw memory. */
static bool allocates_string(const struct gct_crystal_program *program, const struct frame *frame,
                             const gct_crystal_method *method)
{
    if (frame->place.file) {
        const char *file = gct_crystal_library_file(program, frame->place.file);
        return file && g_strv_contains(GCT_TEXTS("string.cr", "string/builder.cr"), file);
    }
    return method &&
           (g_str_equal(method->owner, "String::Builder") ||
            (g_str_equal(method->result, "String") && gct_crystal_is_standard_name(method->owner)));
}

/* `frames[0]` has asked the compiler's own allocator for memory, and not for a String. */
static char *find_instance_class(gct_crystal_classes *classes, const struct frame *frames,
                                 size_t count, const gct_crystal_method *method)
{
    const struct gct_crystal_function *function = &frames->function;
    /* The initial value of an instance variable is evaluated inside `new`, at its own line. */
    if (function->file && ((unsigned)frames->place.line != function->line ||
                           g_strcmp0(frames->place.file, function->file) != 0))
        return NULL;
    if (g_str_equal(function->name, "new_from_json_pull_parser")) {
        /* JSON::Serializable declares a `new` that calls this in every class and subclass. */
        if (function->symbol)
            return class_of_symbol(function->symbol, method);
        const struct gct_crystal_function *caller = count > 1 ? &frames[1].function : NULL;
        return caller && g_strcmp0(caller->name, "new") == 0 && caller->file &&
                       gct_crystal_has_source(classes->program, caller->file)
                   ? gct_crystal_type_around(classes->program->sources, caller->file, caller->line)
                   : NULL;
    }
    if (!g_str_equal(function->name, "new") || !is_generated(classes, function, method))
        return NULL;
    if (function->symbol)
        return class_of_symbol(function->symbol, method);
    const char *name = class_of_inlined_new(classes, function->identity);
    return name ? g_strdup(name) : find_literal_class(classes->program, function);
}

/* Appends the frames of the calls, and returns the index of the innermost that is not the
 * allocator's. */
static size_t add_calls(struct gct_crystal_program *program, const uint64_t *calls, size_t count,
                        GArray *frames)
{
    for (size_t i = 0; i < count; i++)
        add_frames(program, calls[i], frames);
    size_t first = 0;
    while (first < frames->len &&
           gct_crystal_is_allocator(program, &g_array_index(frames, struct frame, first).function))
        first++;
    return first;
}

static bool is_declared_in(const struct gct_crystal_program *program, const struct frame *frame,
                           const char *file)
{
    return g_strcmp0(gct_crystal_library_file(program, frame->function.file), file) == 0;
}

const char *gct_crystal_buffer_kind(struct gct_crystal_program *program, const uint64_t *calls,
                                    size_t count)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct frame));
    size_t first = add_calls(program, calls, count, all);
    const struct frame *frames = (const void *)all->data;
    size_t user = first; /* past any frames of Pointer.malloc and Pointer#realloc */
    while (user < all->len && frames[user].function.name &&
           g_strv_contains(GCT_TEXTS("malloc", "realloc"), frames[user].function.name) &&
           (is_declared_in(program, &frames[user], "pointer.cr") ||
            is_declared_in(program, &frames[user], "primitives.cr")))
        user++;
    /* Other methods of these classes allocate for their own work, or run the caller's block. */
    static const struct {
        const char *file;
        const char *method;
        const char *kind;
    } owners[] = {
        {"array.cr", "initialize", "Array buffer"},
        {"array.cr", "*_capacity*", "Array buffer"},
        {"deque.cr", "initialize", "Deque buffer"},
        {"deque.cr", "*_capacity*", "Deque buffer"},
        {"hash.cr", "*alloc_entries", "Hash entries"},
        {"hash.cr", "*alloc_indices", "Hash indices"},
    };
    for (size_t i = 0; user < all->len && i < G_N_ELEMENTS(owners); i++)
        if (is_declared_in(program, &frames[user], owners[i].file) && frames[user].function.name &&
            g_pattern_match_simple(owners[i].method, frames[user].function.name))
            return owners[i].kind;
    return user > first ? "buffer" : NULL;
}

char *gct_crystal_class_of(gct_crystal_classes *classes, const uint64_t *calls, size_t count,
                           enum gct_role *role)
{
    *role = GCT_ROLE_LIBRARY;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct frame));
    size_t first = add_calls(classes->program, calls, count, all);
    const struct frame *frames = (const void *)all->data;
    /* Without a frame of the allocator, the code is optimised and has no debug information, and the
     * call may belong to anything that was inlined. */
    if (first == 0 || first == all->len || !frames[first].function.name)
        return NULL;
    const char *allocator = frames[first - 1].function.name;
    const char *symbol = frames[first].function.symbol;
    g_autoptr(gct_crystal_method) method = symbol ? gct_crystal_method_parse(symbol) : NULL;
    if (g_str_equal(allocator, "malloc_atomic") || g_str_equal(allocator, "realloc"))
        return allocates_string(classes->program, &frames[first], method) ? g_strdup("String")
                                                                          : NULL;
    g_autofree char *name =
        g_str_has_prefix(allocator, "__crystal_malloc")
            ? find_instance_class(classes, frames + first, all->len - first, method)
            : NULL;
    if (!name || !*name)
        return NULL;
    /* A program may declare a class inside one of the standard library's namespaces. */
    const char *file = frames[first].function.file;
    if (!gct_crystal_is_standard_name(name) ||
        (file && gct_crystal_role_of_file(classes->program, file) == GCT_ROLE_PROGRAM))
        *role = GCT_ROLE_PROGRAM;
    return g_steal_pointer(&name);
}
