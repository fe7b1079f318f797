/* Reads the number formats of DWARF unwind tables, without ever reading past a given end. */
#ifndef GCT_BOEHM_DWARF_BYTES_H
#define GCT_BOEHM_DWARF_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gct_dwarf_bytes {
    const uint8_t *at;
    const uint8_t *end;
    bool has_failed; /* a read reached the end or a bad number, and returned 0 */
};

static inline bool gct_dwarf_has_more(const struct gct_dwarf_bytes *bytes)
{
    return !bytes->has_failed && bytes->at < bytes->end;
}

static inline bool gct_dwarf_skip(struct gct_dwarf_bytes *bytes, uint64_t count)
{
    bytes->has_failed |= count > (uint64_t)(bytes->end - bytes->at);
    if (!bytes->has_failed)
        bytes->at += count;
    return !bytes->has_failed;
}

/* Reads a little-endian number of `size` bytes. */
static inline uint64_t gct_dwarf_fixed(struct gct_dwarf_bytes *bytes, size_t size)
{
    const uint8_t *start = bytes->at;
    uint64_t value = 0;
    if (gct_dwarf_skip(bytes, size))
        for (size_t i = 0; i < size; i++)
            value |= (uint64_t)start[i] << 8 * i;
    return value;
}

static inline uint8_t gct_dwarf_byte(struct gct_dwarf_bytes *bytes)
{
    return (uint8_t)gct_dwarf_fixed(bytes, 1);
}

static inline uint64_t gct_dwarf_leb128(struct gct_dwarf_bytes *bytes, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = gct_dwarf_byte(bytes);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        bool is_negative = is_signed && byte & 0x40 && shift + 7 < 64;
        return is_negative ? value | UINT64_MAX << (shift + 7) : value;
    }
    bytes->has_failed = true;
    return 0;
}

static inline uint64_t gct_dwarf_unsigned(struct gct_dwarf_bytes *bytes)
{
    return gct_dwarf_leb128(bytes, false);
}

/* Returns the two's complement as an unsigned number, so that arithmetic on it is never
 * undefined. */
static inline uint64_t gct_dwarf_signed(struct gct_dwarf_bytes *bytes)
{
    return gct_dwarf_leb128(bytes, true);
}

#endif
