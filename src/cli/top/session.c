/* Feeds the instalments of a tail to the live model, a slice at a time. */
#include "cli/top/session.h"

#include "analyze/live/live.h"
#include "base/units.h"
#include "read/cursor.h"
#include "report/completeness.h"
#include "report/live.h"
#include "report/missing_names.h"
#include "report/notice.h"
#include "runtime/runtime.h"

#include <sys/stat.h>

/* One advance reads about this many events, which takes some milliseconds. */
#define EVENTS_PER_ADVANCE 100000U

#define MAX_CLOCK_LEAD_NS GCT_NS_PER_S

/* The looks for recorded children get rarer as the program gets older, down to this spacing. */
#define MAX_CHILD_SPACING_NS (10 * GCT_NS_PER_S)

struct gct_top_session {
    struct gct_top_options options;
    gct_recording recording;
    gct_tail *tail;
    struct gct_context context;
    gct_live *live;

    /* The instalment that is being read. The cursor is NULL between two of them. */
    struct gct_instalment instalment;
    gct_filter *filter;
    gct_read_cursor *cursor;
    enum gct_top_progress progress;
    bool has_removals;
    struct gct_completeness completeness; /* as of the last whole instalment */

    /* The trace's clock read `clock_ns` when our monotonic one read `clock_read_us`. */
    uint64_t clock_ns;
    int64_t clock_read_us;

    int child_pid; /* a recorded process that ours has started, or 0 */
    uint64_t next_child_look_ns;

    gct_result *notices; /* those of the latest view */
};

static uint64_t read_clock(const gct_top_session *session)
{
    return session->clock_ns +
           (uint64_t)(g_get_monotonic_time() - session->clock_read_us) * GCT_NS_PER_US;
}

/* The file was last written at about the time of its last event, so its age says for how long the
 * program has been idle. Small corrections only go forwards, so that views are in order of time. */
static void set_clock(gct_top_session *session)
{
    struct stat status;
    int64_t age_us = 0;
    if (stat(session->recording.path, &status) == 0)
        age_us = g_get_real_time() - (int64_t)status.st_mtim.tv_sec * G_USEC_PER_SEC -
                 status.st_mtim.tv_nsec / 1000;
    uint64_t now_ns =
        gct_reader_info(session->context.reader)->end_ns + (uint64_t)MAX(age_us, 0) * GCT_NS_PER_US;
    uint64_t shown_ns = read_clock(session);
    session->clock_ns =
        shown_ns > now_ns && shown_ns - now_ns < MAX_CLOCK_LEAD_NS ? shown_ns : now_ns;
    session->clock_read_us = g_get_monotonic_time();
}

static void begin_instalment(gct_top_session *session)
{
    struct gct_context *context = &session->context;
    session->instalment = *gct_tail_advance(session->tail);
    const struct gct_instalment *instalment = &session->instalment;
    session->has_removals |= instalment->has_removals;
    bool is_empty = gct_instalment_is_empty(instalment);
    if (is_empty && session->live && !instalment->is_last && instalment->missed_events == 0)
        return;
    if (!instalment->has_backlog && !instalment->is_last)
        set_clock(session);
    enum gct_names_change change = gct_context_update(context);
    if (!session->live)
        session->live = gct_live_new(context, session->options.by);
    session->filter = gct_live_begin(session->live, change, instalment->missed_events);
    gct_tail_want(session->tail, session->filter);
    session->cursor = gct_cursor_open(context->reader, session->filter, 0);
}

static void close_cursor(gct_top_session *session)
{
    g_clear_pointer(&session->cursor, gct_cursor_close);
    g_clear_pointer(&session->filter, gct_filter_free);
}

static void read_slice(gct_top_session *session)
{
    for (size_t count = 0; count < EVENTS_PER_ADVANCE;) {
        const struct gct_batch *batch = gct_cursor_next(session->cursor);
        if (gct_batch_is_empty(batch)) {
            close_cursor(session);
            gct_live_settle(session->live, session->instalment.is_last);
            session->completeness = gct_completeness_of(&session->context);
            return;
        }
        gct_live_add(session->live, batch->events, batch->count);
        count += batch->count;
    }
}

enum gct_top_progress gct_top_session_advance(gct_top_session *session)
{
    if (session->progress == GCT_TOP_FINISHED)
        return GCT_TOP_FINISHED;
    if (!session->cursor)
        begin_instalment(session);
    if (session->cursor)
        read_slice(session);
    if (session->cursor || (session->instalment.has_backlog && !session->instalment.is_last))
        session->progress = GCT_TOP_BEHIND;
    else
        session->progress = session->instalment.is_last ? GCT_TOP_FINISHED : GCT_TOP_CAUGHT_UP;
    return session->progress;
}

gct_top_session *gct_top_session_open(const char *target, const struct gct_top_options *options)
{
    g_autoptr(gct_top_session) session = g_new0(gct_top_session, 1);
    session->options = *options;
    if (!gct_recording_find(target, &session->recording))
        return NULL;
    session->tail = gct_open_tail(session->recording.path, &options->choice);
    if (!session->tail)
        return NULL;
    struct gct_context *context = &session->context;
    *context = gct_context_of(gct_tail_reader(session->tail));
    context->traits.naming.skipped = options->skipped_frames;
    context->names = gct_names_new(&context->traits.naming);
    if (session->recording.pid != 0)
        gct_names_set_process(context->names, session->recording.pid);
    session->completeness.ending = GCT_ENDING_RECORDING;
    session->clock_read_us = g_get_monotonic_time();
    begin_instalment(session);
    return g_steal_pointer(&session);
}

