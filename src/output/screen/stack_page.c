/* The stack of a row, and the page that shows it with all the row's figures. */
#include "output/screen/fitting.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"
#include "report/source_cells.h"
#include "trace/sites.h"

#include <inttypes.h>

#define NUMBER_WIDTH 4
#define LABEL_WIDTH 9
/* On a lower page, the stack gets all the lines. */
#define LEAST_HEIGHT_FOR_FIGURES 12
#define MOST_NAME_LINES 3

/* Returns "file:line" with the file's whole path, which the caller frees, or NULL. */
static char *place_of(const struct gct_location *frame)
{
    if (!frame || !frame->file)
        return NULL;
    return frame->line > 0 ? g_strdup_printf("%s:%" PRIu32, frame->file, frame->line)
                           : g_strdup(frame->file);
}

static const char *function_of(const struct gct_location *frame)
{
    return frame ? frame->function : GCT_UNKNOWN_SITE;
}

/* The functions get the room that they need, but leave enough for the files without their folders.
 */
static int measure_functions(struct gct_area area, const GPtrArray *frames)
{
    int functions = 0;
    int places = 0;
    for (guint i = 0; i < frames->len; i++) {
        g_autofree char *place = place_of(frames->pdata[i]);
        const char *base = place ? strrchr(place, '/') : NULL;
        functions = MAX(functions, gct_text_width(area.canvas, function_of(frames->pdata[i])));
        if (place)
            places = MAX(places, gct_text_width(area.canvas, base ? base : place) + 4);
    }
    int room = area.width - NUMBER_WIDTH - 2;
    return MIN(functions, room - MIN(places, room / 2));
}

static void draw_frame(struct gct_area line, int function_width, int index,
                       const struct gct_location *frame)
{
    gct_write_figure(&line, NUMBER_WIDTH, GCT_STYLE_FAINT,
                     gct_count_text((uint64_t)index + 1).text);
    g_autofree char *place = place_of(frame);
    struct gct_area function = gct_take_column(&line, place ? function_width : line.width);
    bool is_own = frame && frame->role == GCT_ROLE_PROGRAM;
    gct_write_name(&function, is_own ? GCT_STYLE_STRONG : GCT_STYLE_PLAIN, function_of(frame));
    if (place)
        gct_write_path(&line, GCT_STYLE_PLAIN, place);
}

struct gct_viewport gct_draw_stack(struct gct_area area, const struct gct_live_row *row,
                                   unsigned stack, int first)
{
    struct gct_area heading = gct_start_heading(&area, "Stack");
    const GPtrArray *frames = stack < row->stack_count ? row->stacks[stack].frames : NULL;
    struct gct_viewport port = gct_viewport_at(first, area.height, frames ? (int)frames->len : 0);
    if (frames) {
        gct_write_whole(&heading, GCT_STYLE_STRONG, " %u of %u", stack + 1, row->stack_count);
        gct_write_whole(&heading, GCT_STYLE_PLAIN, " allocated %s",
                        gct_bytes_text(row->stacks[stack].allocated_bytes).text);
        gct_write_whole(&heading, GCT_STYLE_PLAIN, ", held %s",
                        gct_bytes_text(row->stacks[stack].held_bytes).text);
    }
    gct_end_heading(heading, port);
    if (port.total == 0) {
        gct_take_left(&area, 2);
        gct_write_sentence(&area, GCT_STYLE_FAINT, "The trace has no stack for this row.");
        return port;
    }
    int function_width = measure_functions(area, frames);
    for (int i = port.first; i < port.total && area.height > 0; i++)
        draw_frame(gct_take_top(&area, 1), function_width, i, frames->pdata[i]);
    return port;
}

static struct gct_area start_fact(struct gct_area *area, const char *label)
{
    struct gct_area line = gct_take_top(area, 1);
    gct_take_left(&line, 2);
    struct gct_area column = gct_take_column(&line, LABEL_WIDTH);
    gct_write(&column, GCT_STYLE_FAINT, label);
    return line;
}

