/* Reads numbers from bytes that cannot be trusted. A read beyond the end gives 0 and marks the
 * bytes as bad, so a parser needs to check only before it relies on what it has read. Bad bytes are
 * always empty. */
#ifndef GCT_COMMON_BYTES_H
#define GCT_COMMON_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct gct_bytes {
    const uint8_t *next;
    size_t left;
    bool is_bad;
};

#define GCT_BAD_BYTES ((struct gct_bytes){.is_bad = true})

static inline struct gct_bytes gct_bytes_at(struct gct_bytes whole, uint64_t offset, uint64_t size)
{
    if (whole.is_bad || offset > whole.left || size > whole.left - offset)
        return GCT_BAD_BYTES;
    return (struct gct_bytes){whole.next + offset, (size_t)size, false};
}

static inline struct gct_bytes gct_bytes_from(struct gct_bytes whole, uint64_t offset)
{
    return gct_bytes_at(whole, offset, whole.left - offset);
}

static inline struct gct_bytes gct_take_bytes(struct gct_bytes *bytes, uint64_t size)
{
    struct gct_bytes taken = gct_bytes_at(*bytes, 0, size);
    *bytes = gct_bytes_from(*bytes, size);
    return taken;
}

static inline bool gct_has_bytes(const struct gct_bytes *bytes)
{
    return bytes->left > 0;
}

/* Takes `size` bytes, and returns whether they are the expected ones. */
static inline bool gct_take_expected(struct gct_bytes *bytes, const void *expected, size_t size)
{
    struct gct_bytes taken = gct_take_bytes(bytes, size);
    return !taken.is_bad && memcmp(taken.next, expected, size) == 0;
}

static inline uint8_t gct_take_byte(struct gct_bytes *bytes)
{
    if (bytes->left == 0) {
        *bytes = GCT_BAD_BYTES;
        return 0;
    }
    bytes->left--;
    return *bytes->next++;
}

/* Takes a little-endian number of at most 4 bytes. */
static inline uint32_t gct_take_number(struct gct_bytes *bytes, unsigned size)
{
    struct gct_bytes taken = gct_take_bytes(bytes, size);
    uint32_t number = 0;
    if (!taken.is_bad)
        memcpy(&number, taken.next, size);
    return le32toh(number);
}

static inline uint32_t gct_number_at(struct gct_bytes whole, uint64_t offset, unsigned size)
{
    struct gct_bytes bytes = gct_bytes_at(whole, offset, size);
    return gct_take_number(&bytes, size);
}

static inline uint64_t gct_take_any_leb128(struct gct_bytes *bytes, bool is_signed)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = gct_take_byte(bytes);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        bool is_negative = is_signed && byte & 0x40 && shift + 7 < 64;
        return is_negative ? number | UINT64_MAX << (shift + 7) : number;
    }
    *bytes = GCT_BAD_BYTES;
    return 0;
}

static inline uint64_t gct_take_leb128(struct gct_bytes *bytes)
{
    return gct_take_any_leb128(bytes, false);
}

/* Returns the two's complement as an unsigned number, so that arithmetic on it is never
 * undefined. */
static inline uint64_t gct_take_signed_leb128(struct gct_bytes *bytes)
{
    return gct_take_any_leb128(bytes, true);
}

#endif
