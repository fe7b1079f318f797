/* The table of the sites that allocate, hold and grow most. */
#include "output/screen/fitting.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"
#include "report/live.h"

#define MARKER_WIDTH 2
#define LEAST_FRAME_WIDTH 24
#define FIGURE_COLUMNS GCT_SITES_TYPE

static const struct {
    const char *label;
    int width;
    int least_table_width; /* a narrower table has the column only if it is sorted by it */
} columns[GCT_SITE_COLUMN_COUNT] = {
    [GCT_SITES_GROWTH] = {"Growth", 10, 48},
    [GCT_SITES_HELD] = {"Held", 8, 40},
    [GCT_SITES_ALLOCATED] = {"Allocated", 10, 60},
    [GCT_SITES_RATE] = {"Rate", 10, 100},
    [GCT_SITES_TYPE] = {"Type", 0, 76},
    [GCT_SITES_NAME] = {"Site", 0, 0},
};

/* A column that is left out has the width 0. */
struct widths {
    int of[GCT_SITE_COLUMN_COUNT];
    bool shows_callers;
    bool needs_lines;
};

static const char *type_of(const struct gct_live_row *row)
{
    const char *type = gct_live_type_label(row);
    return type ? type : "-";
}

static struct widths measure(struct gct_area area, const struct gct_screen_state *state)
{
    const gct_live_view *view = state->shown->view;
    struct widths widths = {.shows_callers = view->by == GCT_ALLOCS_BY_STACK,
                            .needs_lines = view->by != GCT_ALLOCS_BY_SITE};
    int room = area.width - MARKER_WIDTH;
    for (unsigned i = 0; i < FIGURE_COLUMNS; i++) {
        if (area.width >= columns[i].least_table_width || state->order == i) {
            widths.of[i] = columns[i].width;
            room -= columns[i].width + 2;
        }
    }
    if (!gct_is_by_code(view->by)) {
        widths.of[GCT_SITES_TYPE] = room;
        return widths;
    }
    if (area.width >= columns[GCT_SITES_TYPE].least_table_width || state->order == GCT_SITES_TYPE) {
        /* All rows are measured, so that scrolling does not move the columns. */
        int most = room * 3 / 10;
        int widest = (int)strlen("vType");
        for (guint i = 0; i < view->rows->len && widest < most; i++)
            widest = MAX(widest, gct_text_width(area.canvas, type_of(gct_live_row_at(view, i))));
        widths.of[GCT_SITES_TYPE] = MIN(widest, most);
    }
    widths.of[GCT_SITES_NAME] = area.width;
    return widths;
}

static void draw_header(struct gct_area line, struct widths widths, enum gct_site_column order)
{
    gct_take_left(&line, MARKER_WIDTH);
    for (unsigned i = 0; i < GCT_SITE_COLUMN_COUNT; i++) {
        if (widths.of[i] <= 0)
            continue;
        struct gct_area column = gct_take_column(&line, widths.of[i]);
        bool is_figure = i < FIGURE_COLUMNS;
        const char *arrow = is_figure ? gct_symbol(line, "▼", "v") : gct_symbol(line, "▲", "^");
        g_autofree char *label = g_strconcat(columns[i].label, i == order ? arrow : "", NULL);
        (is_figure ? gct_write_right
                   : gct_write)(&column, i == order ? GCT_STYLE_KEY : GCT_STYLE_FAINT, label);
    }
}

/* Rows that are stacks may differ only in their callers, so these follow as far as there is room.
 */
static void write_frames(struct gct_area *line, enum gct_style style,
                         const struct gct_live_row *row)
{
    GPtrArray *frames = row->stacks[0].frames;
    guint site = 0;
    g_ptr_array_find(frames, row->site, &site);
    int most = MAX(line->width / 3, LEAST_FRAME_WIDTH);
    for (guint i = site; i < frames->len && line->width > (i > site ? LEAST_FRAME_WIDTH / 2 : 0);
         i++) {
        gct_write(line, GCT_STYLE_FAINT, i > site ? " <- " : "");
        int rest = MAX(line->width - most, 0);
        line->width -= rest;
        gct_write_location(line, style, frames->pdata[i], true);
        line->width += rest;
    }
}

