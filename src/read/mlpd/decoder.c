/* The parts of the decoder that are not inline: long numbers, texts, and sequences of numbers. */
#include "read/mlpd/decoder.h"

#define MAX_NUMBER_BYTES 10U

uint64_t gct_mlpd_take_long_number(struct gct_mlpd_decoder *in, bool is_signed)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 7 * MAX_NUMBER_BYTES; shift += 7) {
        uint64_t byte = gct_mlpd_take_byte(in);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            uint64_t sign = is_signed && shift + 6 < 64 ? 1ULL << (shift + 6) : 0;
            return (number ^ sign) - sign;
        }
    }
    gct_mlpd_fail(in, GCT_MLPD_MALFORMED);
    return 0;
}

/* These numbers make up most of a capture that has stacks, so the loop keeps the decoder's state in
 * registers. */
void gct_mlpd_take_methods(struct gct_mlpd_decoder *in, uint64_t *methods, size_t count)
{
    const uint64_t pointer_mask = in->layout->pointer_mask;
    const uint8_t *next = in->next;
    const uint8_t *end = in->end;
    uint64_t method = in->method;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = gct_mlpd_word_at(next);
        uint64_t ends = ~word & GCT_MLPD_TOP_BITS;
        if (G_LIKELY(next < end && ends != 0)) {
            method += gct_mlpd_number_in(word, ends, true, &next);
        } else {
            in->next = next;
            method += gct_mlpd_take_signed(in);
            next = in->next;
        }
        methods[i] = method & pointer_mask;
    }
    in->next = next;
    in->method = method;
}

const char *gct_mlpd_take_text(struct gct_mlpd_decoder *in)
{
    const uint8_t *text = in->next;
    const uint8_t *nul = text < in->end ? memchr(text, 0, (size_t)(in->end - text)) : NULL;
    if (!nul) {
        gct_mlpd_fail(in, GCT_MLPD_OVERRUN);
        return "";
    }
    in->next = nul + 1;
    return (const char *)text;
}

void gct_mlpd_skip_numbers(struct gct_mlpd_decoder *in, uint64_t count)
{
    while (count > 0 && gct_mlpd_has_bytes(in, 1)) {
        uint64_t ends = ~gct_mlpd_word_at(in->next) & GCT_MLPD_TOP_BITS;
        if (ends == 0) {
            gct_mlpd_take_long_number(in, false);
            count--;
            continue;
        }
        /* Each byte of `ended` says how many numbers end at or before that byte. */
        uint64_t ended = (ends >> 7) * 0x0101010101010101;
        if (ended >> 56 < count) {
            in->next += 8 - __builtin_clzll(ends) / 8;
            count -= ended >> 56;
            continue;
        }
        uint64_t enough = (ended + (0x80 - count) * 0x0101010101010101) & GCT_MLPD_TOP_BITS;
        in->next += __builtin_ctzll(enough) / 8 + 1;
        return;
    }
}
