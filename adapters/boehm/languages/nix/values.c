/* Names a value from its tag; see values.h. A value is a small cell that comes from a free list and
 * changes as it is evaluated, so its allocation says little about it. Attribute sets, lists,
 * strings and environments are separate objects, which keep the types of their allocations.
 *
 * Only values and the environments of one variable come from free lists. Such an environment begins
 * with the address of another, which is a multiple of 16, so only the tag 16 is in doubt. That tag
 * belongs to the values of plugins, and has no name here. */
#include "values.h"

#include "../reading.h"
#include "layout.h"
#include "places.h"

#define MAX_NESTED_CALLS 8

static const char *const tag_names[GCT_NIX_TAG_LIMIT] = {
    [GCT_NIX_TAG_INT] = "integer value",
    [GCT_NIX_TAG_BOOL] = "Boolean value",
    [GCT_NIX_TAG_STRING] = "string value",
    [GCT_NIX_TAG_PATH] = "path value",
    [GCT_NIX_TAG_NULL] = "null value",
    [GCT_NIX_TAG_ATTRS] = "attribute set value",
    [GCT_NIX_TAG_LIST_OF_1] = "list value",
    [GCT_NIX_TAG_LIST_OF_2] = "list value",
    [GCT_NIX_TAG_LIST] = "list value",
    [GCT_NIX_TAG_THUNK] = "thunk",
    [GCT_NIX_TAG_APP] = "delayed call",
    [GCT_NIX_TAG_LAMBDA] = "function",
    [GCT_NIX_TAG_BLACKHOLE] = "thunk being evaluated",
    [GCT_NIX_TAG_BUILTIN] = "built-in function",
    [GCT_NIX_TAG_BUILTIN_APP] = "built-in function",
    [GCT_NIX_TAG_FLOAT] = "float value",
};

/* Returns the value at `address`, or NULL if libgc has no slot for one there. */
static const struct gct_nix_value *value_at(uintptr_t address)
{
    return gct_language_slot(address, sizeof(struct gct_nix_value));
}

/* Returns where the thunk or the function was written, or NULL. For a delayed call, as `map` makes,
 * that is the place of the function, which may still be a thunk itself. */
static const struct gct_nix_place *place_of(const struct gct_nix_value *value)
{
    for (int i = 0; i < MAX_NESTED_CALLS && value && value->tag == GCT_NIX_TAG_APP; i++)
        value = value_at(value->first);
    bool has_expression =
        value && (value->tag == GCT_NIX_TAG_THUNK || value->tag == GCT_NIX_TAG_LAMBDA);
    return has_expression ? gct_nix_place_of(value->second) : NULL;
}

uint32_t gct_nix_name_object(const struct gct_language_object *object)
{
    /* libgc's lock guards these. */
    static uint32_t value_types[GCT_NIX_TAG_LIMIT];
    static uint32_t environment_type;
    static uint32_t unused_type;

    const struct gct_nix_value *value = object->address;
    if (!object->is_batched || object->size != sizeof *value)
        return 0;
    const char *name = value->tag < GCT_NIX_TAG_LIMIT ? tag_names[value->tag] : NULL;
    const struct gct_nix_place *place = name ? place_of(value) : NULL;
    if (place)
        return gct_language_type_at((uintptr_t)place, name);
    if (name)
        return gct_language_library_type(&value_types[value->tag], name);
    if (value->first == 0 && value->second == 0)
        return gct_language_library_type(&unused_type, "unused value or environment");
    uintptr_t outer_environment = *(const uintptr_t *)object->address;
    return gct_language_slot(outer_environment, 1)
               ? gct_language_library_type(&environment_type, "environment")
               : 0;
}
