/* Words figures with the units of the other commands, and draws headings; see parts.h. */
#include "output/screen/parts.h"

#include "output/screen/fitting.h"
#include "report/cell_text.h"
#include "trace/sites.h"

#define COLUMN_GAP 2

static gct_figure_text readable(const char *before, enum gct_cell_type type, uint64_t value,
                                const char *after)
{
    gct_figure_text figure = {"-"};
    if (value == GCT_LIVE_UNKNOWN)
        return figure;
    g_autoptr(GString) text = g_string_new(before);
    gct_append_readable(text, (struct gct_cell){type, {.u = value}});
    g_strlcpy(figure.text, g_string_append(text, after)->str, sizeof figure.text);
    return figure;
}

gct_figure_text gct_bytes_text(uint64_t bytes)
{
    return readable("", GCT_CELL_BYTES, bytes, "");
}

gct_figure_text gct_rate_text(uint64_t bytes_per_second)
{
    return readable("", GCT_CELL_BYTES, bytes_per_second, "/s");
}

gct_figure_text gct_count_text(uint64_t count)
{
    return readable("", GCT_CELL_COUNT, count, "");
}

gct_figure_text gct_duration_text(uint64_t duration_ns)
{
    return readable("", GCT_CELL_DURATION, duration_ns, "");
}

gct_figure_text gct_clock_text(uint64_t time_ns)
{
    gct_figure_text clock = {"-"};
    if (time_ns == GCT_LIVE_UNKNOWN)
        return clock;
    uint64_t whole = time_ns / 1000000000;
    unsigned seconds = (unsigned)(whole % 60);
    unsigned minutes = (unsigned)(whole / 60 % 60);
    unsigned hours = (unsigned)(whole / 3600 % 24);
    unsigned days = (unsigned)(whole / 86400);
    if (days > 0)
        g_snprintf(clock.text, sizeof clock.text, "%ud %u:%02u:%02u", days, hours, minutes,
                   seconds);
    else if (hours > 0)
        g_snprintf(clock.text, sizeof clock.text, "%u:%02u:%02u", hours, minutes, seconds);
    else
        g_snprintf(clock.text, sizeof clock.text, "%u:%02u", minutes, seconds);
    return clock;
}

gct_figure_text gct_growth_text(const struct gct_live_row *row)
{
    if (row->growth_bytes == 0)
        return (gct_figure_text){"0"};
    return readable("+", GCT_CELL_BYTES, row->growth_bytes, row->is_growth_proven ? "" : "?");
}

void gct_write_whole(struct gct_area *area, enum gct_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (gct_text_width(area->canvas, text) <= area->width)
        gct_write(area, style, text);
}

struct gct_area gct_take_column(struct gct_area *line, int width)
{
    struct gct_area column = gct_take_left(line, width);
    gct_take_left(line, COLUMN_GAP);
    return column;
}

void gct_write_figure(struct gct_area *line, int width, enum gct_style style, const char *text)
{
    struct gct_area column = gct_take_column(line, width);
    if (gct_text_width(column.canvas, text) <= column.width)
        gct_write_right(&column, style, text);
}

void gct_write_location(struct gct_area *area, enum gct_style style,
                        const struct gct_location *site, bool needs_line)
{
    if (site)
        gct_write_site(area, style, site->function, site->line > 0 ? site->short_file : NULL,
                       site->line, needs_line);
    else
        gct_write_name(area, style, GCT_UNKNOWN_SITE);
}

struct gct_area gct_start_heading(struct gct_area *area, const char *title)
{
    struct gct_area line = gct_take_top(area, 1);
    gct_draw_rule(gct_take_left(&line, 1));
    gct_take_left(&line, 1);
    gct_write(&line, GCT_STYLE_STRONG, title);
    return line;
}

void gct_end_heading(struct gct_area line, struct gct_viewport viewport)
{
    gct_take_left(&line, 1);
    if (viewport.total > viewport.lines && viewport.lines > 0) {
        g_autofree char *range = g_strdup_printf(" %d-%d of %d", viewport.first + 1,
                                                 viewport.first + viewport.lines, viewport.total);
        if (gct_text_width(line.canvas, range) <= line.width)
            gct_write_right(&line, GCT_STYLE_PLAIN, range);
    }
    gct_draw_rule(line);
}
