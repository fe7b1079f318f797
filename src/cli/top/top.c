/* The `top` command, which watches a running program: its options, and its output as summaries. */
#include "base/units.h"
#include "cli/terminal.h"
#include "cli/top/screen.h"
#include "cli/top/session.h"
#include "cli/values.h"
#include "output/present.h"
#include "report/completeness.h"
#include "report/live.h"
#include "report/missing_names.h"
#include "report/notice.h"

#include <unistd.h>

#define DEFAULT_ROWS 20U
#define DEFAULT_ROWS_ON_SCREEN 100U
/* With this interval, an event shows within a second. */
#define DEFAULT_INTERVAL_NS (500 * GCT_NS_PER_MS)
#define MIN_INTERVAL_NS (10 * GCT_NS_PER_MS)
#define MAX_INTERVAL_NS (GCT_NS_PER_S * 24 * 3600)

struct printer {
    const struct gct_presenter *presenter;
    struct gct_output output;
    int status; /* of the output */
    uint64_t summaries;
    GHashTable *told; /* the words of the notices that have been printed */
    bool has_told[GCT_NOTICE_CODES];
};

/* A notice with a count would have new words in every summary. So one with a code that has been
 * printed before waits for the last summary. */
static void tell_new_notices(struct printer *printer, const struct gct_result *result, bool is_last)
{
    for (guint i = 0; i < result->notices->len; i++) {
        const struct gct_notice *notice = gct_notice_at(result, i);
        if ((is_last || !printer->has_told[notice->code]) &&
            g_hash_table_add(printer->told, g_strdup(notice->text)))
            gct_tell("%s", notice->text);
    }
    for (guint i = 0; i < result->notices->len; i++)
        printer->has_told[gct_notice_at(result, i)->code] = true;
}

/* Returns false if the output cannot be written, or has lost its reader, which is no failure. */
static bool print_summary(struct printer *printer, gct_top_session *session)
{
    g_autoptr(gct_live_view) view = gct_top_session_view(session);
    g_autoptr(gct_result) result = gct_result_new();
    bool is_last = view->state != GCT_LIVE_RECORDING;
    gct_report_live(view, result);
    gct_add_completeness_facts(gct_top_session_completeness(session), result);
    gct_top_session_add_notices(session, result);
    if (is_last)
        gct_add_missing_names_notice(gct_top_session_context(session), result);
    if (printer->summaries++ > 0 && printer->presenter == &gct_text_presenter)
        gct_output_end_line(&printer->output);
    printer->presenter->show(&printer->output, result);
    printer->status = gct_finish_output(GCT_EXIT_DONE);
    if (ferror(stdout))
        return false;
    tell_new_notices(printer, result, is_last);
    return true;
}

/* The first summary comes as soon as the session has caught up. A trace that is not being recorded
 * gets only the last one. */
static bool print_until_end(struct printer *printer, gct_top_session *session, uint64_t interval_ns)
{
    int64_t interval_us = (int64_t)(interval_ns / GCT_NS_PER_US);
    int64_t due_us = g_get_monotonic_time() + interval_us;
    for (enum gct_top_progress progress;
         (progress = gct_top_session_advance(session)) != GCT_TOP_FINISHED;) {
        int64_t now_us = g_get_monotonic_time();
        bool is_first = printer->summaries == 0 && progress == GCT_TOP_CAUGHT_UP;
        if ((is_first || now_us >= due_us) && gct_top_session_is_live(session)) {
            if (!print_summary(printer, session))
                return false;
            due_us = is_first || now_us - due_us >= interval_us ? now_us + interval_us
                                                                : due_us + interval_us;
        }
        /* A pipe that has lost its reader reports an error even if nothing is asked of it. The next
         * summary then ends the command, and need not wait for its interval. */
        struct pollfd output = {.fd = STDOUT_FILENO};
        gct_top_session_wait(session, &output,
                             (int)((MAX(due_us - g_get_monotonic_time(), 0) + 999) / 1000));
        due_us = output.revents != 0 ? now_us : due_us;
    }
    return print_summary(printer, session);
}

static int print_summaries(gct_top_session *session, const struct gct_presenter *presenter,
                           uint64_t interval_ns)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct printer printer = {
        .presenter = presenter,
        .output = {.file = stdout, .colour = gct_output_takes_colour(), .pending = pending},
        .told = told};
    return print_until_end(&printer, session, interval_ns) ? gct_top_session_end(session)
                                                           : printer.status;
}

typedef struct {
    char *format;
    char *interval;
    char *top;
    char *sort;
    char *by;
    char **arguments;
    struct gct_top_options options;
    const struct gct_presenter *presenter;
    bool uses_screen;
} top_choices;

