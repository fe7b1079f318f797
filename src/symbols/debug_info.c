/* Finds the source of an address in DWARF, through inlined calls; see debug_info.h. */
#include "symbols/debug_info.h"

#include "symbols/debug_file.h"
#include "symbols/dwarf_package.h"
#include "symbols/function_entry.h"
#include "symbols/nested_ranges.h"
#include "symbols/system_headers.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* The code of a function, or of one inlined copy of it. */
struct scope {
    Dwarf_Die entry;
    uint32_t outer; /* the scope into which this one was inlined, or GCT_NO_ITEM */
};

struct unit {
    Dwarf_Die entry;   /* has the ranges and the table of lines */
    Dwarf_Die content; /* has the functions; differs from `entry` in split DWARF */
    Dwarf_Addr base;   /* of the ranges in `content`, if that is in a package */
    GArray *scopes;    /* NULL until the unit is indexed */
    GArray *ranges;    /* of the scopes */
    Dwarf_Off indexed; /* the last entry that the index has taken in */
};

struct gct_debug_info {
    gct_dwarf_package *package; /* may be NULL */
    char *folder;               /* of the file that has the DWARF */
    const char *missing_split_file;
    GArray *units;
    GArray *ranges;    /* of the units */
    GHashTable *paths; /* from the name in a unit's table of files to the full path */
    GHashTable *names; /* from the entry of a C++ function to its qualified name */
};

static void clear_unit(void *data)
{
    struct unit *unit = data;
    g_clear_pointer(&unit->scopes, g_array_unref);
    g_clear_pointer(&unit->ranges, g_array_unref);
}

gct_debug_info *gct_debug_info_new(Dwarf *dwarf, const char *binary_path, const char *folder)
{
    gct_debug_info *info = g_new(gct_debug_info, 1);
    *info = (gct_debug_info){.package = gct_dwarf_package_open(binary_path),
                             .folder = g_strdup(folder),
                             .units = g_array_new(FALSE, FALSE, sizeof(struct unit)),
                             .ranges = gct_ranges_new(),
                             .paths = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .names = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_array_set_clear_func(info->units, clear_unit);
    /* Clang writes no index of addresses, so we make our own. */
    struct unit unit = {0};
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit.entry, NULL) == 0;)
        if (unit.entry.addr && gct_ranges_add(info->ranges, &unit.entry, 0, info->units->len))
            g_array_append_val(info->units, unit);
    gct_ranges_finish(info->ranges);
    return info;
}

void gct_debug_info_free(gct_debug_info *info)
{
    g_array_unref(info->units);
    g_array_unref(info->ranges);
    g_hash_table_unref(info->paths);
    g_hash_table_unref(info->names);
    g_clear_pointer(&info->package, gct_dwarf_package_close);
    g_free(info->folder);
    g_free(info);
}

/* Searches every entry, because the code of a lambda is nested in a class, and that in a function
 * that does not contain its address. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_scopes(struct unit *unit, Dwarf_Die *parent, uint32_t outer, unsigned depth)
{
    Dwarf_Die child;
    if (depth == GCT_MAX_DWARF_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        /* A damaged link to a sibling may lead to a child, which must not be searched again. */
        if (dwarf_dieoffset(&child) <= unit->indexed)
            return;
        unit->indexed = dwarf_dieoffset(&child);
        int tag = dwarf_tag(&child);
        struct scope scope = {child, tag == DW_TAG_subprogram ? GCT_NO_ITEM : outer};
        uint32_t number = unit->scopes->len;
        bool has_code = (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
                        gct_ranges_add(unit->ranges, &child, unit->base, number);
        if (has_code)
            g_array_append_val(unit->scopes, scope);
        add_scopes(unit, &child, has_code ? number : scope.outer, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static char *full_path(const char *file, const char *folder)
{
    char *path = *file != '/' && folder && *folder == '/' ? g_build_filename(folder, file, NULL)
                                                          : g_strdup(file);
    if (*path != '/')
        return path;
    /* A ".." after a symbolic link cannot be removed without looking at the link. */
    char *plain = strstr(path, "/../") ? realpath(path, NULL) : NULL;
    plain = plain ? plain : g_canonicalize_filename(path, "/");
    g_free(path);
    return plain;
}

static const char *path_of(gct_debug_info *info, Dwarf_Die *unit, const char *file)
{
    char *path = file ? g_hash_table_lookup(info->paths, file) : NULL;
    if (file && !path) {
        Dwarf_Attribute attribute;
        path = full_path(file, dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)));
        g_hash_table_insert(info->paths, (void *)file, path);
    }
    return path;
}

/* With split DWARF, the binary has only a skeleton of each unit. The rest is in a package, or in a
 * .dwo file. */
