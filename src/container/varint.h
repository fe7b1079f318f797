/* LEB128 numbers, and the zigzag mapping that keeps small negative differences small. */
#ifndef GCT_CONTAINER_VARINT_H
#define GCT_CONTAINER_VARINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GCT_MAX_VARINT_BYTES 10U

static inline uint64_t gct_zigzag(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t gct_unzigzag(uint64_t code)
{
    return (code >> 1) ^ (0 - (code & 1));
}

static inline uint8_t *gct_put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* The bytes that remain to be decoded. They came from a file, so each function that takes some of
 * them can fail. */
struct gct_bytes {
    const uint8_t *next;
    const uint8_t *end;
};

static inline bool gct_take_varint(struct gct_bytes *bytes, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && bytes->next < bytes->end; shift += 7) {
        uint8_t byte = *bytes->next++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return shift < 63 || byte <= 1;
    }
    return false;
}

static inline bool gct_take_bytes(struct gct_bytes *bytes, uint64_t length, struct gct_bytes *part)
{
    if (length > (uint64_t)(bytes->end - bytes->next))
        return false;
    *part = (struct gct_bytes){bytes->next, bytes->next + length};
    bytes->next = part->end;
    return true;
}

#endif
