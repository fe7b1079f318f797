/* Helpers for the two exports that are written as Protocol Buffers: pprof and Perfetto. */
#ifndef GCT_OUTPUT_EXPORT_MESSAGE_H
#define GCT_OUTPUT_EXPORT_MESSAGE_H

#include "report/cell_text.h"

#include <protobuf-c/protobuf-c.h>

static inline void gct_append_message(GString *out, const ProtobufCMessage *message)
{
    size_t start = out->len;
    g_string_set_size(out, start + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, (uint8_t *)out->str + start);
}

/* Returns the text in a form that a message can hold and a viewer can safely print: valid UTF-8,
 * with control characters escaped. The caller frees it. */
static inline char *gct_message_text(const char *text)
{
    GString *inert = g_string_new(NULL);
    gct_append_inert(inert, text);
    return g_string_free(inert, FALSE);
}

/* Returns the number of a text. Texts are numbered from 1, in the order in which they are first
 * seen. `is_new` is set to whether this call gave the text its number. */
static inline uint64_t gct_number_text(GHashTable *numbers, const char *text, bool *is_new)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, text));
    *is_new = number == 0;
    if (*is_new) {
        number = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, g_strdup(text), GSIZE_TO_POINTER(number));
    }
    return number;
}

/* Returns an empty table for gct_number_text. */
static inline GHashTable *gct_text_numbers_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

#endif