/* The table may have shortened the name, so this gives it several lines. */
static void draw_name(struct gct_area *area, const char *label, const char *name)
{
    struct gct_area line = start_fact(area, label);
    g_autoptr(GPtrArray) lines = gct_wrap(line, name);
    if (lines->len > MOST_NAME_LINES) {
        gct_write_name(&line, GCT_STYLE_STRONG, name);
        return;
    }
    for (guint i = 0; i < lines->len; i++) {
        line = i > 0 ? start_fact(area, "") : line;
        gct_write(&line, GCT_STYLE_STRONG, lines->pdata[i]);
    }
}

static void draw_growth(struct gct_area line, const struct gct_live_row *row)
{
    if (!gct_is_growing(row)) {
        gct_write(&line, GCT_STYLE_PLAIN, row->growth_bytes == 0 ? "none that stands out" : "-");
        return;
    }
    gct_write_whole(&line, gct_growth_style(row), "%s", gct_growth_text(row).text);
    gct_write_whole(&line, GCT_STYLE_PLAIN, " in the last %s",
                    gct_duration_text(row->growth_ns).text);
    gct_write_sentence(&line, GCT_STYLE_PLAIN,
                       row->is_growth_proven ? ", confirmed by full collections"
                                             : "; it may be promoted garbage");
}

static void draw_figures(struct gct_area *area, const struct gct_live_row *row)
{
    if (row->site)
        draw_name(area, "Site", row->site->function);
    g_autofree char *place = place_of(row->site);
    if (place) {
        struct gct_area line = start_fact(area, "Source");
        gct_write_path(&line, GCT_STYLE_PLAIN, place);
        if (row->other_lines > 0)
            gct_write_whole(&line, GCT_STYLE_PLAIN, " and %u more line%s", row->other_lines,
                            row->other_lines > 1 ? "s" : "");
    }
    if (row->type)
        draw_name(area, "Type", gct_type_beside(row->type, gct_name_of(row->site)));
    if (row->held_type)
        draw_name(area, "Most held", row->held_type);

    struct gct_area line = start_fact(area, "Allocated");
    gct_write_whole(&line, GCT_STYLE_PLAIN, "%s", gct_bytes_text(row->allocated_bytes).text);
    if (row->allocated_count != GCT_LIVE_UNKNOWN)
        gct_write_whole(&line, GCT_STYLE_PLAIN, " in %s object%s",
                        gct_count_text(row->allocated_count).text,
                        row->allocated_count == 1 ? "" : "s");
    if (row->bytes_per_second != GCT_LIVE_UNKNOWN)
        gct_write_whole(&line, GCT_STYLE_PLAIN, ", lately %s",
                        gct_rate_text(row->bytes_per_second).text);
    line = start_fact(area, "Held");
    gct_write_whole(&line, GCT_STYLE_PLAIN, "%s", gct_bytes_text(row->held_bytes).text);
    if (row->live_bytes != GCT_LIVE_UNKNOWN)
        gct_write_whole(&line, GCT_STYLE_PLAIN, "; the last full collection kept %s",
                        gct_bytes_text(row->live_bytes).text);
    draw_growth(start_fact(area, "Growth"), row);
}

struct gct_viewport gct_draw_opened_row(struct gct_area area, const struct gct_screen_state *state)
{
    const gct_live_view *view = state->opened->view;
    const struct gct_live_row *row = gct_live_row_at(view, (size_t)state->opened_row);
    if (area.height >= LEAST_HEIGHT_FOR_FIGURES) {
        struct gct_area heading = gct_start_heading(&area, "Row");
        gct_write_whole(&heading, GCT_STYLE_STRONG, " %d of %u", state->opened_row + 1,
                        view->rows->len);
        if (state->opened != state->shown)
            gct_write_whole(&heading, GCT_STYLE_WARNING, " as of %s, when it last had this stack",
                            gct_clock_text(view->now_ns).text);
        gct_end_heading(heading, (struct gct_viewport){0});
        draw_figures(&area, row);
    }
    return gct_draw_stack(area, row, state->stack, state->first_line);
}
