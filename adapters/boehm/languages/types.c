/* Numbers and names a language's types; see types.h, and language.h for what modules call. */
#include "types.h"

#include "../site_types.h"
#include "current.h"
#include "number_table.h"
#include "places.h"

/* Site types and libgc's own come before this. */
#define FIRST_TYPE (2U << GCT_BOEHM_TYPE_BITS)

/* The stack table, which needs a lock, never gets to these numbers. */
#define FIRST_STACK (1ULL << 48)

static struct gct_number_table types;
static bool is_naming;
static int programs_errno;

static uint32_t type_of_key(uint64_t key, bool *is_new)
{
    uint32_t number = gct_number_of(&types, key, is_new);
    return number != 0 ? FIRST_TYPE + number : 0;
}

uint32_t gct_language_type(const char *name, uint64_t variant, enum gct_role role, bool *is_new)
{
    bool is_added = false;
    uint32_t type = type_of_key(gct_key_of_text(name ? name : "", variant), &is_added);
    if (is_added && name) {
        gct_emit_type_name((const void *)(uintptr_t)type, name);
        gct_emit_type_role((const void *)(uintptr_t)type, role);
    }
    if (is_new)
        *is_new = is_added;
    return type;
}

uint32_t gct_language_type_at(uint64_t place, const char *kind)
{
    place |= GCT_LANGUAGE_PLACE_FLAG;
    bool is_new = false;
    uint32_t type = type_of_key(gct_key_of_text(kind, place), &is_new);
    if (is_new) {
        uint64_t stack = FIRST_STACK + type;
        gct_emit(
            GCT_EV_stack_frame,
            (const gct_value[]){gct_u64(stack), gct_u64(0), gct_u64(gct_language_frame_of(place))},
            3);
        gct_emit_site_type((const void *)(uintptr_t)type, stack, kind, false);
    }
    return type;
}

void gct_language_name_field(uint32_t type, size_t offset, const char *name)
{
    gct_emit_field_name((const void *)(uintptr_t)type, offset, name);
}

bool gct_language_names_objects(void)
{
    return gct_current_language->name_object != NULL;
}

void gct_language_begin_naming(void)
{
    if (is_naming)
        return;
    is_naming = true;
    programs_errno = errno;
    if (gct_current_language->begin_naming)
        gct_current_language->begin_naming();
}

void gct_language_end_naming(void)
{
    if (!is_naming)
        return;
    if (gct_current_language->end_naming)
        gct_current_language->end_naming();
    errno = programs_errno;
    is_naming = false;
}

struct gct_language_object gct_language_describe_object(const void *slot, size_t offset,
                                                        size_t size, uint32_t site_type)
{
    return (struct gct_language_object){.address = (const char *)slot + offset,
                                        .size = size,
                                        .kind = LIBGC(get_kind_and_size)(slot, NULL),
                                        .site_type = site_type,
                                        .is_batched = gct_boehm_is_batched(site_type)};
}

uint32_t gct_language_name_object(const struct gct_language_object *object)
{
    return gct_language_names_objects() ? gct_current_language->name_object(object) : 0;
}

enum gct_language_reference gct_language_judge_reference(const struct gct_language_object *object,
                                                         uint32_t type, size_t offset)
{
    const struct gct_language *language = gct_current_language;
    return language->judge_reference ? language->judge_reference(object, type, offset)
                                     : GCT_LANGUAGE_AS_SCANNED;
}
