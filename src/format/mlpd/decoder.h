/* The fields of a record. Taking one never leaves the bytes and their slack. A failure is kept in
 * the decoder, after which every field reads as 0 or empty, so callers test once for each record.
 */
#ifndef GCT_FORMAT_MLPD_DECODER_H
#define GCT_FORMAT_MLPD_DECODER_H

#include "format/mlpd/buffers.h"

#include <string.h>

#define GCT_MLPD_TOP_BITS 0x8080808080808080ULL

enum gct_mlpd_failure { GCT_MLPD_INTACT, GCT_MLPD_OVERRUN, GCT_MLPD_MALFORMED };

struct gct_mlpd_decoder {
    const uint8_t *next;
    const uint8_t *end;
    uint64_t clock;
    uint64_t method; /* means nothing unless the decoder follows methods */
    uint64_t pointer_base;
    uint64_t object_base;
    const struct gct_mlpd_buffer *buffer;
    const struct gct_mlpd_layout *layout;
    bool follows_methods; /* else stacks are stepped over */
    bool has_met_object;  /* one that cannot be null, and so is sure to have set its base */
    enum gct_mlpd_failure failure;
};

static inline void gct_mlpd_rebase(struct gct_mlpd_decoder *in, struct gct_mlpd_bases bases)
{
    in->clock = bases.time;
    in->method = bases.method;
    in->pointer_base = bases.pointer;
    in->object_base = bases.object;
    in->has_met_object = false;
}

/* At the start of a buffer, whose payload is `bytes`. */
static inline struct gct_mlpd_decoder gct_mlpd_decoder_for(const struct gct_mlpd_layout *layout,
                                                           const struct gct_mlpd_buffer *buffer,
                                                           const uint8_t *bytes,
                                                           bool follows_methods)
{
    struct gct_mlpd_decoder in = {.next = bytes,
                                  .end = bytes + buffer->length,
                                  .buffer = buffer,
                                  .layout = layout,
                                  .follows_methods = follows_methods};
    gct_mlpd_rebase(&in, buffer->bases);
    return in;
}

static inline void gct_mlpd_fail(struct gct_mlpd_decoder *in, enum gct_mlpd_failure failure)
{
    /* A number that ends in the slack is garbage, whatever else seems wrong with it. */
    if (!in->failure)
        in->failure = in->next > in->end ? GCT_MLPD_OVERRUN : failure;
    in->next = in->end;
}

static inline bool gct_mlpd_has_bytes(struct gct_mlpd_decoder *in, ptrdiff_t count)
{
    if (G_LIKELY(in->end - in->next >= count))
        return true;
    gct_mlpd_fail(in, GCT_MLPD_OVERRUN);
    return false;
}

static inline uint64_t gct_mlpd_word_at(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

static inline uint64_t gct_mlpd_take_byte(struct gct_mlpd_decoder *in)
{
    return gct_mlpd_has_bytes(in, 1) ? *in->next++ : 0;
}

/* A LEB128 number of nine or ten bytes. */
uint64_t gct_mlpd_take_long_number(struct gct_mlpd_decoder *in, bool is_signed);

/* The number with which `word` begins, without a branch on its length, which could not be
 * predicted. `ends` is the top bits that are clear in the word, and not 0. */
static inline uint64_t gct_mlpd_number_in(uint64_t word, uint64_t ends, bool is_signed,
                                          const uint8_t **next)
{
    unsigned bytes = (unsigned)__builtin_ctzll(ends) / 8 + 1;
    *next += bytes;
    word &= ends ^ (ends - 1);
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    word = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    uint64_t sign = (uint64_t)is_signed << (7 * bytes - 1);
    return (word ^ sign) - sign;
}

static inline uint64_t gct_mlpd_take_number(struct gct_mlpd_decoder *in, bool is_signed)
{
    if (!gct_mlpd_has_bytes(in, 1))
        return 0;
    uint64_t word = gct_mlpd_word_at(in->next);
    uint64_t ends = ~word & GCT_MLPD_TOP_BITS;
    return G_LIKELY(ends != 0) ? gct_mlpd_number_in(word, ends, is_signed, &in->next)
                               : gct_mlpd_take_long_number(in, is_signed);
}

static inline uint64_t gct_mlpd_take_unsigned(struct gct_mlpd_decoder *in)
{
    return gct_mlpd_take_number(in, false);
}

static inline uint64_t gct_mlpd_take_signed(struct gct_mlpd_decoder *in)
{
    return gct_mlpd_take_number(in, true);
}

/* Mono passes most sizes through an int, so those from 2 GiB to 4 GiB come sign-extended. */
static inline uint64_t gct_mlpd_take_size(struct gct_mlpd_decoder *in)
{
    uint64_t size = gct_mlpd_take_unsigned(in);
    return size >= (uint64_t)INT32_MIN ? (uint32_t)size : size;
}

static inline uint64_t gct_mlpd_take_pointer(struct gct_mlpd_decoder *in)
{
    return (in->pointer_base + gct_mlpd_take_signed(in)) & in->layout->pointer_mask;
}

static inline uint64_t gct_mlpd_take_object(struct gct_mlpd_decoder *in)
{
    return (in->object_base + gct_mlpd_take_signed(in)) * 8 & in->layout->pointer_mask;
}

static inline uint64_t gct_mlpd_take_method(struct gct_mlpd_decoder *in)
{
    in->method += gct_mlpd_take_signed(in);
    return in->method & in->layout->pointer_mask;
}

void gct_mlpd_take_methods(struct gct_mlpd_decoder *in, uint64_t *methods, size_t count);

/* It points into the decoder's bytes. */
const char *gct_mlpd_take_text(struct gct_mlpd_decoder *in);

void gct_mlpd_skip_numbers(struct gct_mlpd_decoder *in, uint64_t count);

#endif
