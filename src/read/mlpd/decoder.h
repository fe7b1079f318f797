/* Decodes the fields of a record. No function here reads beyond the decoder's bytes and the
 * GCT_MLPD_SLACK_BYTES after them. The decoder remembers a failure, and every later field then
 * reads as 0 or as empty. So a caller needs to test for failure only once for each record. */
#ifndef GCT_READ_MLPD_DECODER_H
#define GCT_READ_MLPD_DECODER_H

#include "base/unaligned.h"
#include "read/mlpd/buffers.h"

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
    bool follows_methods; /* if false, stacks are skipped */
    /* A field that cannot be null has been read, so Mono has set `object_base`. */
    bool has_met_object;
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

/* Returns a decoder at the start of a buffer, whose payload is `bytes`. */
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
    /* A number that ends beyond the bytes is garbage. Report the overrun, and not what seems wrong
     * with its value. */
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
    return GUINT64_FROM_LE(gct_word_at(bytes));
}

static inline uint64_t gct_mlpd_take_byte(struct gct_mlpd_decoder *in)
{
    return gct_mlpd_has_bytes(in, 1) ? *in->next++ : 0;
}

/* Takes a LEB128 number that has nine or ten bytes. */
uint64_t gct_mlpd_take_long_number(struct gct_mlpd_decoder *in, bool is_signed);

/* Decodes the LEB128 number at the start of `word`, and advances *next by its length. `ends` has
 * those top bits of bytes that are clear in the word, and must not be 0. No branch depends on the
 * length, which the processor could not predict. */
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

/* The result points into the decoder's bytes. */
const char *gct_mlpd_take_text(struct gct_mlpd_decoder *in);

void gct_mlpd_skip_numbers(struct gct_mlpd_decoder *in, uint64_t count);

#endif
