#include "cli/values.h"

#include <glib.h>
#include <math.h>
#include <string.h>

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

bool gct_parse_duration(const char *text, uint64_t *duration_ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3},  {"µs", 1e3}, {"μs", 1e3},   {"ms", 1e6},
                 {"s", 1e9}, {"sec", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    char *unit = NULL;
    double number = g_ascii_strtod(text, &unit);
    if (unit == text || (size_t)(unit - text) != strspn(text, "0123456789."))
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(unit, units[i].name) == 0 && number * units[i].ns < 0x1p63) {
            *duration_ns = (uint64_t)llround(number * units[i].ns);
            return true;
        }
    }
    return false;
}
