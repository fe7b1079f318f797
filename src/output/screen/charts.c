/* The charts of the heap, the resident size, the rate of allocation and the pauses. Each covers the
 * whole run, and its scale goes from 0 to the highest value that it shows. */
#include "output/screen/fitting.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"

#include <stddef.h>

#define EIGHTHS 8
/* A narrower chart has no room for its title. */
#define LEAST_WIDTH 20
/* The title of the heap has two figures. */
#define HEAP_EXTRA_WIDTH 4
#define WIDTH_FOR_PAUSES 140

struct series {
    size_t offset; /* of its member in struct gct_live_point */
    bool is_size;  /* a size holds until the next one is known */
    bool is_mean;  /* a column shows the mean of its points, and not the highest */
};

struct chart {
    const char *title;
    uint64_t latest;
    gct_figure_text (*word)(uint64_t value);
    enum gct_style style;
    struct series whole;
    const struct series *part; /* if it is known, the rest of the whole is drawn lighter */
};

#define SERIES(member, ...)                                  \
    {                                                        \
        offsetof(struct gct_live_point, member), __VA_ARGS__ \
    }

/* Returns a value for each column, which the caller frees. */
static uint64_t *resample(const gct_live_view *view, struct series series, unsigned columns)
{
    uint64_t *values = g_new(uint64_t, columns);
    uint64_t last = GCT_LIVE_UNKNOWN;
    for (unsigned x = 0; x < columns; x++) {
        unsigned first = x * view->point_count / columns;
        unsigned end =
            MIN(MAX((x + 1) * view->point_count / columns, first + 1), view->point_count);
        uint64_t highest = 0;
        double sum = 0;
        unsigned known = 0;
        for (unsigned i = first; i < end; i++) {
            uint64_t value = G_STRUCT_MEMBER(uint64_t, &view->points[i], (glong)series.offset);
            if (value == GCT_LIVE_UNKNOWN)
                continue;
            last = series.is_size ? value : GCT_LIVE_UNKNOWN;
            highest = MAX(highest, value);
            sum += (double)value;
            known++;
        }
        bool is_mean = series.is_mean && known > 1 && sum / known < (double)highest;
        values[x] = known == 0 ? last : is_mean ? (uint64_t)(sum / known) : highest;
    }
    return values;
}

static uint64_t highest_of(const uint64_t *values, int count)
{
    uint64_t highest = GCT_LIVE_UNKNOWN;
    for (int x = 0; x < count; x++)
        if (values[x] != GCT_LIVE_UNKNOWN && (highest == GCT_LIVE_UNKNOWN || values[x] > highest))
            highest = values[x];
    return highest;
}

/* Returns the height of a bar in eighths of a line. Only 0 has no height. */
static int height_of(uint64_t value, uint64_t top, int lines)
{
    if (value == GCT_LIVE_UNKNOWN || value == 0)
        return 0;
    return MAX((int)((double)value / (double)top * lines * EIGHTHS + 0.5), 1);
}

