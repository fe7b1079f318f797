/* The small parts that every panel of the screen is made of: figures as text, and headings. */
#ifndef GCT_OUTPUT_SCREEN_PARTS_H
#define GCT_OUTPUT_SCREEN_PARTS_H

#include "output/screen/state.h"

/* A figure as text. It is returned by value, so it can be used in place as an argument. */
typedef struct {
    char text[40];
} gct_figure_text;

/* Each of these gives "-" for GCT_LIVE_UNKNOWN. */
gct_figure_text gct_bytes_text(uint64_t bytes);
gct_figure_text gct_rate_text(uint64_t bytes_per_second);
gct_figure_text gct_count_text(uint64_t count);
gct_figure_text gct_duration_text(uint64_t duration_ns);
/* The time since the recording began, as "4:07", "1:04:07" or "2d 1:04:07". */
gct_figure_text gct_clock_text(uint64_t time_ns);
/* "+3.00 MiB" for lasting growth, with "?" after it if it is unproven. No growth is "0". */
gct_figure_text gct_growth_text(const struct gct_live_row *row);

static inline bool gct_is_growing(const struct gct_live_row *row)
{
    return row->growth_bytes != 0 && row->growth_bytes != GCT_LIVE_UNKNOWN;
}

static inline enum gct_style gct_growth_style(const struct gct_live_row *row)
{
    return !gct_is_growing(row)    ? GCT_STYLE_FAINT
           : row->is_growth_proven ? GCT_STYLE_ALERT
                                   : GCT_STYLE_WARNING;
}

/* Writes as gct_write does, but only if all of the text fits, since half a number would mislead. */
void gct_write_whole(struct gct_area *area, enum gct_style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Takes a column of this width and the gap after it from `line`, and puts `text` at its right. */
void gct_write_figure(struct gct_area *line, int width, enum gct_style style, const char *text);

/* Takes a column of this width and the gap after it from `line`, and returns the column. */
struct gct_area gct_take_column(struct gct_area *line, int width);

/* Writes a location's function, and its file and line as gct_write_site does. `site` may be NULL.
 */
void gct_write_location(struct gct_area *area, enum gct_style style,
                        const struct gct_location *site, bool needs_line);

/* Starts a heading on the first line of `area`, and returns the rest of that line. The caller may
 * write more there, and then ends the heading. That says which part of a list is on the screen, if
 * `viewport` does not show all of it. */
struct gct_area gct_start_heading(struct gct_area *area, const char *title);
void gct_end_heading(struct gct_area line, struct gct_viewport viewport);

#endif
