/* Writes one cell of a table, either exactly or for people to read. */
#include "report/cell_text.h"

#include "base/digits.h"

#include <inttypes.h>

static bool is_control(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    /* Format characters include those that reverse the text after them, and the invisible tags. */
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* The escape is written in UTF-16 units, so that it is also valid in JSON. */
void gct_append_escape(GString *out, gunichar character)
{
    g_autofree gunichar2 *units = g_ucs4_to_utf16(&character, 1, NULL, NULL, NULL);
    for (const gunichar2 *unit = units; *unit; unit++)
        g_string_append_printf(out, "\\u%04x", *unit);
}

void gct_append_inert(GString *out, const char *text)
{
    /* Most text is printable ASCII, which needs no decoding. */
    size_t plain = 0;
    while (g_ascii_isprint(text[plain]))
        plain++;
    g_string_append_len(out, text, (gssize)plain);
    if (text[plain] == '\0')
        return;
    g_autofree char *valid = g_utf8_make_valid(text + plain, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (is_control(character))
            gct_append_escape(out, character);
        else
            g_string_append_unichar(out, character);
    }
}

static void append_hex(GString *out, uint64_t number)
{
    char digits[GCT_MAX_DIGITS];
    g_string_append_len(out, digits, gct_put_hex(digits, number) - digits);
}

/* Writes the fewest digits, from 15 on, that read back as the same number: 8.18 and not
 * 8.1799999999999997. Trailing zeros are left out, and 17 digits always suffice. */
static void append_float(GString *out, double number)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, formats[i], number), NULL) ==
            number)
            break;
    g_string_append(out, digits);
}

void gct_append_exact(GString *out, struct gct_cell cell)
{
    char digits[GCT_MAX_DIGITS];
    switch (cell.type) {
    case GCT_CELL_NONE:
        break;
    case GCT_CELL_COUNT:
    case GCT_CELL_ID:
    case GCT_CELL_BYTES:
    case GCT_CELL_DURATION:
    case GCT_CELL_TIME:
        g_string_append_len(out, digits, gct_put_unsigned(digits, cell.value.u) - digits);
        break;
    case GCT_CELL_INT:
        g_string_append_len(out, digits, gct_put_signed(digits, cell.value.i) - digits);
        break;
    case GCT_CELL_FRACTION:
    case GCT_CELL_FLOAT:
        append_float(out, cell.value.f);
        break;
    case GCT_CELL_ADDRESS:
        append_hex(out, cell.value.u);
        break;
    case GCT_CELL_BOOL:
        g_string_append(out, cell.value.u ? "true" : "false");
        break;
    case GCT_CELL_TEXT:
        gct_append_inert(out, cell.value.text);
        break;
    case GCT_CELL_TEXT_LIST:
        for (size_t i = 0; i < cell.value.list->count; i++)
            gct_append_inert(g_string_append(out, i ? " > " : ""),
                             gct_listed_text(cell.value.list, i));
        break;
    case GCT_CELL_NAMED_DURATIONS:
        for (size_t i = 0; i + 1 < cell.value.list->count; i += 2) {
            gct_append_inert(g_string_append(out, i ? ";" : ""),
                             gct_listed_text(cell.value.list, i));
            g_string_append_len(g_string_append_c(out, '='), digits,
                                gct_put_unsigned(digits, cell.value.list->items[i + 1]) - digits);
        }
        break;
    case GCT_CELL_ADDRESS_LIST:
    case GCT_CELL_ID_LIST:
        for (size_t i = 0; i < cell.value.list->count; i++) {
            g_string_append(out, i ? ";" : "");
            if (cell.type == GCT_CELL_ID_LIST)
                g_string_append_printf(out, "%" PRIu64, cell.value.list->items[i]);
            else
                append_hex(out, cell.value.list->items[i]);
        }
        break;
    }
}

static void append_grouped(GString *out, uint64_t number)
{
    char digits[GCT_MAX_DIGITS];
    const char *end = gct_put_unsigned(digits, number);
    for (const char *at = digits; at < end; at++) {
        if (at > digits && (end - at) % 3 == 0)
            g_string_append_c(out, ',');
        g_string_append_c(out, *at);
    }
}

/* Writes three significant digits, in the largest unit that keeps the number at 1 or above. */
static void append_scaled(GString *out, uint64_t amount, double step, const char *const *units)
{
    double number = (double)amount;
    size_t unit = 0;
    for (; units[unit + 1] && number >= step - 0.5; unit++)
        number /= step;
    int decimals = unit == 0 ? 0 : (number < 99.95) + (number < 9.995);
    g_string_append_printf(out, "%.*f %s", decimals, number, units[unit]);
}

void gct_append_readable(GString *out, struct gct_cell cell)
{
    static const char *const byte_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL};
    static const char *const time_units[] = {"ns", "µs", "ms", "s", NULL};
    switch (cell.type) {
    case GCT_CELL_NONE:
        g_string_append_c(out, '-');
        break;
    case GCT_CELL_COUNT:
        append_grouped(out, cell.value.u);
        break;
    case GCT_CELL_BYTES:
        append_scaled(out, cell.value.u, 1024, byte_units);
        break;
    case GCT_CELL_DURATION:
        append_scaled(out, cell.value.u, 1000, time_units);
        break;
    case GCT_CELL_TIME:
        /* The time is rounded down, so that giving it to --since includes the event. */
        g_string_append_printf(out, "%" PRIu64 ".%06" PRIu64 "s", cell.value.u / 1000000000,
                               cell.value.u % 1000000000 / 1000);
        break;
    case GCT_CELL_FRACTION:
        g_string_append_printf(out, "%.1f%%", cell.value.f * 100);
        break;
    case GCT_CELL_BOOL:
        g_string_append(out, cell.value.u ? "yes" : "no");
        break;
    case GCT_CELL_NAMED_DURATIONS:
        for (size_t i = 0; i + 1 < cell.value.list->count; i += 2) {
            gct_append_inert(g_string_append(out, i ? ", " : ""),
                             gct_listed_text(cell.value.list, i));
            append_scaled(g_string_append_c(out, ' '), cell.value.list->items[i + 1], 1000,
                          time_units);
        }
        break;
    default:
        gct_append_exact(out, cell);
        break;
    }
}
