/* Formats rows and pauses into a buffer, by following the steps of each kind's wording. */
#include "compat/sgen_grep/text.h"

#include "base/digits.h"
#include "compat/sgen_grep/wording.h"

#include <inttypes.h>
#include <string.h>

#define NUMBER_COLUMNS 12U
#define COLOURS 6U
#define BUFFER_BYTES (64U << 10)
#define MAX_LINE_BYTES 1024U
#define MAX_PERCENT_BYTES 32U

struct gct_sgen_printer {
    FILE *file;
    enum gct_sgen_style style;
    bool marks_selected;
    bool has_signed_32_bit_sizes;
    struct gct_sgen_wording wordings[GCT_FIRST_FOREIGN_KIND];
    char buffer[BUFFER_BYTES + MAX_LINE_BYTES];
};

gct_sgen_printer *gct_sgen_printer_new(FILE *file, const struct gct_sgen_release *release,
                                       const struct gct_sgen_query *query)
{
    gct_sgen_printer *printer = g_new(gct_sgen_printer, 1);
    printer->file = file;
    printer->style = release->style;
    printer->marks_selected = query->all;
    printer->has_signed_32_bit_sizes = query->arithmetic.word_bits == 32;
    for (unsigned kind = 0; kind < GCT_FIRST_FOREIGN_KIND; kind++)
        gct_sgen_word_kind(release, kind, &printer->wordings[kind]);
    return printer;
}

#define PUT(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

static char *put_worker(char *out, enum gct_sgen_style style, unsigned worker)
{
    char *end = out + (style >= GCT_STYLE_WIDE_WORKER ? 3 : 1);
    memset(out, ' ', 3);
    if (worker == 0)
        return end;
    *out++ = 'w';
    if (style >= GCT_STYLE_WIDE_WORKER)
        out = gct_put_unsigned(out, worker);
    *out = ' ';
    return MAX(out, end);
}

static char *put_prefix(char *out, const gct_sgen_printer *printer, const struct gct_sgen_row *row,
                        bool is_indented)
{
    if (printer->style >= GCT_STYLE_NUMBER)
        out = PUT(gct_put_aligned(out, row->event->entry, NUMBER_COLUMNS), " ");
    if (printer->marks_selected) {
        *out++ = row->selected ? '*' : ' ';
        *out++ = ' ';
    }
    if (printer->style < GCT_STYLE_WORKER)
        return out;
    out = put_worker(out, printer->style, row->event->worker);
    memset(out, ' ', 3);
    return out + (is_indented ? 3 : 1);
}

static char *put_percentage(char *out, int64_t part, int64_t whole)
{
    /* This is what glibc prints on x86, where Mono's reference output was made. */
    if (part == 0 && whole == 0)
        return PUT(out, "-nan%");
    return out + snprintf(out, MAX_PERCENT_BYTES, "%.2f%%", 100.0 * (double)part / (double)whole);
}

static char *put_cards(char *out, const struct gct_sgen_field *fields,
                       const struct gct_event *event)
{
    int64_t total =
        (int64_t)(gct_sgen_value(&fields[0], event) + gct_sgen_value(&fields[2], event));
    int64_t marked =
        (int64_t)(gct_sgen_value(&fields[1], event) + gct_sgen_value(&fields[3], event));
    out = gct_put_signed(PUT(out, "total "), total);
    out = gct_put_signed(PUT(out, " marked "), marked);
    return put_percentage(PUT(out, " "), marked, total);
}

static char *put_size(char *out, const gct_sgen_printer *printer, uint64_t size)
{
    if (printer->style < GCT_STYLE_ANY_WORD)
        return gct_put_unsigned(out, size);
    return gct_put_signed(out, printer->has_signed_32_bit_sizes ? (int32_t)size : (int64_t)size);
}

