/* What the two Protocol Buffers formats share. */
#ifndef GCT_PRESENT_EXPORT_MESSAGE_H
#define GCT_PRESENT_EXPORT_MESSAGE_H

#include "present/cell.h"

#include <protobuf-c/protobuf-c.h>

static inline void gct_append_message(GString *out, const ProtobufCMessage *message)
{
    size_t start = out->len;
    g_string_set_size(out, start + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, (uint8_t *)out->str + start);
}

/* Their texts must be UTF-8, and viewers print them. The result is to be freed. */
static inline char *gct_message_text(const char *text)
{
    GString *inert = g_string_new(NULL);
    gct_append_inert(inert, text);
    return g_string_free(inert, FALSE);
}

/* Numbers texts in the order in which they come, from 1. Sets *is_new at a text's first time. */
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

static inline GHashTable *gct_text_numbers_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

#endif
