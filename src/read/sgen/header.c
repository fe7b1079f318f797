/* Recognises, parses and writes the header of an SGen file. */
#include "read/sgen/header.h"

#include "read/damage.h"

#include <glib.h>

#define HEADER_ID 61U
#define MAGIC 0x00de7ec7ab1ec0deULL

enum { CHECK, VERSION, WORD_BYTES, IS_LITTLE, FIELDS };

/* The header's fields lie at the same offsets in every variant, so they can be read before the
 * variant is known. */
static const struct gct_sgen_slot slots[FIELDS] = {{1, 8, false, CHECK},
                                                   {9, 4, false, VERSION},
                                                   {13, 4, false, WORD_BYTES},
                                                   {17, 4, false, IS_LITTLE}};

static size_t magic_bytes_right(const uint8_t *head, size_t length, enum gct_sgen_order order)
{
    size_t count = 0;
    for (size_t i = 0; i < 8 && 1 + i < length; i++)
        count += head[1 + i] == (uint8_t)(MAGIC >> 8 * (order == GCT_SGEN_BIG ? 7 - i : i));
    return count;
}

static enum gct_sgen_order order_of(const uint8_t *head, size_t length)
{
    return magic_bytes_right(head, length, GCT_SGEN_BIG) >
                   magic_bytes_right(head, length, GCT_SGEN_LITTLE)
               ? GCT_SGEN_BIG
               : GCT_SGEN_LITTLE;
}

bool gct_sgen_looks_like_header(const uint8_t *head, size_t length)
{
    if (length == 0)
        return false;
    size_t right = magic_bytes_right(head, length, order_of(head, length));
    /* Only a header has this id, but a file that is no trace may begin with the same byte. So also
     * require half of the magic number, or most of the nine zero bytes in the header's three small
     * numbers. */
    size_t zeros = 0;
    for (size_t i = slots[VERSION].offset; i < MIN(length, GCT_SGEN_HEADER_BYTES); i++)
        zeros += head[i] == 0;
    return right == 8 || (head[0] == HEADER_ID && (2 * right >= MIN(length - 1, 8) || zeros >= 6));
}

bool gct_sgen_parse_header(const uint8_t *head, size_t length, struct gct_sgen_variant *variant,
                           struct gct_error *error)
{
    if (length < GCT_SGEN_HEADER_BYTES)
        return gct_fail_at(error, GCT_ERR_TRUNCATED, length);
    uint8_t header[GCT_SGEN_HEADER_BYTES + GCT_SGEN_OVERREAD_BYTES] = {0};
    memcpy(header, head, GCT_SGEN_HEADER_BYTES);
    enum gct_sgen_order order = order_of(head, length);
    uint64_t values[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        values[i] = gct_sgen_load(header, slots[i], order);

    if (head[0] != HEADER_ID || values[CHECK] != MAGIC)
        return gct_fail_at(error, GCT_ERR_HEADER, head[0] == HEADER_ID ? slots[CHECK].offset : 0);
    if (values[VERSION] != 1 && values[VERSION] != 2)
        return gct_fail_at(error, GCT_ERR_VERSION, slots[VERSION].offset);
    if (values[WORD_BYTES] != 4 && values[WORD_BYTES] != 8)
        return gct_fail_at(error, GCT_ERR_HEADER, slots[WORD_BYTES].offset);
    if (values[IS_LITTLE] != (order == GCT_SGEN_LITTLE))
        return gct_fail_at(error, GCT_ERR_HEADER, slots[IS_LITTLE].offset);
    *variant = (struct gct_sgen_variant){
        values[VERSION] == 1 ? GCT_SGEN_V1 : GCT_SGEN_V2,
        values[WORD_BYTES] == 8 ? GCT_SGEN_PACKED64 : GCT_SGEN_PACKED32, order};
    return true;
}

size_t gct_sgen_encode_header(const struct gct_sgen_codec *codec,
                              uint8_t entry[GCT_SGEN_MAX_ENTRY_BYTES])
{
    const struct gct_sgen_variant *variant = &codec->variant;
    const uint64_t values[FIELDS] = {
        [CHECK] = MAGIC,
        [VERSION] = variant->dialect == GCT_SGEN_V1 ? 1 : 2,
        [WORD_BYTES] = gct_sgen_word_bytes(variant->layout),
        [IS_LITTLE] = variant->order == GCT_SGEN_LITTLE,
    };
    return gct_sgen_encode(codec, HEADER_ID, 0, values, entry);
}