static void draw_row(struct gct_area line, struct widths widths, const struct gct_live_row *row,
                     bool is_selected)
{
    struct gct_area whole = line;
    struct gct_area marker = gct_take_left(&line, MARKER_WIDTH);
    const gct_figure_text figures[FIGURE_COLUMNS] = {
        [GCT_SITES_GROWTH] = gct_growth_text(row),
        [GCT_SITES_HELD] = gct_bytes_text(row->held_bytes),
        [GCT_SITES_ALLOCATED] = gct_bytes_text(row->allocated_bytes),
        [GCT_SITES_RATE] = gct_rate_text(row->bytes_per_second)};
    for (unsigned i = 0; i < FIGURE_COLUMNS; i++)
        if (widths.of[i] > 0)
            gct_write_figure(&line, widths.of[i],
                             i == GCT_SITES_GROWTH ? gct_growth_style(row) : GCT_STYLE_PLAIN,
                             figures[i].text);
    enum gct_style style = gct_is_growing(row) ? GCT_STYLE_STRONG : GCT_STYLE_PLAIN;
    if (widths.of[GCT_SITES_TYPE] > 0) {
        struct gct_area column = gct_take_column(&line, widths.of[GCT_SITES_TYPE]);
        gct_write_name(&column, style, type_of(row));
    }
    if (widths.shows_callers && row->stack_count > 0 && row->stacks[0].frames->len > 0)
        write_frames(&line, style, row);
    else if (widths.of[GCT_SITES_NAME] > 0)
        gct_write_location(&line, style, row->site, widths.needs_lines);
    if (is_selected) {
        gct_write(&marker, GCT_STYLE_PLAIN, ">");
        gct_reverse(whole);
    }
}

static void draw_heading(struct gct_area area, const gct_live_view *view, struct gct_viewport port)
{
    static const char *const titles[GCT_ALLOCS_GROUPINGS] = {[GCT_ALLOCS_BY_TYPE] = "Types",
                                                             [GCT_ALLOCS_BY_SITE] = "Sites",
                                                             [GCT_ALLOCS_BY_THREAD] = "Threads",
                                                             [GCT_ALLOCS_BY_LINE] = "Lines",
                                                             [GCT_ALLOCS_BY_STACK] = "Stacks"};
    struct gct_area line = gct_start_heading(&area, titles[view->by]);
    gct_write_whole(&line, GCT_STYLE_PLAIN, " allocated %s",
                    gct_bytes_text(view->allocated_bytes).text);
    gct_write_whole(&line, GCT_STYLE_PLAIN, ", held %s", gct_bytes_text(view->held_bytes).text);
    if (view->omitted_rows > 0)
        gct_write_whole(&line, GCT_STYLE_FAINT, " (%s more not listed)",
                        gct_count_text(view->omitted_rows).text);
    gct_end_heading(line, port);
}

/* A new order shows its first rows, and the selection stays on its own row. If that is out of
 * sight, it is shown at the table's edge, with a line of dots for the rows between. */
static void draw_distant_selection(struct gct_area *area, struct widths widths,
                                   const struct gct_screen_state *state, bool is_above)
{
    struct gct_area (*take)(struct gct_area *, int) = is_above ? gct_take_top : gct_take_bottom;
    draw_row(take(area, 1), widths, gct_live_row_at(state->shown->view, (size_t)state->selected),
             true);
    struct gct_area dots = take(area, area->height > 1);
    gct_write_whole(&dots, GCT_STYLE_FAINT, "  %s the selection is row %d",
                    gct_symbol(dots, "…", "..."), state->selected + 1);
}

struct gct_viewport gct_draw_sites(struct gct_area area, const struct gct_screen_state *state)
{
    const gct_live_view *view = state->shown->view;
    struct widths widths = measure(area, state);
    struct gct_area heading = gct_take_top(&area, area.height > 2);
    draw_header(gct_take_top(&area, area.height > 1), widths, state->order);
    struct gct_viewport port = gct_viewport_at(state->first_row, area.height, (int)view->rows->len);
    int first = port.first;
    if (port.total == 0) {
        gct_take_left(&area, MARKER_WIDTH);
        gct_write_sentence(&area, GCT_STYLE_FAINT,
                           view->is_catching_up ? "Reading the trace..."
                                                : "The trace shows no allocations.");
    } else if (state->selected < first || state->selected >= first + port.lines) {
        draw_distant_selection(&area, widths, state, state->selected < first);
        first += state->selected < first ? port.lines - area.height : 0;
    }
    draw_heading(heading, view, (struct gct_viewport){first, area.height, port.total});
    for (int i = first; i < port.total && area.height > 0; i++)
        draw_row(gct_take_top(&area, 1), widths, gct_live_row_at(view, (size_t)i),
                 i == state->selected);
    return port;
}
