/* Takes turns between reading the trace, answering keys and drawing. Each turn is short, so one
 * thread is enough. The screen is drawn only when something has changed. */
#include "cli/top/screen.h"

#include "cli/out_of_memory.h"
#include "cli/terminal.h"
#include "cli/top/snapshot.h"
#include "output/screen/display.h"
#include "output/screen/layout.h"
#include "output/screen/rescue.h"
#include "record/os.h"
#include "report/live.h"
#include "report/missing_names.h"
#include "report/notice.h"

#include <unistd.h>

/* A signal that comes just before a wait does not end that wait, so none is longer than this. */
#define LONGEST_WAIT_NS (250 * GCT_NS_PER_MS)

struct loop {
    gct_top_session *session;
    uint64_t interval_ns;
    enum gct_top_progress progress;
    uint64_t next_figures_ns;
    struct gct_screen_state screen;
    gct_top_snapshots snapshots;
};

bool gct_top_screen_is_possible(void)
{
    return gct_display_is_possible();
}

static gct_figures *take_figures(gct_top_session *session)
{
    gct_live_view *view = gct_top_session_view(session);
    gct_result *notices = gct_result_new();
    if (gct_reader_damage_count(gct_top_session_context(session)->reader) > 0)
        GCT_ADD_NOTICE(notices, TOP_DAMAGED);
    gct_top_session_add_notices(session, notices);
    /* This notice depends on the rows, and takes a pass over the names. */
    if (view->state != GCT_LIVE_RECORDING) {
        gct_report_live(view, notices);
        gct_add_missing_names_notice(gct_top_session_context(session), notices);
    }
    return gct_figures_new(view, notices);
}

static void draw(struct gct_screen_state *screen)
{
    g_autoptr(gct_canvas) canvas = gct_display_new_canvas();
    screen->viewport = gct_lay_out(canvas, screen);
    gct_display_show(canvas);
}

/* Returns whether there are new figures. The final ones, and the first after a backlog, do not wait
 * for the interval. */
static bool follow(struct loop *loop)
{
    if (loop->progress == GCT_TOP_FINISHED)
        return false;
    loop->progress = gct_top_session_advance(loop->session);
    uint64_t now_ns = gct_monotonic_ns();
    bool has_caught_up =
        loop->progress == GCT_TOP_CAUGHT_UP && loop->screen.latest->view->is_catching_up;
    if (loop->progress != GCT_TOP_FINISHED && !has_caught_up && now_ns < loop->next_figures_ns)
        return false;
    loop->next_figures_ns = now_ns + MIN(loop->interval_ns, UINT64_MAX - now_ns);
    gct_screen_update(&loop->screen, take_figures(loop->session));
    return true;
}

/* Returns false if the view is to end. */
static bool answer(struct loop *loop, int key)
{
    if (key == GCT_KEY_END_OF_INPUT)
        return false;
    enum gct_screen_action action =
        key == GCT_KEY_REDRAW ? GCT_SCREEN_STAY : gct_screen_press(&loop->screen, key);
    if (action == GCT_SCREEN_TAKE_SNAPSHOT)
        gct_top_ask_for_snapshot(&loop->snapshots, loop->session, &loop->screen);
    return action != GCT_SCREEN_QUIT;
}

static void await_work(struct loop *loop)
{
    if (loop->progress == GCT_TOP_BEHIND)
        return;
    uint64_t now_ns = gct_monotonic_ns();
    uint64_t wait_ns = LONGEST_WAIT_NS;
    if (loop->progress != GCT_TOP_FINISHED)
        wait_ns = MIN(wait_ns, loop->next_figures_ns - MIN(loop->next_figures_ns, now_ns));
    gct_top_session_wait(loop->session, &(struct pollfd){STDIN_FILENO, POLLIN, 0},
                         (int)(wait_ns / GCT_NS_PER_MS) + 1);
}

static void run(struct loop *loop)
{
    draw(&loop->screen);
    for (;;) {
        int key = gct_display_read_key();
        if (key != GCT_KEY_NONE && !answer(loop, key))
            return;
        bool has_changed = follow(loop);
        has_changed |= gct_top_check_snapshot(&loop->snapshots, loop->session, &loop->screen);
        if (has_changed || key != GCT_KEY_NONE)
            draw(&loop->screen);
        /* After a key, ncurses may hold further ones that a wait would not notice. */
        if (key == GCT_KEY_NONE)
            await_work(loop);
    }
}

bool gct_run_top_screen(gct_top_session *session, const struct gct_top_options *options)
{
    struct loop loop = {
        .session = session, .interval_ns = options->interval_ns, .progress = GCT_TOP_BEHIND};
    gct_call_if_out_of_memory(gct_rescue_terminal);
    if (!gct_display_open(gct_output_takes_colour()))
        return false;
    gct_screen_init(&loop.screen, gct_top_session_recording(session)->name, options->order,
                    take_figures(session));
    run(&loop);
    gct_display_close();
    gct_top_snapshots_clear(&loop.snapshots);
    gct_screen_clear(&loop.screen);
    return true;
}
