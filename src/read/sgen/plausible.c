/* Compares each field of an entry with the range that is usual for its type. */
#include "read/sgen/plausible.h"

#include <glib.h>

#define ADDRESS_BITS 52
#define WIDE_NUMBER_BITS 52 /* 14 years of ticks */
#define SIZE_BITS 28
#define COUNT_BITS 24

static bool is_within(uint64_t value, unsigned bits)
{
    return value + (1ULL << bits) < 1ULL << (bits + 1);
}

static enum gct_sgen_verdict assess_field(const struct gct_field *field, unsigned bytes,
                                          uint64_t value)
{
    bool plausible = false;
    if (field->type == GCT_FIELD_VTABLE)
        plausible = value % 4 == 0 && is_within(value, ADDRESS_BITS);
    else if (field->type == GCT_FIELD_ADDR && bytes == 8)
        plausible = is_within(value, ADDRESS_BITS);
    else if (field->type == GCT_FIELD_ADDR) /* an unaligned address is possible too */
        return value != 0 && value % 4 == 0 ? GCT_SGEN_PLAUSIBLE : GCT_SGEN_NO_EVIDENCE;
    else if (field->type == GCT_FIELD_FLAG)
        plausible = value <= 1;
    else if (field->type == GCT_FIELD_U64)
        plausible = value < 1U << SIZE_BITS;
    else if (strcmp(field->name, "generation") == 0)
        plausible = is_within(value, 2);
    else
        plausible = is_within(value, bytes == 8 ? WIDE_NUMBER_BITS : COUNT_BITS);
    if (!plausible)
        return GCT_SGEN_IMPLAUSIBLE;
    /* A zero reads the same in every variant, so it is no evidence. */
    return value != 0 ? GCT_SGEN_PLAUSIBLE : GCT_SGEN_NO_EVIDENCE;
}

enum gct_sgen_verdict gct_sgen_assess(const struct gct_sgen_form *form,
                                      const struct gct_event_type *type, const uint8_t *entry,
                                      enum gct_sgen_order order)
{
    enum gct_sgen_verdict worst = GCT_SGEN_NO_EVIDENCE;
    for (unsigned i = 0; i < form->slot_count; i++) {
        struct gct_sgen_slot slot = form->slots[i];
        enum gct_sgen_verdict verdict =
            assess_field(&type->fields[slot.index], slot.bytes, gct_sgen_load(entry, slot, order));
        worst = MAX(worst, verdict);
    }
    return worst;
}
