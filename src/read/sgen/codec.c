/* Lays out the entries of a variant as its C compiler did, and encodes them. */
#include "read/sgen/codec.h"

#include <glib.h>

static unsigned field_bytes(enum gct_sgen_type type, enum gct_sgen_layout layout)
{
    if (type == GCT_SGEN_POINTER || type == GCT_SGEN_SIZE)
        return gct_sgen_word_bytes(layout);
    return type == GCT_SGEN_LONG ? 8 : 4;
}

static unsigned rounded_up(unsigned bytes, unsigned alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

static struct gct_sgen_form lay_out(const struct gct_sgen_shape *shape,
                                    struct gct_sgen_variant variant)
{
    static const unsigned max_alignments[GCT_SGEN_LAYOUTS] = {
        [GCT_SGEN_LP64] = 8,     [GCT_SGEN_I386] = 4,     [GCT_SGEN_ILP32] = 8,
        [GCT_SGEN_PACKED64] = 1, [GCT_SGEN_PACKED32] = 1,
    };
    struct gct_sgen_form form = {
        .kind = (uint16_t)shape->kind,
        .has_worker_byte = variant.dialect == GCT_SGEN_V2 && shape->kind != GCT_EV_header,
        .slot_count = (uint8_t)shape->field_count,
    };
    unsigned prefix = 1U + form.has_worker_byte;
    unsigned offset = 0;
    unsigned widest = 1;
    for (unsigned i = 0; i < shape->field_count; i++) {
        const struct gct_sgen_field *field = &shape->fields[i];
        unsigned bytes = field_bytes(field->type, variant.layout);
        unsigned alignment = MIN(bytes, max_alignments[variant.layout]);
        offset = rounded_up(offset, alignment);
        bool is_signed = field->type != GCT_SGEN_POINTER && field->type != GCT_SGEN_SIZE;
        form.slots[i] = (struct gct_sgen_slot){(uint8_t)(prefix + offset), (uint8_t)bytes,
                                               is_signed, (uint8_t)field->index};
        form.present |= (uint16_t)(1U << field->index);
        offset += bytes;
        widest = MAX(widest, alignment);
    }
    form.bytes = (uint8_t)(prefix + rounded_up(offset, widest));
    return form;
}

static void note_if_plain(struct gct_sgen_form *form, enum gct_sgen_order order)
{
    form->is_plain = order == GCT_SGEN_LITTLE && form->slot_count <= GCT_SGEN_PLAIN_FIELDS;
    for (unsigned i = 0; form->is_plain && i < form->slot_count; i++) {
        struct gct_sgen_slot slot = form->slots[i];
        form->is_plain = slot.index == i && (slot.bytes == 8 || !slot.is_signed);
        form->masks[i] = slot.bytes == 8 ? UINT64_MAX : UINT32_MAX;
    }
}

void gct_sgen_codec_init(struct gct_sgen_codec *codec, struct gct_sgen_variant variant)
{
    *codec = (struct gct_sgen_codec){.variant = variant};
    struct gct_sgen_shape shape;
    for (unsigned id = 0; gct_sgen_shape_of_id(variant.dialect, id, &shape); id++) {
        codec->forms[id] = lay_out(&shape, variant);
        note_if_plain(&codec->forms[id], variant.order);
        if (gct_sgen_max_worker(variant.dialect) > 0)
            codec->forms[id | GCT_SGEN_WORKER_BIT] = codec->forms[id];
    }
}

static bool fits(uint64_t value, struct gct_sgen_slot slot)
{
    return slot.bytes == 8 ||
           value == (slot.is_signed ? (uint64_t)(int64_t)(int32_t)value : (uint32_t)value);
}

size_t gct_sgen_encode(const struct gct_sgen_codec *codec, unsigned id, unsigned worker,
                       const uint64_t *values, uint8_t entry[GCT_SGEN_MAX_ENTRY_BYTES])
{
    const struct gct_sgen_form *form = &codec->forms[id];
    memset(entry, 0, GCT_SGEN_MAX_ENTRY_BYTES);
    worker = MIN(worker, gct_sgen_max_worker(codec->variant.dialect));
    entry[0] = (uint8_t)id;
    if (form->has_worker_byte)
        entry[1] = (uint8_t)worker;
    else if (worker > 0)
        entry[0] |= GCT_SGEN_WORKER_BIT;
    for (unsigned i = 0; i < form->slot_count; i++) {
        struct gct_sgen_slot slot = form->slots[i];
        if (!fits(values[i], slot))
            return 0;
        uint64_t word = values[i];
        if (codec->variant.order == GCT_SGEN_BIG)
            word = __builtin_bswap64(word) >> (64 - 8U * slot.bytes);
        memcpy(entry + slot.offset, &word, slot.bytes);
    }
    return form->bytes;
}