void gct_top_session_free(gct_top_session *session)
{
    close_cursor(session);
    g_clear_pointer(&session->notices, gct_result_free);
    g_clear_pointer(&session->live, gct_live_free);
    g_clear_pointer(&session->context.names, gct_names_free);
    g_clear_pointer(&session->tail, gct_tail_close);
    gct_recording_clear(&session->recording);
    g_free(session);
}

const gct_recording *gct_top_session_recording(const gct_top_session *session)
{
    return &session->recording;
}

const struct gct_context *gct_top_session_context(const gct_top_session *session)
{
    return &session->context;
}

bool gct_top_session_is_live(const gct_top_session *session)
{
    return gct_tail_is_live(session->tail);
}

void gct_top_session_wait(gct_top_session *session, struct pollfd *other, int timeout_ms)
{
    if (session->progress == GCT_TOP_CAUGHT_UP)
        gct_tail_wait(session->tail, other, timeout_ms);
    else
        poll(other, other ? 1 : 0, session->progress == GCT_TOP_FINISHED ? timeout_ms : 0);
}

static enum gct_live_state state_of(const gct_top_session *session)
{
    if (session->progress != GCT_TOP_FINISHED)
        return GCT_LIVE_RECORDING;
    switch (session->completeness.ending) {
    case GCT_ENDING_CLOSED:
        return session->completeness.is_cut ? GCT_LIVE_FAILED : GCT_LIVE_ENDED;
    case GCT_ENDING_KILLED:
        return session->completeness.is_cut ? GCT_LIVE_FAILED : GCT_LIVE_KILLED;
    case GCT_ENDING_DISCARDED:
        return GCT_LIVE_ENDED;
    case GCT_ENDING_RECORDING:
    case GCT_ENDING_SAVED:
    case GCT_ENDING_COPIED:
        return GCT_LIVE_COPIED;
    default:
        return GCT_LIVE_FAILED;
    }
}

/* The parent of a server's workers shows next to nothing, which must not pass for a healthy server.
 */
static void tell_of_children(gct_top_session *session, uint64_t now_ns)
{
    if (now_ns >= session->next_child_look_ns) {
        session->child_pid = gct_find_recorded_descendant(session->recording.pid);
        session->next_child_look_ns = now_ns + MIN(now_ns, MAX_CHILD_SPACING_NS);
    }
    if (session->child_pid != 0)
        GCT_ADD_NOTICE(session->notices, TOP_HAS_CHILDREN,
                       GCT_CELL(ID, u, (uint64_t)session->child_pid));
}

static void find_notices(gct_top_session *session, const gct_live_view *view)
{
    const struct gct_context *context = &session->context;
    g_clear_pointer(&session->notices, gct_result_free);
    gct_result *result = session->notices = gct_result_new();
    if (session->recording.pid != 0 && view->state == GCT_LIVE_RECORDING)
        tell_of_children(session, view->now_ns);
    gct_add_unusable_file_notices(context->names, result);
    if (view->state != GCT_LIVE_RECORDING)
        gct_add_unmatched_skip_notices(context, result);
    gct_add_live_notices(context, view, result);
    if (session->has_removals && gct_tail_is_live(session->tail))
        GCT_ADD_NOTICE(result, TOP_SAW_MORE);
    /* The view itself says that the process is recording, and which part of the run it covers. */
    struct gct_completeness completeness = session->completeness;
    completeness.first_kept_entry = 0;
    if (view->state == GCT_LIVE_RECORDING)
        completeness.ending = GCT_ENDING_UNKNOWN;
    gct_add_completeness_notices(context, &completeness, result);
}

gct_live_view *gct_top_session_view(gct_top_session *session)
{
    const struct gct_top_options *options = &session->options;
    const gct_reader *reader = session->context.reader;
    struct gct_live_request request = {
        .rows = options->rows,
        .order = options->order,
        .needs_every_order = !options->has_one_order,
        .now_ns = session->progress == GCT_TOP_CAUGHT_UP ? read_clock(session) : 0,
        .completeness = session->completeness};
    gct_live_view *view = gct_live_look(session->live, &request);
    view->state = state_of(session);
    view->is_catching_up = session->progress == GCT_TOP_BEHIND;
    view->pid = session->recording.pid ? (uint64_t)session->recording.pid
                                       : gct_number_property(reader, "pid");
    view->command = gct_live_view_text(view, gct_text_property(reader, "command"));
    find_notices(session, view);
    return view;
}

void gct_top_session_add_notices(const gct_top_session *session, struct gct_result *result)
{
    if (session->notices)
        gct_copy_notices(result, session->notices);
}

const struct gct_completeness *gct_top_session_completeness(const gct_top_session *session)
{
    return &session->completeness;
}

int gct_top_session_end(gct_top_session *session)
{
    return gct_report_damage(session->context.reader, session->recording.name, GCT_EXIT_DONE);
}
