/* Finds the source of an address in DWARF, through inlined calls; see source_place.h. */
#include "symbols/source_place.h"

#include <dwarf.h>

#define MAX_NESTING 256U

/* Finds the compilation unit of an address. Clang writes no address index, so we may have to try
 * every unit. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

/* Adds the functions that contain `address`, outermost first. A lambda is nested in an entry that
 * does not contain its address, so libdw's own search misses it. We find it only if `thorough` is
 * set, which searches every entry. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool descend(Dwarf_Die *parent, Dwarf_Addr address, bool thorough, unsigned depth,
                    GArray *functions)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) > 0) {
            if (is_function)
                g_array_append_val(functions, child);
            descend(&child, address, false, depth + 1, functions);
            return true;
        }
        if ((thorough || tag == DW_TAG_namespace) &&
            descend(&child, address, thorough, depth + 1, functions))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *mangled =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return mangled ? mangled : dwarf_diename(function);
}

static bool is_system_header(const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, "/");
    return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib/") ||
           g_str_has_prefix(path, "/usr/local/include/");
}

GArray *gct_find_source_places(Dwfl_Module *module, Dwarf_Addr address)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct gct_source_place));
    struct gct_source_place place = {0};
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    Dwarf_Files *files = NULL;
    if (!line || dwarf_lineno(line, &place.line) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return places;
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    if (!descend(unit, address - bias, false, 0, functions))
        descend(unit, address - bias, true, 0, functions);
    place.file = dwarf_linesrc(line, NULL, NULL);
    for (guint i = functions->len; i-- > 0;) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        place.function = name_of(function);
        place.is_inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
        if (!place.function || !place.file || place.line <= 0)
            break;
        if (!place.is_inlined || !is_system_header(place.file))
            g_array_append_val(places, place);
        if (!place.is_inlined)
            break;
        place.file = dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL);
        place.line = (int)number_of(function, DW_AT_call_line);
    }
    return places;
}
