/* Loads a 64-bit word from an address that need not be aligned. */
#ifndef GCT_BASE_UNALIGNED_H
#define GCT_BASE_UNALIGNED_H

#include <stdint.h>
#include <string.h>

/* The bytes are taken in this machine's order. */
static inline uint64_t gct_word_at(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#endif