static void find_content(gct_debug_info *info, struct unit *unit)
{
    uint8_t type = 0;
    dwarf_cu_info(unit->entry.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    Dwarf_Die split = {0};
    if (type == DW_UT_skeleton && info->package &&
        gct_dwarf_package_find(info->package, &unit->entry, &split))
        dwarf_lowpc(&unit->entry, &unit->base);
    else if (type == DW_UT_skeleton)
        split = gct_find_split_unit(&unit->entry, info->folder);
    unit->content = split.addr ? split : unit->entry;
    const char *name = split.addr ? NULL : gct_split_file_name(&unit->entry);
    if (name)
        info->missing_split_file = path_of(info, &unit->entry, name);
}

static void index_unit(gct_debug_info *info, struct unit *unit)
{
    unit->scopes = g_array_new(FALSE, FALSE, sizeof(struct scope));
    unit->ranges = gct_ranges_new();
    find_content(info, unit);
    add_scopes(unit, &unit->content, GCT_NO_ITEM, 0);
    gct_ranges_finish(unit->ranges);
}

static int line_in(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &line);
    return line <= INT_MAX ? (int)line : 0;
}

/* libdw's own function for this fails on split DWARF, and on the file 0 of DWARF 5. */
static const char *file_in(gct_debug_info *info, const struct unit *unit, Dwarf_Die *entry,
                           unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number) != 0)
        return NULL;
    Dwarf_Die owner = unit->entry;
    Dwarf_Files *files = NULL;
    if ((attribute.cu != unit->content.cu &&
         !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL)) ||
        dwarf_getsrcfiles(&owner, &files, NULL) != 0)
        return NULL;
    return path_of(info, &owner, dwarf_filesrc(files, number, NULL, NULL));
}

static bool is_cxx(struct unit *unit)
{
    int language = dwarf_srclang(&unit->content);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static const char *symbol_of(gct_debug_info *info, struct unit *unit, Dwarf_Die *function)
{
    const char *mangled = gct_linkage_name(function);
    if (mangled || !is_cxx(unit))
        return mangled ? mangled : dwarf_diename(function);
    char *name = g_hash_table_lookup(info->names, function->addr);
    if (!name && (name = gct_qualified_name(function)))
        g_hash_table_insert(info->names, function->addr, name);
    return name;
}

/* Completes a place that has the file and line that the function has reached. */
static void describe_function(gct_debug_info *info, struct unit *unit, Dwarf_Die *function,
                              struct gct_source_place *place)
{
    place->die = *function;
    place->symbol = symbol_of(info, unit, function);
    place->is_inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
    place->returns_untyped_memory = gct_returns_untyped_memory(function);
    const char *home = file_in(info, unit, function, DW_AT_decl_file);
    /* In optimised code, an instruction may have the line of a function that was inlined nearby. */
    if (home && (place->line == 0 || !place->file ||
                 gct_is_system_header(home) != gct_is_system_header(place->file))) {
        place->file = home;
        place->line = 0;
    }
    if (home && strcmp(home, place->file) == 0)
        place->start_line = line_in(function, DW_AT_decl_line);
}

void gct_debug_info_find(gct_debug_info *info, Dwarf_Addr address, GArray *places)
{
    uint32_t number = gct_ranges_find(info->ranges, address);
    if (number == GCT_NO_ITEM)
        return;
    struct unit *unit = &g_array_index(info->units, struct unit, number);
    if (!unit->scopes)
        index_unit(info, unit);
    struct gct_source_place place = {0};
    Dwarf_Line *line = dwarf_getsrc_die(&unit->entry, address);
    if (line && dwarf_lineno(line, &place.line) == 0 && place.line > 0)
        place.file = path_of(info, &unit->entry, dwarf_linesrc(line, NULL, NULL));
    place.line = place.file ? place.line : 0;
    number = gct_ranges_find(unit->ranges, address);
    /* Without the functions, a line in a system header may be from one that was inlined. */
    if (number == GCT_NO_ITEM && place.file && !gct_is_system_header(place.file))
        g_array_append_val(places, place);
    while (number != GCT_NO_ITEM) {
        struct scope *scope = &g_array_index(unit->scopes, struct scope, number);
        describe_function(info, unit, &scope->entry, &place);
        g_array_append_val(places, place);
        const char *file = file_in(info, unit, &scope->entry, DW_AT_call_file);
        place = (struct gct_source_place){
            .file = file, .line = file ? line_in(&scope->entry, DW_AT_call_line) : 0};
        number = scope->outer;
    }
}

const char *gct_debug_info_missing_file(const gct_debug_info *info)
{
    return info->missing_split_file;
}
