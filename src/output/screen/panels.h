/* The panels that layout.c arranges on the screen. Each fills the area that it is given, as well as
 * its size allows. One that shows a list returns which part of it is on the screen. */
#ifndef GCT_OUTPUT_SCREEN_PANELS_H
#define GCT_OUTPUT_SCREEN_PANELS_H

#include "output/screen/state.h"

/* Each of these is one line: the process and its state, and the keys that apply. */
void gct_draw_title_bar(struct gct_area line, const struct gct_screen_state *state);
void gct_draw_key_bar(struct gct_area line, const struct gct_screen_state *state);

/* The charts of the whole run, side by side. On one line there are only their latest figures. */
void gct_draw_charts(struct gct_area area, const gct_live_view *view);

/* `first` is GCT_NO_SCROLLING for a list that has only the latest pauses. */
#define GCT_NO_SCROLLING (-1)
struct gct_viewport gct_draw_pauses(struct gct_area area, const gct_live_view *view, int first);

struct gct_viewport gct_draw_sites(struct gct_area area, const struct gct_screen_state *state);

/* One of a row's stacks, under a heading. */
struct gct_viewport gct_draw_stack(struct gct_area area, const struct gct_live_row *row,
                                   unsigned stack, int first);

/* These are whole pages. */
struct gct_viewport gct_draw_opened_row(struct gct_area area, const struct gct_screen_state *state);
struct gct_viewport gct_draw_info(struct gct_area area, const struct gct_screen_state *state);
struct gct_viewport gct_draw_help(struct gct_area area, int first);

#endif
