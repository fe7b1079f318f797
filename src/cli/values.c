#include "cli/values.h"

#include <glib.h>

bool gct_parse_address(const char *text, uint64_t *address)
{
    if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        text += 2;
    return g_ascii_string_to_unsigned(text, 16, 0, UINT64_MAX, address, NULL);
}

bool gct_parse_count(const char *text, uint64_t *count)
{
    return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, count, NULL);
}
