/* The bars at the top and at the bottom of every page. */
#include "output/screen/fitting.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"

#include <inttypes.h>

#define GAP "  "
/* The command gets this much room before the less important parts of the title get any. */
#define LEAST_COMMAND_WIDTH 16

static void write_state(struct gct_area *line, const gct_live_view *view)
{
    static const struct {
        const char *word;
        enum gct_style style;
    } states[] = {[GCT_LIVE_RECORDING] = {"RECORDING", GCT_STYLE_GOOD},
                  [GCT_LIVE_ENDED] = {"ENDED", GCT_STYLE_WARNING},
                  [GCT_LIVE_COPIED] = {"COPY", GCT_STYLE_WARNING},
                  [GCT_LIVE_KILLED] = {"KILLED", GCT_STYLE_ALERT},
                  [GCT_LIVE_FAILED] = {"BROKEN OFF", GCT_STYLE_ALERT}};
    if (view->is_catching_up)
        gct_write(line, GCT_STYLE_WARNING, "CATCHING UP");
    else
        gct_write(line, states[view->state].style, states[view->state].word);
}

void gct_draw_title_bar(struct gct_area line, const struct gct_screen_state *state)
{
    /* The state and the clock go on while the figures are frozen. */
    const gct_live_view *view = state->latest->view;
    if (state->is_frozen) {
        struct gct_area badge = line;
        gct_write(&line, GCT_STYLE_PLAIN, " FROZEN ");
        if (state->shown->view->now_ns != GCT_LIVE_UNKNOWN)
            gct_write_whole(&line, GCT_STYLE_PLAIN, "at %s ",
                            gct_clock_text(state->shown->view->now_ns).text);
        gct_reverse(gct_take_left(&badge, badge.width - line.width));
        gct_write(&line, GCT_STYLE_PLAIN, GAP);
    }
    write_state(&line, view);
    if (view->now_ns != GCT_LIVE_UNKNOWN)
        gct_write_whole(&line, GCT_STYLE_PLAIN, " %s", gct_clock_text(view->now_ns).text);
    if (view->pid != 0)
        gct_write_whole(&line, GCT_STYLE_PLAIN, GAP "pid %" PRIu64, view->pid);
    gct_write(&line, GCT_STYLE_PLAIN, GAP);

    const char *name = GAP "gctrail top";
    int command_width = gct_text_width(line.canvas, view->command ? view->command : state->trace);
    if (line.width >= MAX(command_width, LEAST_COMMAND_WIDTH) + gct_text_width(line.canvas, name))
        gct_write_right(&line, GCT_STYLE_FAINT, name);
    if (view->command)
        gct_write_command(&line, GCT_STYLE_STRONG, view->command);
    else
        gct_write_path(&line, GCT_STYLE_STRONG, state->trace);
}

struct hint {
    const char *keys;
    const char *meaning;
    int rank; /* the lowest ranks get room first; 0 if the key does not apply */
};

void gct_draw_key_bar(struct gct_area line, const struct gct_screen_state *state)
{
    bool is_overview = state->page == GCT_PAGE_OVERVIEW;
    bool has_other_stacks =
        state->opened &&
        gct_live_row_at(state->opened->view, (size_t)state->opened_row)->stack_count > 1;
    const struct hint hints[] = {
        {gct_symbol(line, "↑↓", "j/k"), is_overview ? "Select" : "Scroll", 9},
        {is_overview ? "Enter" : "Esc", is_overview ? "Stack" : "Back", 3},
        {gct_symbol(line, "←→", "Tab"), "Other stacks", has_other_stacks ? 4 : 0},
        {"g/h/a/r", "Sort", is_overview ? 4 : 0},
        {"f", state->is_frozen ? "Unfreeze" : "Freeze", 5},
        {"s", "Snapshot", 6},
        {"p", "Pauses", is_overview ? 7 : 0},
        {"i", "Info", is_overview ? 8 : 0},
        {"?", "Help", 2},
        {"q", "Quit", 1},
    };
    bool is_shown[G_N_ELEMENTS(hints)] = {0};
    int room = line.width + (int)strlen(GAP);
    for (int rank = 1; rank <= (int)G_N_ELEMENTS(hints); rank++) {
        for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
            if (hints[i].rank != rank)
                continue;
            room -= gct_text_width(line.canvas, hints[i].keys) +
                    (int)(strlen(hints[i].meaning) + strlen(" " GAP));
            is_shown[i] = room >= 0 || rank == 1;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (is_shown[i]) {
            gct_write(&line, GCT_STYLE_KEY, hints[i].keys);
            gct_write_whole(&line, GCT_STYLE_PLAIN, " %s", hints[i].meaning);
            gct_take_left(&line, (int)strlen(GAP));
        }
    }
}
