/* Reads the name and the fields of a type from its vtable.
 *
 * The first word of a struct is the address of its vtable plus 1. The vtable is a struct too, whose
 * first words are the same for all types; see libguile/struct.h. A record type and a GOOPS class
 * each add their own, as boot-9.scm and goops.scm lay them out. */
#include "structs.h"

#include "../../address_map.h"
#include "../../libgc.h"
#include "../language.h"
#include "../number_table.h"
#include "../reading.h"
#include "modules.h"

#include <string.h>

enum { FLAGS = 2, NAME = 5, FIELD_COUNT = 6, VTABLE_WORDS = 9 };
enum { RECORD_FIELDS = 10, CLASS_SLOTS = 14 };
enum { SLOT_NAME = 1, SLOT_INDEX = 14, SLOT_SIZE = 15 };
enum { IS_VALIDATED = 1 << 0, MAKES_VTABLES = 1 << 1, IS_CLASS = 1 << 9, MAKES_SLOTS = 1 << 10 };

#define FIXNUM(number) ((uintptr_t)(number) << 2 | 2)
#define MAX_NAMED_FIELDS 1024U

/* The type numbers, by the hash of a type's name and fields. A type that is defined again keeps its
 * number. */
static struct gct_boehm_address_map types_by_hash;
/* The vtables in the variables of Guile's own modules, which do not die. */
static struct gct_boehm_address_map standard_vtables;
/* These last for one collection. */
static struct gct_boehm_address_map types_by_vtable;
static bool has_searched_modules;

/* Returns the vtable that this first word of a struct leads to, or NULL. */
static const uintptr_t *vtable_of(uintptr_t header)
{
    const uintptr_t *vtable =
        header % 8 == 1 ? gct_language_slot(header - 1, VTABLE_WORDS * GCT_WORD_BYTES) : NULL;
    if (!vtable || vtable[0] % 8 != 1 || !(vtable[FLAGS] & IS_VALIDATED))
        return NULL;
    const uintptr_t *meta = gct_language_slot(vtable[0] - 1, VTABLE_WORDS * GCT_WORD_BYTES);
    return meta && meta[FLAGS] & MAKES_VTABLES ? vtable : NULL;
}

static bool is_named(const uintptr_t *vtable, const char *wanted)
{
    char name[16];
    return gct_guile_symbol_text(vtable[NAME], name, sizeof name) && strcmp(name, wanted) == 0;
}

static bool has_word(const uintptr_t *object, size_t index)
{
    return gct_language_slot((uintptr_t)object, (index + 1) * GCT_WORD_BYTES) != NULL;
}

typedef void field_visitor(size_t index, const char *name, void *data);

static void visit_field(const uintptr_t *vtable, size_t index, uintptr_t symbol,
                        field_visitor *visit, void *data)
{
    char name[GCT_LANGUAGE_NAME_BYTES];
    if (index < vtable[FIELD_COUNT] && gct_guile_symbol_text(symbol, name, sizeof name))
        visit(index, name, data);
}

static void visit_fields(const uintptr_t *vtable, field_visitor *visit, void *data)
{
    bool is_class = vtable[FLAGS] & IS_CLASS;
    size_t list = is_class ? CLASS_SLOTS : RECORD_FIELDS;
    const uintptr_t *meta = vtable_of(vtable[0]);
    if (!has_word(vtable, list) || !(is_class || (meta && is_named(meta, "record-type"))))
        return;
    const uintptr_t *pair = gct_guile_as(GCT_GUILE_PAIR, vtable[list]);
    for (size_t i = 0; pair && i < MAX_NAMED_FIELDS;
         i++, pair = gct_guile_as(GCT_GUILE_PAIR, pair[1])) {
        if (!is_class) {
            visit_field(vtable, i, pair[0], visit, data);
            continue;
        }
        /* A virtual slot, or one that the class holds, takes no word of the instance. */
        const uintptr_t *slot = gct_language_slot(pair[0], (SLOT_SIZE + 1) * GCT_WORD_BYTES);
        const uintptr_t *slot_class = slot ? vtable_of(slot[0]) : NULL;
        if (slot_class && slot_class[FLAGS] & MAKES_SLOTS && slot[SLOT_SIZE] == FIXNUM(1) &&
            slot[SLOT_INDEX] % 4 == FIXNUM(0))
            visit_field(vtable, slot[SLOT_INDEX] >> 2, slot[SLOT_NAME], visit, data);
    }
}

static void hash_field(size_t index, const char *name, void *data)
{
    uint64_t *hash = data;
    *hash = gct_key_of_text(name, *hash + index);
}

static void name_field(size_t index, const char *name, void *type)
{
    gct_language_name_field(*(const uint32_t *)type, (index + 1) * GCT_WORD_BYTES, name);
}

static bool is_standard(uintptr_t vtable)
{
    return gct_boehm_map_get(&standard_vtables, vtable);
}

static void note_standard_vtable(const struct gct_guile_binding *binding, void *data)
{
    (void)data;
    uintptr_t value = binding->variable[1];
    if (vtable_of(value + 1) && !is_standard(value))
        gct_boehm_map_add(&standard_vtables, value, true);
}

/* A type does not say who defined it, so we look for it among the variables of Guile's own modules.
 * Two of its types are in none: the printer's state, and the slots of a redefinable class. */
static enum gct_role role_of(const uintptr_t *vtable)
{
    if (!has_searched_modules && !is_standard((uintptr_t)vtable)) {
        gct_guile_visit_bindings(GCT_GUILE_STANDARD_MODULES, note_standard_vtable, NULL);
        has_searched_modules = true;
    }
    bool is_guiles = standard_vtables.count == 0 || is_standard((uintptr_t)vtable) ||
                     is_named(vtable, "print-state") || is_named(vtable, "indirect-slots");
    return is_guiles ? GCT_ROLE_LIBRARY : GCT_ROLE_PROGRAM;
}

static uint32_t type_of_vtable(const uintptr_t *vtable)
{
    char name[GCT_LANGUAGE_NAME_BYTES];
    if (!gct_guile_symbol_text(vtable[NAME], name, sizeof name) || !*name)
        return gct_language_type("struct", 0, GCT_ROLE_LIBRARY, NULL);
    uint64_t hash = 0;
    hash_field(vtable[FIELD_COUNT], name, &hash);
    visit_fields(vtable, hash_field, &hash);
    uint32_t type = (uint32_t)gct_boehm_map_get(&types_by_hash, (uintptr_t)hash);
    if (type != 0)
        return type;
    bool is_new = false;
    type = gct_language_type(name, hash, role_of(vtable), &is_new);
    if (is_new)
        visit_fields(vtable, name_field, &type);
    if (type != 0)
        gct_boehm_map_add(&types_by_hash, (uintptr_t)hash, type);
    return type;
}

uint32_t gct_guile_struct_type(struct gct_guile_cell cell)
{
    uintptr_t header = cell.words[0];
    uint32_t type = (uint32_t)gct_boehm_map_get(&types_by_vtable, header);
    if (type == 0) {
        const uintptr_t *vtable = vtable_of(header);
        type = vtable ? type_of_vtable(vtable) : 0;
        if (type == 0)
            return 0;
        gct_boehm_map_add(&types_by_vtable, header, type);
    }
    return ((const uintptr_t *)(header - 1))[FIELD_COUNT] < cell.size / GCT_WORD_BYTES ? type : 0;
}

void gct_guile_forget_vtables(void)
{
    gct_boehm_map_clear(&types_by_vtable);
    has_searched_modules = false;
}
