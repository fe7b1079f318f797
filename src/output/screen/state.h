/* What the user has chosen to see, and how keys and new figures change that. Nothing here draws. */
#ifndef GCT_OUTPUT_SCREEN_STATE_H
#define GCT_OUTPUT_SCREEN_STATE_H

#include "analyze/live/view.h"
#include "output/screen/canvas.h"
#include "report/table.h"

/* A view and the notices that go with it. It is counted by references. */
typedef struct {
    gct_live_view *view;
    gct_result *notices;
} gct_figures;

/* Takes over both arguments. */
gct_figures *gct_figures_new(gct_live_view *view, gct_result *notices);

enum gct_page { GCT_PAGE_OVERVIEW, GCT_PAGE_STACK, GCT_PAGE_PAUSES, GCT_PAGE_INFO, GCT_PAGE_HELP };

/* The columns of the table of sites, from left to right. The first ones are the model's orders. */
enum gct_site_column {
    GCT_SITES_GROWTH = GCT_LIVE_BY_GROWTH,
    GCT_SITES_HELD = GCT_LIVE_BY_HELD,
    GCT_SITES_ALLOCATED = GCT_LIVE_BY_ALLOCATED,
    GCT_SITES_RATE = GCT_LIVE_BY_RATE,
    GCT_SITES_TYPE = GCT_LIVE_ORDERS,
    GCT_SITES_NAME,
    GCT_SITE_COLUMN_COUNT
};

/* The part of a list that is on the screen. */
struct gct_viewport {
    int first;
    int lines; /* how many there is room for */
    int total;
};

struct gct_screen_state {
    const char *trace; /* its path */
    gct_figures *latest;
    gct_figures *shown; /* the latest ones, unless the view is frozen; its rows are in `order` */
    bool is_frozen;

    enum gct_page page;
    enum gct_site_column order;
    /* Until the user moves, sorts or opens a row, the selection is whichever row is at the top. */
    bool has_chosen_row;
    int selected;  /* an index into the shown rows, if there are any */
    int first_row; /* of the table */

    /* On the page of a stack, these are the newest shown figures that have its row. */
    gct_figures *opened;
    int opened_row;
    unsigned stack;

    int first_line;               /* of any page but the overview */
    struct gct_viewport viewport; /* of the page as it was last drawn; the caller sets it */

    char *message; /* the answer to a key, or NULL */
    enum gct_style message_style;
};

/* What a key asks for beyond a change of the state. */
enum gct_screen_action { GCT_SCREEN_STAY, GCT_SCREEN_TAKE_SNAPSHOT, GCT_SCREEN_QUIT };

/* Both take over `figures`. `trace` must outlive the state. */
void gct_screen_init(struct gct_screen_state *state, const char *trace, enum gct_live_order order,
                     gct_figures *figures);
void gct_screen_update(struct gct_screen_state *state, gct_figures *figures);
void gct_screen_clear(struct gct_screen_state *state);

/* `key` is a character or an `enum gct_key`. */
enum gct_screen_action gct_screen_press(struct gct_screen_state *state, int key);

/* Shows a message until the next key. */
void gct_screen_say(struct gct_screen_state *state, enum gct_style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Returns the viewport that starts as near to `first` as it can without wasting lines. */
static inline struct gct_viewport gct_viewport_at(int first, int lines, int total)
{
    return (struct gct_viewport){MAX(MIN(first, total - lines), 0), lines, total};
}

#endif