static void clear_choices(top_choices *choices)
{
    g_free(choices->format);
    g_free(choices->interval);
    g_free(choices->top);
    g_free(choices->sort);
    g_free(choices->by);
    g_strfreev(choices->arguments);
    g_strfreev(choices->options.skipped_frames);
    gct_trace_choice_clear(&choices->options.choice);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(top_choices, clear_choices)

static bool set_keywords(const struct gct_command *command, top_choices *choices)
{
    static const char *const formats[] = {"text", "json", NULL};
    static const char *const orders[GCT_LIVE_ORDERS + 1] = {[GCT_LIVE_BY_GROWTH] = "growth",
                                                            [GCT_LIVE_BY_HELD] = "held",
                                                            [GCT_LIVE_BY_ALLOCATED] = "allocated",
                                                            [GCT_LIVE_BY_RATE] = "rate"};
    static const char *const grouping_words[] = {"site", "type", "line", "stack", NULL};
    static const enum gct_allocs_by groupings[] = {GCT_ALLOCS_BY_SITE, GCT_ALLOCS_BY_TYPE,
                                                   GCT_ALLOCS_BY_LINE, GCT_ALLOCS_BY_STACK};
    unsigned format = 0;
    unsigned order = 0;
    unsigned grouping = 0;
    if (!gct_parse_keyword(command, "--format", choices->format, formats, &format) ||
        !gct_parse_keyword(command, "--sort", choices->sort, orders, &order) ||
        !gct_parse_keyword(command, "--by", choices->by, grouping_words, &grouping))
        return false;
    choices->presenter = format == 0 ? &gct_text_presenter : &gct_json_line_presenter;
    choices->options.order = order;
    choices->options.by = groupings[grouping];
    return true;
}

static bool set_numbers(const struct gct_command *command, top_choices *choices)
{
    uint64_t rows = choices->uses_screen ? DEFAULT_ROWS_ON_SCREEN : DEFAULT_ROWS;
    if (!gct_parse_top(command, choices->top, &rows))
        return false;
    choices->options.rows = (size_t)MIN(rows, SIZE_MAX);
    uint64_t *interval_ns = &choices->options.interval_ns;
    *interval_ns = DEFAULT_INTERVAL_NS;
    return !choices->interval ||
           (gct_parse_duration(choices->interval, interval_ns) && *interval_ns >= MIN_INTERVAL_NS &&
            *interval_ns <= MAX_INTERVAL_NS) ||
           gct_refuse(
               command,
               "--interval takes a time from 10ms to 24h with its unit, such as 2s, not \"%s\"",
               choices->interval);
}

static bool parse(const struct gct_command *command, char **arguments, top_choices *choices)
{
    const GOptionEntry entries[] = {
        GCT_OPTION("sort", 0, &choices->sort, "growth|held|allocated|rate", "What comes first"),
        GCT_OPTION("by", 0, &choices->by, "site|type|line|stack", "What a row stands for"),
        GCT_OPTION("interval", 0, &choices->interval, "TIME",
                   "The time between two updates (500ms)"),
        GCT_OPTION("format", 0, &choices->format, "text|json",
                   "Print summaries, even on a terminal"),
        GCT_OPTION("top", 0, &choices->top, "N|all", "Show only N rows"),
        GCT_SKIP_FRAME_OPTION(&choices->options.skipped_frames),
        GCT_CHOICE_OPTIONS(&choices->options.choice),
        G_OPTION_ENTRY_NULL};
    g_autoptr(GOptionContext) options = gct_options_new(command);
    g_option_context_add_main_entries(options, entries, NULL);
    choices->arguments = gct_options_parse(command, options, arguments);
    if (!choices->arguments)
        return false;
    if (!choices->arguments[0])
        return gct_refuse(command, "name a process id or a trace");
    if (choices->arguments[1])
        return gct_refuse(command, "unexpected argument \"%s\"", choices->arguments[1]);
    choices->uses_screen = !choices->format && gct_top_screen_is_possible();
    return set_keywords(command, choices) && set_numbers(command, choices);
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(top_choices) choices = {0};
    if (!parse(command, arguments, &choices))
        return GCT_EXIT_UNUSABLE;
    choices.options.has_one_order = !choices.uses_screen;
    g_autoptr(gct_top_session) session =
        gct_top_session_open(choices.arguments[0], &choices.options);
    if (!session)
        return GCT_EXIT_UNUSABLE;
    if (choices.uses_screen && gct_run_top_screen(session, &choices.options))
        return gct_top_session_end(session);
    return print_summaries(session, choices.presenter, choices.options.interval_ns);
}

const struct gct_command gct_top_command = {
    "top", "PID|TRACE", "Watch a running program: its heap, its pauses and the sites that grow",
    "It only reads the trace as it grows, so it cannot disturb the program. On a terminal it\n"
    "fills the screen; ? lists the keys, and q quits. Without a terminal, or with --format, it\n"
    "prints a summary at each interval and a last one when the recording ends. In JSON, each\n"
    "summary is one line.\n"
    "\n"
    "Examples:\n"
    "  gctrail top trace.gct\n"
    "  gctrail top trace.gct --sort rate --by line\n"
    "  gctrail top trace.gct --format json --interval 10s --top 5",
    run};
