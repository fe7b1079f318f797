/* The two pages of running text: the help, and the totals with the notices in full. */
#include "output/screen/fitting.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"
#include "report/notice.h"

#include <inttypes.h>

#define LABEL_WIDTH 14
#define WIDEST_TEXT 110

/* A paragraph with a label at its left. The label may be empty, and so may both. */
struct entry {
    const char *label;
    const char *text;
};

static struct gct_viewport draw_entries(struct gct_area area, const char *title,
                                        const struct entry *entries, size_t count, int first)
{
    struct gct_area heading = gct_start_heading(&area, title);
    gct_take_left(&area, 2);
    struct gct_area labels = gct_take_column(&area, MIN(LABEL_WIDTH, area.width / 3));
    area.width = MIN(area.width, WIDEST_TEXT);

    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) line_labels = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_extend_and_steal(lines,
                                     gct_wrap(area, *entries[i].text ? entries[i].text : " "));
        for (const char *label = entries[i].label; line_labels->len < lines->len; label = "")
            g_ptr_array_add(line_labels, (void *)label);
    }
    struct gct_viewport port = gct_viewport_at(first, area.height, (int)lines->len);
    gct_end_heading(heading, port);
    for (int i = port.first; i < port.total && area.height > 0; i++) {
        struct gct_area label = gct_take_top(&labels, 1);
        struct gct_area line = gct_take_top(&area, 1);
        gct_write_sentence(&label, GCT_STYLE_KEY, line_labels->pdata[i]);
        gct_write(&line, GCT_STYLE_PLAIN, lines->pdata[i]);
    }
    return port;
}

struct gct_viewport gct_draw_help(struct gct_area area, int first)
{
    static const struct entry entries[] = {
        {"Up Down j k", "Select a row, or scroll. So do PgUp, PgDn, Home and End."},
        {"g h a r", "Sort by growth, bytes held, bytes allocated, or rate."},
        {"t n", "Sort the listed rows by type, or by the name of the site."},
        {"Left Right Tab", "Sort by the next column, or show the row's next stack."},
        {"Enter", "Open the row's stack, with files and lines. Esc goes back."},
        {"f Space", "Freeze the figures, or unfreeze them. Reading goes on."},
        {"s", "Take a heap snapshot. The program pauses while it is taken."},
        {"p", "List the recent pauses."},
        {"i", "Show the totals, and all notices in full."},
        {"Ctrl-L", "Draw the screen again."},
        {"q", "Quit. The program and its recording go on."},
        {"", ""},
        {"Growth", "A rise of the bytes held that exceeds the sampling error and is still going "
                   "on. With \"?\", no full collection has confirmed it, so it may be garbage."},
        {"Held", "Bytes that have outlasted a collection and were not found dead. They are "
                 "estimated from samples."},
        {"Rate", "Bytes allocated in a second, over the last few seconds."},
        {"Charts", "The whole run. The solid part of the heap was in use after a collection."},
        {"-", "The trace cannot show this figure. A notice says why."},
    };
    return draw_entries(area, "Help", entries, G_N_ELEMENTS(entries), first);
}

struct gct_viewport gct_draw_info(struct gct_area area, const struct gct_screen_state *state)
{
    const gct_live_view *view = state->shown->view;
    const gct_result *notices = state->shown->notices;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    for (guint i = 0; i < notices->notices->len; i++) {
        const struct entry notice[] = {{"Notice", gct_notice_at(notices, i)->text}, {"", ""}};
        g_array_append_vals(entries, notice, G_N_ELEMENTS(notice));
    }
    g_autofree char *pid = view->pid ? g_strdup_printf("%" PRIu64, view->pid) : g_strdup("-");
    g_autofree char *allocated =
        g_strconcat(gct_bytes_text(view->allocated_bytes).text,
                    view->is_estimated ? ", estimated from samples" : "", NULL);
    g_autofree char *live =
        view->live_bytes == GCT_LIVE_UNKNOWN || view->live_at_ns == GCT_LIVE_UNKNOWN
            ? g_strdup(gct_bytes_text(view->live_bytes).text)
            : g_strdup_printf("%s, at the full collection of %s",
                              gct_bytes_text(view->live_bytes).text,
                              gct_clock_text(view->live_at_ns).text);
    const struct entry names[] = {{"Command", view->command ? view->command : "-"},
                                  {"Process", pid},
                                  {"Trace", state->trace},
                                  {"Allocated", allocated},
                                  {"Live", live}};
    g_array_append_vals(entries, names, G_N_ELEMENTS(names));
    const struct {
        const char *label;
        gct_figure_text figure;
    } totals[] = {{"Held", gct_bytes_text(view->held_bytes)},
                  {"Objects", gct_count_text(view->allocated_count)},
                  {"Peak resident", gct_bytes_text(view->peak_resident_bytes)},
                  {"Collections", gct_count_text(view->collections)},
                  {"Pauses", gct_count_text(view->pause_count)},
                  {"Total pause", gct_duration_text(view->pause_total_ns)},
                  {"Longest pause", gct_duration_text(view->pause_max_ns)}};
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        g_array_append_vals(entries, &(struct entry){totals[i].label, totals[i].figure.text}, 1);
    return draw_entries(area, "Info", (const void *)entries->data, entries->len, state->first_line);
}