static void draw_bar(struct gct_area column, enum gct_style style, int solid, int light)
{
    static const char *const blocks[EIGHTHS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[EIGHTHS] = {"_", "_", "=", "=", "=", "#", "#", "#"};
    for (; column.height > 0; solid -= EIGHTHS, light -= EIGHTHS) {
        struct gct_area place = gct_take_bottom(&column, 1);
        int level = MIN(solid, EIGHTHS) - 1;
        if (solid > 0)
            gct_write(&place, style, gct_symbol(place, blocks[level], ascii[level]));
        else if (light >= EIGHTHS / 2)
            gct_write(&place, GCT_STYLE_FAINT, gct_symbol(place, "·", "."));
    }
}

/* The axis has the times of both ends, and the value at the top of the scale. */
static void draw_axis(struct gct_area line, const gct_live_view *view, const char *top)
{
    g_autofree char *scale = g_strdup_printf(" max %s ", top);
    gct_figure_text first = gct_clock_text(view->first_ns);
    gct_figure_text now = gct_clock_text(view->now_ns);
    if ((int)(strlen(first.text) + strlen(now.text)) + gct_text_width(line.canvas, scale) <=
        line.width) {
        gct_write(&line, GCT_STYLE_FAINT, first.text);
        gct_write_right(&line, GCT_STYLE_FAINT, now.text);
    }
    gct_take_left(&line, (line.width - gct_text_width(line.canvas, scale)) / 2);
    gct_write_whole(&line, GCT_STYLE_FAINT, "%s", scale);
}

static void draw_plot(struct gct_area area, const gct_live_view *view, const struct chart *chart)
{
    int width = area.width;
    uint64_t *whole = resample(view, chart->whole, (unsigned)width);
    uint64_t *part = resample(view, chart->part ? *chart->part : chart->whole, (unsigned)width);
    uint64_t top = highest_of((uint64_t[]){highest_of(whole, width), highest_of(part, width)}, 2);
    const uint64_t *solid = highest_of(part, width) == GCT_LIVE_UNKNOWN ? whole : part;
    if (top == GCT_LIVE_UNKNOWN) {
        gct_write_sentence(&area, GCT_STYLE_FAINT,
                           view->state == GCT_LIVE_RECORDING ? "no figures yet"
                                                             : "not in this trace");
    } else {
        draw_axis(gct_take_bottom(&area, 1), view, chart->word(top).text);
        for (int x = 0; x < width; x++)
            draw_bar(gct_take_left(&area, 1), chart->style, height_of(solid[x], top, area.height),
                     height_of(whole[x], top, area.height));
    }
    g_free(whole);
    g_free(part);
}

static void draw_chart(struct gct_area area, const gct_live_view *view, const struct chart *chart)
{
    struct gct_area title = gct_take_top(&area, 1);
    gct_write(&title, GCT_STYLE_PLAIN, chart->title);
    bool has_part = chart->part && view->used_bytes != GCT_LIVE_UNKNOWN;
    if (!has_part || chart->latest != GCT_LIVE_UNKNOWN)
        gct_write_whole(&title, GCT_STYLE_STRONG, " %s", chart->word(chart->latest).text);
    if (has_part)
        gct_write_whole(&title, GCT_STYLE_PLAIN, "%s %s used",
                        chart->latest == GCT_LIVE_UNKNOWN ? "" : ",",
                        gct_bytes_text(view->used_bytes).text);
    if (area.height > 0)
        draw_plot(area, view, chart);
}

void gct_draw_charts(struct gct_area area, const gct_live_view *view)
{
    static const struct series used = SERIES(used_bytes, .is_size = true);
    uint64_t last_pause_ns =
        view->recent_pause_count > 0 ? view->recent_pauses[0].duration_ns : GCT_LIVE_UNKNOWN;
    const struct chart charts[] = {
        {"Heap", view->heap_bytes, gct_bytes_text, GCT_STYLE_HEAP,
         SERIES(heap_bytes, .is_size = true), &used},
        {"Resident", view->resident_bytes, gct_bytes_text, GCT_STYLE_RESIDENT,
         SERIES(resident_bytes, .is_size = true), NULL},
        {"Allocation", view->bytes_per_second, gct_rate_text, GCT_STYLE_RATE,
         SERIES(bytes_per_second, .is_mean = true), NULL},
        {"Last pause", last_pause_ns, gct_duration_text, GCT_STYLE_WARNING,
         SERIES(max_pause_ns, .is_size = false), NULL},
    };
    int count =
        area.width >= WIDTH_FOR_PAUSES ? 4 : CLAMP((area.width + 2) / (LEAST_WIDTH + 2), 1, 3);
    int width = MAX((area.width - HEAP_EXTRA_WIDTH + 2) / count - 2, LEAST_WIDTH);
    int heap_width = area.width - (count - 1) * (width + 2);
    for (int i = 0; i < count; i++)
        draw_chart(gct_take_column(&area, i == 0 ? heap_width : width), view, &charts[i]);
}
