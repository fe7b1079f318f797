/* Parses sizes and durations. The recorder uses this too, so it allocates nothing. */
#include "base/units.h"

#include "base/words.h"

#include <string.h>

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Returns the index of the unit, or -1. By hand, since strtod reads the decimal point of the host's
 * locale. */
static int parse(const char *text, const char *const *units, double *number)
{
    if (!is_digit(text[*text == '.']))
        return -1;
    for (*number = 0; is_digit(*text); text++)
        *number = *number * 10 + (*text - '0');
    if (*text == '.') {
        double place = 1;
        while (is_digit(*++text))
            *number += (*text - '0') * (place /= 10);
    }
    text += strspn(text, " ");
    return gct_find_word(units, text, strlen(text));
}

bool gct_parse_size(const char *text, uint64_t *bytes)
{
    static const char *const units[] = {"",    "b", "byte", "k",   "kb", "kib", "m",   "mb",
                                        "mib", "g", "gb",   "gib", "t",  "tb",  "tib", NULL};
    double number = 0;
    int unit = parse(text, units, &number);
    if (unit < 0)
        return false;
    number *= (double)(1ULL << (unit / 3 * 10));
    /* Less than a byte must not become 0, which means no limit. */
    if (number >= 0x1p63 || (number > 0 && number < 1))
        return false;
    *bytes = (uint64_t)number;
    return true;
}

bool gct_parse_duration(const char *text, uint64_t *duration_ns)
{
    static const char *const units[] = {"ns",  "us", "µs",  "μs", "ms", "s",
                                        "sec", "m",  "min", "h",  NULL};
    static const double unit_ns[] = {1, 1e3, 1e3, 1e3, 1e6, 1e9, 1e9, 60e9, 60e9, 3600e9};
    double number = 0;
    int unit = parse(text, units, &number);
    if (unit < 0 || number * unit_ns[unit] >= 0x1p63)
        return false;
    *duration_ns = (uint64_t)(number * unit_ns[unit] * 2 + 1) / 2;
    return true;
}

bool gct_parse_times(const char *text, const char *unit, unsigned most, unsigned *times)
{
    double number = 0;
    if (strchr(text, '.') || parse(text, (const char *const[]){unit, NULL}, &number) < 0 ||
        number > most)
        return false;
    *times = (unsigned)number;
    return true;
}
