/* Decodes and encodes the entries of an SGen file, using a table that is built for its variant.
 *
 * An entry consists of an id byte, from v2 on a worker byte, and a C struct as the recording
 * machine laid it out. A form describes the bytes of one kind of entry, and a slot describes one of
 * its fields. */
#ifndef GCT_READ_SGEN_CODEC_H
#define GCT_READ_SGEN_CODEC_H

#include "read/sgen/variant.h"

#include <string.h>

#define GCT_SGEN_WORKER_BIT 0x80U
#define GCT_SGEN_MAX_ENTRY_BYTES 64U
/* Decoding may read this far past an entry's end. */
#define GCT_SGEN_OVERREAD_BYTES 8U

#define GCT_SGEN_PLAIN_FIELDS 4U

struct gct_sgen_slot {
    uint8_t offset; /* from the id byte */
    uint8_t bytes;
    bool is_signed;
    uint8_t index; /* as in struct gct_sgen_field */
};

struct gct_sgen_form {
    uint16_t kind;
    uint16_t present;
    uint8_t bytes; /* of the whole entry; 0 if there is no such id */
    bool has_worker_byte;
    uint8_t slot_count;
    struct gct_sgen_slot slots[GCT_MAX_FIELDS];
    /* A plain form has few fields, in the event's order, and each can be loaded with just a
     * mask. That saves about a tenth of the work of a command that decodes every entry. */
    bool is_plain;
    uint64_t masks[GCT_SGEN_PLAIN_FIELDS];
};

struct gct_sgen_codec {
    struct gct_sgen_variant variant;
    struct gct_sgen_form forms[256]; /* by an entry's first byte */
};

void gct_sgen_codec_init(struct gct_sgen_codec *codec, struct gct_sgen_variant variant);

static inline uint64_t gct_sgen_load(const uint8_t *entry, struct gct_sgen_slot slot,
                                     enum gct_sgen_order order)
{
    uint64_t word = 0;
    memcpy(&word, entry + slot.offset, sizeof word);
    unsigned spare_bits = 64 - 8U * slot.bytes;
    word = order == GCT_SGEN_BIG ? __builtin_bswap64(word) : word << spare_bits;
    return slot.is_signed ? (uint64_t)((int64_t)word >> spare_bits) : word >> spare_bits;
}

/* Fills in the whole event, except for its entry and time. */
static inline void gct_sgen_decode(const struct gct_sgen_codec *codec, const uint8_t *entry,
                                   struct gct_event *event)
{
    const struct gct_sgen_form *form = &codec->forms[*entry];
    event->thread = 0;
    event->kind = form->kind;
    event->worker = form->has_worker_byte ? entry[1] : *entry >= GCT_SGEN_WORKER_BIT;
    event->flags = 0;
    event->present = form->present;
    memset(event->as.values, 0, sizeof event->as.values);
    if (form->is_plain) {
        /* The number of loads is fixed, so that no branch depends on the kind. */
#pragma GCC unroll 4
        for (unsigned i = 0; i < GCT_SGEN_PLAIN_FIELDS; i++) {
            memcpy(&event->as.values[i], entry + form->slots[i].offset, sizeof(gct_value));
            event->as.values[i].u &= form->masks[i];
        }
        return;
    }
    for (unsigned i = 0; i < form->slot_count; i++)
        event->as.values[form->slots[i].index].u =
            gct_sgen_load(entry, form->slots[i], codec->variant.order);
}

/* Writes an entry, with zeros for padding. `values` are in the file's order. Returns the entry's
 * length, or 0 if a value is too wide for its field. */
size_t gct_sgen_encode(const struct gct_sgen_codec *codec, unsigned id, unsigned worker,
                       const uint64_t *values, uint8_t entry[GCT_SGEN_MAX_ENTRY_BYTES]);

#endif
