/* Reads the layouts of classes from DWARF; see fields.h. */
#include "symbols/crystal/fields.h"

#include "symbols/crystal/entries.h"
#include "symbols/crystal/symbol.h"

#include <dwarf.h>
#include <string.h>

#define WORD_BYTES 8
/* These bound the work for a large static array, or for a damaged file. */
#define MAX_NESTING 8
#define MAX_WORDS 512

struct gct_crystal_fields {
    GHashTable *classes; /* from a name to its Dwarf_Die, which has no `addr` if it is ambiguous */
};

static void add_class(Dwarf_Die *entry, uint64_t header_address, void *classes)
{
    (void)header_address;
    const char *name = dwarf_tag(entry) == DW_TAG_structure_type ? dwarf_diename(entry) : NULL;
    if (!name || dwarf_bytesize(entry) <= 0)
        return;
    /* Each unit describes the classes again. Private classes of two files can share a name. */
    g_autofree char *key = gct_crystal_type_name(name, strlen(name));
    Dwarf_Die *known = g_hash_table_lookup(classes, key);
    if (!known)
        g_hash_table_insert(classes, g_steal_pointer(&key), g_memdup2(entry, sizeof *entry));
    else if (known->addr && dwarf_bytesize(known) != dwarf_bytesize(entry))
        known->addr = NULL;
}

gct_crystal_fields *gct_crystal_fields_load(gct_binary *binary)
{
    gct_crystal_fields *fields = g_new(gct_crystal_fields, 1);
    fields->classes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    gct_visit_entries(binary, 1, add_class, fields->classes);
    return fields;
}

void gct_crystal_fields_free(gct_crystal_fields *fields)
{
    g_hash_table_unref(fields->classes);
    g_free(fields);
}

struct walk {
    gct_crystal_field_visitor *visit;
    void *data;
    GString *name;
    unsigned steps;
};

/* A union of values is described as a struct of a type id and the value. Its name lists the
 * alternatives in parentheses. */
static bool has_own_fields(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return dwarf_tag(type) == DW_TAG_structure_type && name && *name != '(' &&
           !g_str_has_prefix(name, "Slice(");
}

static void visit_words(struct walk *walk, Dwarf_Die *type, uint64_t offset)
{
    Dwarf_Word size = WORD_BYTES;
    int tag = dwarf_tag(type);
    if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type ||
        (tag != DW_TAG_pointer_type && dwarf_aggregate_size(type, &size) != 0))
        return;
    for (uint64_t at = 0; at + WORD_BYTES <= size && walk->steps++ < MAX_WORDS; at += WORD_BYTES)
        walk->visit(offset + at, walk->name->str, walk->data);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void visit_members(struct walk *walk, Dwarf_Die *parent, uint64_t start, unsigned depth)
{
    size_t length = walk->name->len;
    Dwarf_Die member;
    for (int end = dwarf_child(parent, &member); !end && walk->steps++ < MAX_WORDS;
         end = dwarf_siblingof(&member, &member)) {
        const char *name = dwarf_diename(&member);
        Dwarf_Attribute attribute;
        Dwarf_Word offset = 0;
        Dwarf_Die type;
        if (!name ||
            dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &offset) ||
            !dwarf_formref_die(dwarf_attr(&member, DW_AT_type, &attribute), &type))
            continue;
        /* The elements of a tuple are called [0], [1] and so on. */
        g_string_append(walk->name, *name == '[' ? "" : length > 0 ? ".@" : "@");
        g_string_append(walk->name, name);
        if (has_own_fields(&type) && depth < MAX_NESTING)
            visit_members(walk, &type, start + offset, depth + 1);
        else
            visit_words(walk, &type, start + offset);
        g_string_truncate(walk->name, length);
    }
}

void gct_crystal_visit_fields(const gct_crystal_fields *fields, const char *class_name,
                              gct_crystal_field_visitor *visit, void *data)
{
    Dwarf_Die *entry = g_hash_table_lookup(fields->classes, class_name);
    g_autoptr(GString) name = g_string_new(NULL);
    if (entry && entry->addr)
        visit_members(&(struct walk){visit, data, name, 0}, entry, 0, 0);
}
