/* Runs a search over one instalment after another, and says what happens to the recording.
 *
 * The names come from a second tail, which stays ahead of the first. So an event in a long backlog
 * gets a name that was defined after it, as it would in the finished trace. */
#include "cli/grep_follow.h"

#include "base/units.h"
#include "read/trace.h"
#include "record/os.h"
#include "report/grep_follow.h"
#include "runtime/runtime.h"

#include <signal.h>
#include <unistd.h>

/* Times need not rise with entries, and events wait for the drain. So the search goes on for this
 * long after the time that --until gives. */
#define STRAGGLER_NS GCT_NS_PER_S

/* A scope without threads would stand for all of them, so the list always has this id. */
#define NO_THREAD UINT64_MAX

static volatile sig_atomic_t is_interrupted;

struct following {
    gct_analysis *analysis;
    gct_tail *tail;
    gct_tail *names_tail; /* NULL if the file cannot be opened again */
    bool has_all_names;
    struct gct_context names_context;
    const struct gct_row_sink *sink;
    gct_grep_stream *stream;
    struct gct_follow_news news;
    uint64_t trace_now_ns; /* the trace's clock had reached at least this at `own_now_ns` */
    uint64_t own_now_ns;
};

static void note_interruption(int number)
{
    (void)number;
    is_interrupted = true;
}

/* The line that is being written is finished first. If that blocks, a second signal still works. */
static void catch_interruptions(void)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    const struct sigaction action = {.sa_handler = note_interruption,
                                     .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
}

static void begin_rows(void *state, GPtrArray *keys)
{
    const struct gct_row_sink *sink = ((struct following *)state)->sink;
    sink->begin(sink->state, keys);
}

static bool add_row(void *state, const struct gct_event_row *row)
{
    const struct gct_row_sink *sink = ((struct following *)state)->sink;
    return sink->add(sink->state, row) && !is_interrupted;
}

static void want_kinds(gct_tail *tail, const GArray *kinds)
{
    gct_filter *filter =
        gct_kind_filter((const enum gct_kind[]){GCT_EV_collection_begin, GCT_EV_collection_end}, 2);
    for (guint i = 0; i < kinds->len; i++)
        gct_filter_add_kind(filter, g_array_index(kinds, unsigned, i));
    gct_tail_want(tail, filter);
    gct_filter_free(filter);
}

static gct_tail *open_names_tail(const gct_tail *tail)
{
    /* The trace's own path may lead to another file by now. */
    g_autofree char *path =
        g_strdup_printf("/proc/self/fd/%d", gct_reader_trace(gct_tail_reader(tail))->input.fd);
    gct_tail *names_tail = gct_tail_open(path, NULL, &(struct gct_error){0});
    gct_filter *nothing = gct_empty_filter();
    if (names_tail)
        gct_tail_want(names_tail, nothing);
    gct_filter_free(nothing);
    return names_tail;
}

/* Takes in every name that is committed by now. Returns whether there was any. */
static bool update_names(struct following *following)
{
    if (!following->names_tail)
        return gct_context_update(&following->names_context) != GCT_NAMES_SAME;
    bool has_changed = false;
    for (bool more = true; more && !following->has_all_names && !is_interrupted;) {
        const struct gct_instalment *instalment = gct_tail_advance(following->names_tail);
        if (!gct_instalment_is_empty(instalment))
            has_changed |= gct_context_update(&following->names_context) != GCT_NAMES_SAME;
        following->has_all_names = instalment->is_last;
        more = instalment->has_backlog;
    }
    following->analysis->context.traits = following->names_context.traits;
    return has_changed;
}

static void match_threads(gct_analysis *analysis)
{
    if (!analysis->threads)
        return;
    gct_analysis_match_threads(analysis);
    g_array_append_val(analysis->thread_ids, (uint64_t){NO_THREAD});
    analysis->context.scope.threads = (const void *)analysis->thread_ids->data;
    analysis->context.scope.thread_count = analysis->thread_ids->len;
}

static void tell_and_free(struct gct_result *result)
{
    gct_tell_notices(result);
    gct_result_free(result);
}

static void add_unknown_threads(const gct_analysis *analysis, bool may_come,
                                struct gct_result *result)
{
    for (char **wanted = analysis->threads; wanted && *wanted; wanted++)
        if (!gct_analysis_has_thread(analysis, *wanted))
            gct_report_unknown_thread(*wanted, may_come, result);
}

