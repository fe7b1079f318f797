/* Decodes Guile's strings, symbols, pairs and variables. The characters of a string or a symbol are
 * in a separate buffer, as Latin-1 or as UCS-4. */
#include "text.h"

#include "../../libgc.h"
#include "layout.h"

#include <string.h>

static bool read_object(struct gct_readable_range *known, uintptr_t value, uintptr_t *words,
                        size_t count)
{
    return value % 8 == 0 && gct_language_read(known, value, words, count * GCT_WORD_BYTES);
}

static size_t encode(uint32_t character, char bytes[4])
{
    static const unsigned char first_byte[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(first_byte[length] | character);
    return length;
}

/* A `length` of SIZE_MAX stands for the whole buffer. */
static bool read_buffer(struct gct_readable_range *known, uintptr_t buffer, size_t start,
                        size_t length, char *text, size_t capacity)
{
    uintptr_t header[2];
    if (!read_object(known, buffer, header, 2) ||
        (header[0] & GCT_GUILE_TAG_MASK) != GCT_GUILE_TAG_STRING_BUFFER)
        return false;
    length = length == SIZE_MAX ? header[1] : length;
    if (start > header[1] || length > header[1] - start)
        return false;
    size_t used = 0;
    for (size_t i = start; i < start + length; i++) {
        uint8_t narrow = 0;
        uint32_t wide = 0;
        bool is_read = header[0] & GCT_GUILE_WIDE_BUFFER
                           ? gct_language_read(known, buffer + 2 * GCT_WORD_BYTES + 4 * i, &wide, 4)
                           : gct_language_read(known, buffer + 2 * GCT_WORD_BYTES + i, &narrow, 1);
        char bytes[4];
        size_t count = encode(wide | narrow, bytes);
        if (!is_read || count >= capacity - used)
            return false;
        memcpy(text + used, bytes, count);
        used += count;
    }
    text[used] = '\0';
    return true;
}

bool gct_guile_read_text(struct gct_readable_range *known, uintptr_t value, char *text,
                         size_t capacity)
{
    uintptr_t words[4];
    if (!read_object(known, value, words, 2))
        return false;
    if ((words[0] & GCT_GUILE_TAG_MASK) == GCT_GUILE_TAG_SYMBOL)
        return read_buffer(known, words[1], 0, SIZE_MAX, text, capacity);
    return (words[0] & (GCT_GUILE_TAG_MASK | GCT_GUILE_SHARED_STRING)) == GCT_GUILE_TAG_STRING &&
           read_object(known, value, words, 4) &&
           read_buffer(known, words[1], words[2], words[3], text, capacity);
}

bool gct_guile_read_pair(struct gct_readable_range *known, uintptr_t value, uintptr_t *car,
                         uintptr_t *cdr)
{
    uintptr_t words[2];
    if (!read_object(known, value, words, 2) || words[0] & 1)
        return false;
    *car = words[0];
    *cdr = words[1];
    return true;
}

bool gct_guile_read_variable(struct gct_readable_range *known, uintptr_t value, uintptr_t *contents)
{
    uintptr_t words[2];
    if (!read_object(known, value, words, 2) ||
        (words[0] & GCT_GUILE_TAG_MASK) != GCT_GUILE_TAG_VARIABLE)
        return false;
    *contents = words[1];
    return true;
}
