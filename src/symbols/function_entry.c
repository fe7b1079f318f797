/* Follows a function's entry to its declaration and its type; see function_entry.h. */
#include "symbols/function_entry.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

#define MAX_REFERENCES 16U

const char *gct_linkage_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) ||
        dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute))
        return dwarf_formstring(&attribute);
    return NULL;
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    for (unsigned i = 0; i < MAX_REFERENCES; i++, entry = target)
        if (!(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute) ||
              dwarf_attr(&entry, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &target))
            break;
    return entry;
}

/* Replaces `scope` with its child that is or contains `entry`. An entry does not point to its
 * parent, but the children of a scope are stored in order, each followed by its own. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Die *entry)
{
    Dwarf_Die next;
    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= dwarf_dieoffset(entry))
        *scope = next;
    return true;
}

static bool is_call_operator(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    return name && g_str_has_prefix(name, "operator()");
}

/* Adds the names of the scopes around the declaration, each followed by "::". */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_scopes(GString *name, Dwarf_Die *function, unsigned references)
{
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die scope;
    if (references == MAX_REFERENCES || !dwarf_diecu(&declaration, &scope, NULL, NULL))
        return;
    bool is_in_function = false;
    for (unsigned depth = 0; depth < GCT_MAX_DWARF_NESTING && step_towards(&scope, &declaration) &&
                             scope.addr != declaration.addr;
         depth++) {
        int tag = dwarf_tag(&scope);
        const char *part = dwarf_diename(&scope);
        bool is_class = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        /* A method is defined outside its class. That concerns only the outermost function, and
         * following each one could take exponential time. */
        if (tag == DW_TAG_subprogram && name->len == 0 && !is_in_function)
            add_scopes(name, &scope, references + 1);
        is_in_function |= tag == DW_TAG_subprogram;
        if (is_class && (!part || g_str_has_prefix(part, "<lambda")))
            part = is_call_operator(function) ? "{lambda}" : NULL;
        if (part)
            g_string_append_printf(name, "%s::", part);
    }
}

char *gct_qualified_name(Dwarf_Die *function)
{
    const char *own = dwarf_diename(function);
    if (!own)
        return NULL;
    GString *name = g_string_new(NULL);
    add_scopes(name, function, 0);
    return g_string_free(g_string_append(name, own), FALSE);
}

/* Replaces an entry with its type, without typedefs and qualifiers. Returns false for `void`. */
static bool step_to_type(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), entry) &&
           dwarf_peel_type(entry, entry) == 0;
}

bool gct_returns_untyped_memory(Dwarf_Die *function)
{
    Dwarf_Die type = *function;
    if (!step_to_type(&type) || dwarf_tag(&type) != DW_TAG_pointer_type)
        return false;
    return !step_to_type(&type) ||
           (dwarf_tag(&type) == DW_TAG_base_type && dwarf_bytesize(&type) == 1);
}
