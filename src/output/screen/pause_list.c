/* The totals of the pauses, and the list of the latest ones. */
#include "output/screen/fitting.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"
#include "report/pause_rows.h"

#define DURATION_WIDTH 8
#define WIDTH_FOR_WHOLE_WORDS 100
/* A list of up to this many lines does without the names of its columns. */
#define SHORT_LIST 4

static gct_figure_text start_text(const struct gct_pause *pause)
{
    gct_figure_text start = gct_clock_text(pause->start_ns);
    size_t length = strlen(start.text);
    g_snprintf(start.text + length, sizeof start.text - length, ".%03u",
               (unsigned)(pause->start_ns / 1000000 % 1000));
    return start;
}

static const char *cause_text(const struct gct_pause *pause)
{
    const char *cause = gct_label_pause_cause(pause->cause);
    return cause ? cause : "-";
}

/* The caller frees the words. */
static char *work_text(const struct gct_pause *pause, int line_width)
{
    g_autofree char *words = gct_describe_pause_work(pause);
    GString *text = g_string_new(words);
    if (line_width < WIDTH_FOR_WHOLE_WORDS)
        g_string_replace(text, "concurrent", "conc.", 0);
    return g_string_free(text, FALSE);
}

struct widths {
    int start;
    int work;
    int cause;
};

/* The usual words all fit the least widths, so that the columns seldom move. */
static struct widths measure(const struct gct_pause *pauses, int count, int line_width)
{
    struct widths widths = {0, (int)strlen("minor"), (int)strlen("allocation")};
    for (int i = 0; i < count; i++) {
        g_autofree char *work = work_text(&pauses[i], line_width);
        widths.start = MAX(widths.start, (int)strlen(start_text(&pauses[i]).text));
        widths.work = MAX(widths.work, MIN((int)strlen(work), line_width / 4));
        widths.cause = MAX(widths.cause, (int)strlen(cause_text(&pauses[i])));
    }
    return widths;
}

static void write_words(struct gct_area *line, int width, enum gct_style style, const char *text)
{
    struct gct_area column = gct_take_column(line, width);
    gct_write_sentence(&column, style, text);
}

static void draw_header(struct gct_area line, struct widths widths)
{
    gct_take_left(&line, 2);
    gct_write_figure(&line, widths.start, GCT_STYLE_FAINT, "Start");
    gct_write_figure(&line, DURATION_WIDTH, GCT_STYLE_FAINT, "Duration");
    write_words(&line, widths.work, GCT_STYLE_FAINT, "Work");
    write_words(&line, widths.cause, GCT_STYLE_FAINT, "Cause");
    gct_write_sentence(&line, GCT_STYLE_FAINT, "Triggered in");
}

static void draw_pause(struct gct_area line, struct widths widths, const struct gct_pause *pause,
                       bool is_longest)
{
    g_autofree char *work = work_text(pause, line.width);
    gct_take_left(&line, 2);
    gct_write_figure(&line, widths.start, GCT_STYLE_FAINT, start_text(pause).text);
    gct_write_figure(&line, DURATION_WIDTH, is_longest ? GCT_STYLE_WARNING : GCT_STYLE_PLAIN,
                     gct_duration_text(pause->duration_ns).text);
    write_words(&line, widths.work, GCT_STYLE_PLAIN, work);
    write_words(&line, widths.cause, GCT_STYLE_PLAIN, cause_text(pause));
    if (pause->site)
        gct_write_location(&line, GCT_STYLE_PLAIN, pause->site, false);
    else
        gct_write(&line, GCT_STYLE_FAINT, "-");
}

static void write_totals(struct gct_area *heading, const gct_live_view *view)
{
    gct_write_whole(heading, GCT_STYLE_PLAIN, " %s", gct_count_text(view->pause_count).text);
    if (view->pause_count == 0 || view->pause_total_ns == GCT_LIVE_UNKNOWN)
        return;
    gct_write_whole(heading, GCT_STYLE_PLAIN, ", total %s",
                    gct_duration_text(view->pause_total_ns).text);
    gct_write_whole(heading, GCT_STYLE_PLAIN, ", longest %s",
                    gct_duration_text(view->pause_max_ns).text);
}

struct gct_viewport gct_draw_pauses(struct gct_area area, const gct_live_view *view, int first)
{
    struct gct_area heading = gct_start_heading(&area, "Pauses");
    write_totals(&heading, view);
    int count = (int)view->recent_pause_count;
    struct gct_area header = gct_take_top(&area, count > 0 && area.height > SHORT_LIST);
    struct gct_viewport port = gct_viewport_at(MAX(first, 0), area.height, count);
    gct_end_heading(heading, first == GCT_NO_SCROLLING ? (struct gct_viewport){0} : port);
    const struct gct_pause *pauses = view->recent_pauses + port.first;
    count = MIN(count - port.first, port.lines);
    struct widths widths = measure(pauses, count, area.width);
    draw_header(header, widths);
    for (int i = 0; i < count; i++)
        draw_pause(gct_take_top(&area, 1), widths, &pauses[i],
                   pauses[i].duration_ns == view->pause_max_ns);
    return port;
}