static void search_instalment(struct following *following, const struct gct_instalment *instalment,
                              bool is_first)
{
    gct_analysis *analysis = following->analysis;
    gct_grep *grep = gct_grep_stream_result(following->stream);
    if (update_names(following)) {
        match_threads(analysis);
        gct_grep_match_types(grep);
    }
    struct gct_result *result = gct_result_new();
    if (is_first) {
        add_unknown_threads(analysis, true, result);
        gct_report_awaited_types(grep, result);
    }
    gct_report_instalment(&analysis->context, grep, instalment, &following->news, result);
    tell_and_free(result);
    if (instalment->missed_events > 0)
        gct_grep_note_gap(grep);
    gct_grep_add_passes(grep, analysis->driver);
    gct_driver_run(analysis->driver);
}

/* An idle program commits nothing, so its clock is carried forward by ours. `now_ns` is a reading
 * of ours from before the advance. */
static bool scope_has_passed(struct following *following, const struct gct_instalment *instalment,
                             uint64_t now_ns)
{
    const struct gct_context *context = &following->analysis->context;
    uint64_t end_ns = gct_reader_info(context->reader)->end_ns;
    uint64_t carried_ns = following->trace_now_ns + (now_ns - following->own_now_ns);
    following->trace_now_ns = MAX(carried_ns, end_ns);
    following->own_now_ns = now_ns;
    uint64_t reached_ns = instalment->has_backlog ? end_ns : following->trace_now_ns;
    return instalment->end_entry > context->scope.last_entry ||
           reached_ns - MIN(reached_ns, STRAGGLER_NS) > context->scope.last_ns;
}

static enum gct_follow_end follow(struct following *following)
{
    const gct_grep *grep = gct_grep_stream_result(following->stream);
    following->own_now_ns = gct_monotonic_ns();
    for (bool is_first = true;; is_first = false) {
        uint64_t now_ns = gct_monotonic_ns();
        const struct gct_instalment *instalment = gct_tail_advance(following->tail);
        if (is_first || !gct_instalment_is_empty(instalment))
            search_instalment(following, instalment, is_first);
        if (fflush(stdout) != 0 || ferror(stdout) || is_interrupted ||
            grep->rows >= grep->search->max_rows)
            return GCT_FOLLOW_STOPPED;
        if (instalment->is_last)
            return GCT_FOLLOW_TRACE_ENDED;
        if (scope_has_passed(following, instalment, now_ns))
            return GCT_FOLLOW_SCOPE_ENDED;
        /* A pipe that has lost its reader reports an error even if nothing is asked of it. */
        struct pollfd output = {.fd = STDOUT_FILENO};
        gct_tail_wait(following->tail, &output, -1);
        if (output.revents != 0)
            return GCT_FOLLOW_STOPPED;
    }
}

static int conclude(const struct following *following, enum gct_follow_end end)
{
    const gct_analysis *analysis = following->analysis;
    if (gct_finish_output(GCT_EXIT_DONE) != GCT_EXIT_DONE)
        return GCT_EXIT_UNUSABLE;
    struct gct_result *result = gct_result_new();
    if (end != GCT_FOLLOW_STOPPED)
        add_unknown_threads(analysis, false, result);
    gct_report_follow_end(&analysis->context, gct_grep_stream_result(following->stream), end,
                          result);
    tell_and_free(result);
    return gct_report_damage(analysis->context.reader, analysis->arguments[0], GCT_EXIT_DONE);
}

int gct_follow_search(gct_analysis *analysis, gct_tail *tail, int pid,
                      const struct gct_search *search, const struct gct_row_sink *sink)
{
    catch_interruptions();
    g_autoptr(gct_tail) names_tail = open_names_tail(tail);
    struct following following = {
        .analysis = analysis,
        .tail = tail,
        .names_tail = names_tail,
        .names_context = gct_context_of(gct_tail_reader(names_tail ? names_tail : tail)),
        .sink = sink};
    following.names_context.traits.naming.skipped = analysis->skipped_frames;
    following.names_context.names = gct_names_new(&following.names_context.traits.naming);
    if (pid)
        gct_names_set_process(following.names_context.names, pid);
    analysis->context.reader = gct_tail_reader(tail);
    analysis->context.traits = following.names_context.traits;
    analysis->context.names = following.names_context.names;
    analysis->driver = gct_driver_new(&analysis->context);
    match_threads(analysis);
    if (!search->all && search->kinds->len > 0)
        want_kinds(tail, search->kinds);

    const struct gct_row_sink own_sink = {begin_rows, add_row, sink->wants_landmarks, &following};
    unsigned fields[GCT_KIND_LIMIT];
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        fields[kind] = gct_tail_possible_fields(tail, kind);
    following.stream = gct_grep_stream_new(&analysis->context, fields, search, &own_sink);
    int status = conclude(&following, follow(&following));
    gct_grep_free(gct_grep_stream_finish(following.stream));
    gct_analysis_detach(analysis);
    return status;
}
