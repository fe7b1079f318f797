/* Shares the lines of the screen among the panels. As the screen gets lower, the selected row's
 * stack goes first, then the pauses and the charts, and the table of sites last. */
#include "output/screen/layout.h"

#include "output/screen/fitting.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"
#include "report/notice.h"

/* The remarks above the keys take at most a line in so many. */
#define LINES_PER_REMARK 12
#define MOST_MESSAGE_LINES 3

/* How many lines each panel gets on a screen of at least some height. The table gets the rest. */
static const struct share {
    int least_height;
    int charts;
    int pauses;
    int stack;
    int gap;
} shares[] = {
    {56, 12, 9, 9, 1}, {46, 10, 7, 7, 1}, {36, 8, 7, 0, 1}, {28, 7, 5, 0, 0}, {22, 6, 4, 0, 0},
    {17, 4, 3, 0, 0},  {12, 1, 2, 0, 0},  {7, 1, 0, 0, 0},  {0, 0, 0, 0, 0},
};

static struct gct_viewport draw_overview(struct gct_area area, const struct gct_screen_state *state)
{
    const gct_live_view *view = state->shown->view;
    const struct share *share = shares;
    while (area.canvas->height < share->least_height)
        share++;
    gct_take_top(&area, share->gap);
    gct_draw_charts(gct_take_top(&area, share->charts), view);
    gct_take_top(&area, share->gap);
    gct_draw_pauses(gct_take_top(&area, share->pauses), view, GCT_NO_SCROLLING);
    gct_take_top(&area, share->gap);
    if (view->rows->len > 0) {
        /* The stack also gets the lines that the table has no rows for. */
        int spare = area.height - (int)view->rows->len - 2 - share->gap;
        int lines = share->stack > 0 ? MAX(share->stack, spare) : 0;
        gct_draw_stack(gct_take_bottom(&area, lines),
                       gct_live_row_at(view, (size_t)state->selected), 0, 0);
        gct_take_bottom(&area, lines > 0 ? share->gap : 0);
    }
    return gct_draw_sites(area, state);
}

static void draw_message(struct gct_area *area, enum gct_style style, const char *text)
{
    g_autoptr(GPtrArray) lines = gct_wrap(*area, text);
    int most = CLAMP(area->height / 3, 1, MOST_MESSAGE_LINES);
    struct gct_area place = gct_take_bottom(area, MIN((int)lines->len, most));
    for (guint i = 0; place.height > 0; i++) {
        struct gct_area line = gct_take_top(&place, 1);
        bool is_cut = place.height == 0 && i + 1 < lines->len;
        g_autofree char *words = g_strconcat(lines->pdata[i], is_cut ? " " : NULL,
                                             is_cut ? lines->pdata[i + 1] : NULL, NULL);
        gct_write_sentence(&line, style, words);
    }
}

/* Each notice gets one line. The last line points to the page that has all of them in full. */
static void draw_notices(struct gct_area *area, const gct_result *result, int most)
{
    int count = (int)result->notices->len;
    struct gct_area place = gct_take_bottom(area, MIN(count, most));
    bool is_any_cut = false;
    for (int i = 0; place.height > 0; i++) {
        struct gct_area line = gct_take_top(&place, 1);
        const char *text = gct_notice_at(result, (size_t)i)->text;
        gct_write(&line, GCT_STYLE_WARNING, "! ");
        is_any_cut |= gct_text_width(line.canvas, text) > line.width;
        if (place.height == 0 && (is_any_cut || i + 1 < count)) {
            g_autofree char *pointer =
                count > 1 ? g_strdup_printf(" (i: %d notices)", count) : g_strdup(" (i: more)");
            gct_write_right(&line, GCT_STYLE_KEY, pointer);
        }
        gct_write_sentence(&line, GCT_STYLE_PLAIN, text);
    }
}

/* The title says it in one word, which is easy to miss on a screen that has merely stopped moving.
 */
static void draw_ending(struct gct_area *area, const struct gct_screen_state *state)
{
    static const char *const endings[] = {
        [GCT_LIVE_ENDED] = "The recording has ended.",
        [GCT_LIVE_COPIED] = "This is a copy of a recording, and does not grow.",
        [GCT_LIVE_KILLED] = "The program was killed, or called _exit or exec.",
        [GCT_LIVE_FAILED] = "The recorder has failed, or the trace was cut."};
    const gct_live_view *view = state->latest->view;
    if (view->state == GCT_LIVE_RECORDING || view->is_catching_up)
        return;
    struct gct_area line = gct_take_bottom(area, 1);
    bool is_mishap = view->state == GCT_LIVE_KILLED || view->state == GCT_LIVE_FAILED;
    gct_write_sentence(&line, is_mishap ? GCT_STYLE_ALERT : GCT_STYLE_WARNING,
                       endings[view->state]);
    gct_write_whole(&line, GCT_STYLE_PLAIN, " %s",
                    state->shown == state->latest ? "These are the final figures."
                                                  : "Press f for the final figures.");
}

struct gct_viewport gct_lay_out(gct_canvas *canvas, const struct gct_screen_state *state)
{
    struct gct_area area = gct_whole_canvas(canvas);
    gct_draw_title_bar(gct_take_top(&area, 1), state);
    gct_draw_key_bar(gct_take_bottom(&area, 1), state);
    int remarks = canvas->height / LINES_PER_REMARK;
    if (state->message)
        draw_message(&area, state->message_style, state->message);
    if (remarks > 0)
        draw_ending(&area, state);

    switch (state->page) {
    case GCT_PAGE_STACK:
        return gct_draw_opened_row(area, state);
    case GCT_PAGE_PAUSES:
        return gct_draw_pauses(area, state->shown->view, state->first_line);
    case GCT_PAGE_INFO:
        return gct_draw_info(area, state);
    case GCT_PAGE_HELP:
        return gct_draw_help(area, state->first_line);
    case GCT_PAGE_OVERVIEW:
        break;
    }
    draw_notices(&area, state->shown->notices, remarks > 1 ? remarks - 1 : remarks);
    return draw_overview(area, state);
}