static char *put_value(char *out, const gct_sgen_printer *printer, enum gct_sgen_action action,
                       const struct gct_sgen_field *field, const struct gct_event *event)
{
    uint64_t value = gct_sgen_value(field, event);
    if (action == GCT_SAY_POINTER)
        return printer->style < GCT_STYLE_ANY_WORD && value == 0 ? PUT(out, "(nil)")
                                                                 : gct_put_hex(out, value);
    if (action == GCT_SAY_SIZE)
        return put_size(out, printer, value);
    if (action == GCT_SAY_INTEGER)
        return gct_put_signed(out, (int64_t)value);
    if (action == GCT_SAY_FLAG)
        return value ? PUT(out, "true") : PUT(out, "false");
    if (action == GCT_SAY_CARDS)
        return put_cards(out, field, event);
    int64_t whole = (int64_t)gct_sgen_value(field + 1, event);
    return whole == 0 ? PUT(out, "0.00%") : put_percentage(out, (int64_t)value, whole);
}

/* Returns NULL if the line ends here. */
static __attribute__((noinline)) char *take_step(char *out, const gct_sgen_printer *printer,
                                                 const struct gct_sgen_row *row,
                                                 const struct gct_sgen_step *step)
{
    const struct gct_sgen_wording *wording = &printer->wordings[row->event->kind];
    const struct gct_sgen_field *field = &wording->shape.fields[step->field];
    if (step->action == GCT_SAY_NO_MORE)
        return NULL;
    if (step->action == GCT_END_IF_NULL)
        return gct_sgen_value(field, row->event) == 0 ? NULL : out;
    unsigned hit_by = wording->takes_colour && row->hit_by ? row->hit_by[step->index] : 0;
    if (hit_by)
        out = PUT(gct_put_unsigned(PUT(out, "\033["), 31 + (hit_by - 1) % COLOURS), "m");
    out = put_value(out, printer, step->action, field, row->event);
    return hit_by ? PUT(out, "\033[0m") : out;
}

static char *put_line(char *out, const gct_sgen_printer *printer, const struct gct_sgen_row *row)
{
    const struct gct_sgen_wording *wording = &printer->wordings[row->event->kind];
    const gct_value *values = row->event->as.values;
    /* Nearly every step is an uncoloured pointer or size that every reader prints alike.
     * Printing those directly saves about a fifth of the time of `--all`. */
    bool is_plain = !row->hit_by;
    out = put_prefix(out, printer, row, wording->is_indented);
    for (const struct gct_sgen_step *step = wording->steps; step->action != GCT_END; step++) {
        unsigned action = step->action;
        uint64_t value = step->index < GCT_MAX_FIELDS ? values[step->index].u : 0;
        out = (char *)memcpy(out, step->words, sizeof step->words) + step->length;
        if (is_plain && action == GCT_SAY_POINTER && value != 0) {
            out = gct_put_hex(out, value);
        } else if (is_plain && action == GCT_SAY_SIZE && value < GCT_EIGHT_DIGITS) {
            out = gct_put_unsigned(out, value);
        } else {
            char *end = take_step(out, printer, row, step);
            if (!end)
                break;
            out = end;
        }
    }
    return PUT(out, "\n");
}

bool gct_sgen_print_rows(void *state, const struct gct_sgen_row *rows, size_t count)
{
    gct_sgen_printer *printer = state;
    for (size_t next = 0; next < count;) {
        char *out = printer->buffer;
        while (next < count && out < printer->buffer + BUFFER_BYTES)
            out = put_line(out, printer, &rows[next++]);
        fwrite(printer->buffer, 1, (size_t)(out - printer->buffer), printer->file);
    }
    return !ferror(printer->file);
}

bool gct_sgen_print_pause(void *state, const struct gct_sgen_pause *pause)
{
    const gct_sgen_printer *printer = state;
    fprintf(printer->file, "pause-time %" PRId64 " %d", pause->generation, pause->concurrent);
    if (printer->style >= GCT_STYLE_COLOUR)
        fprintf(printer->file, " %d", pause->finishes);
    fprintf(printer->file, " %" PRId64 " %" PRId64 "\n", pause->duration, pause->start);
    return !ferror(printer->file);
}
