/* Finds the request channel of the process that `top` follows, and words the outcome. */
#include "cli/top/snapshot.h"

#include "record/os.h"
#include "report/advice.h"
#include "report/shell.h"

#include <errno.h>
#include <sys/stat.h>

/* After this time, the message says what may be holding the snapshot up. */
#define PATIENCE_NS (5 * GCT_NS_PER_S)

void gct_top_snapshots_clear(gct_top_snapshots *snapshots)
{
    g_clear_pointer(&snapshots->channels, g_array_unref);
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* The id in a trace may be that of a container or of another machine, where here it belongs to some
 * other program. That one must not be paused for a snapshot. */
static const struct gct_found_channel *own_channel(GArray *channels, const gct_recording *recording)
{
    for (guint i = 0; i < channels->len; i++) {
        const struct gct_found_channel *found =
            &g_array_index(channels, struct gct_found_channel, i);
        g_autofree char *trace = gct_trace_of_channel(found);
        if (recording->pid ? found->pid == recording->pid : is_same_file(trace, recording->path))
            return found;
    }
    return NULL;
}

static void explain_absence(const gct_top_session *session, int pid, int error,
                            struct gct_screen_state *screen)
{
    const struct gct_context *context = gct_top_session_context(session);
    if (gct_runs_on_mono_boehm(context))
        gct_screen_say(screen, GCT_STYLE_WARNING, "No snapshot: use %s.",
                       gct_advice(context, GCT_NEED_SNAPSHOTS).value.text);
    else if (!context->traits.requests.snapshots)
        gct_screen_say(screen, GCT_STYLE_WARNING,
                       "No snapshot: this recording takes none. Record with --heap=request.");
    else if (error && error != ENOENT)
        gct_screen_say(screen, GCT_STYLE_WARNING,
                       "No snapshot: cannot ask process %d, which must be your own: %s.", pid,
                       strerror(error));
    else if (gct_top_session_recording(session)->pid)
        gct_screen_say(screen, GCT_STYLE_WARNING, "No snapshot: process %d takes no requests.",
                       pid);
    else
        gct_screen_say(screen, GCT_STYLE_WARNING,
                       "No snapshot: no process %d here takes requests for this trace. If the "
                       "program is in a container, or the trace was moved, use `gctrail top PID`.",
                       pid);
}

void gct_top_ask_for_snapshot(gct_top_snapshots *snapshots, const gct_top_session *session,
                              struct gct_screen_state *screen)
{
    const gct_live_view *view = screen->latest->view;
    if (snapshots->channels)
        return;
    if (view->state != GCT_LIVE_RECORDING) {
        gct_screen_say(screen, GCT_STYLE_WARNING, "No snapshot: the recording is over.");
        return;
    }
    const gct_recording *recording = gct_top_session_recording(session);
    int pid = recording->pid ? recording->pid : (int)MIN(view->pid, INT_MAX);
    int error = 0;
    g_autoptr(GArray) channels = gct_find_channels(pid, &error);
    const struct gct_found_channel *found = own_channel(channels, recording);
    if (!found) {
        explain_absence(session, pid, error, screen);
        return;
    }
    snapshots->request = gct_request_snapshot(found);
    snapshots->channels = g_steal_pointer(&channels);
    snapshots->asked_ns = gct_monotonic_ns();
}

/* mono-boehm takes requests and never serves them. It is asked all the same, because the trace of
 * an SGen with a GC bridge looks like its own. */
static const char *word_wait(const gct_top_snapshots *snapshots, const gct_top_session *session)
{
    if (gct_runs_on_mono_boehm(gct_top_session_context(session)))
        return "Taking a snapshot... This seems to be mono-boehm, which cannot take one. If so, "
               "use `mono-sgen`.";
    if (gct_monotonic_ns() - snapshots->asked_ns < PATIENCE_NS)
        return "Taking a snapshot...";
    return "Taking a snapshot... The heap may be large, or the program stopped or idle.";
}

bool gct_top_check_snapshot(gct_top_snapshots *snapshots, const gct_top_session *session,
                            struct gct_screen_state *screen)
{
    if (!snapshots->channels)
        return false;
    enum gct_request_state state = gct_snapshot_request_wait(snapshots->request, 0);
    if (state == GCT_REQUEST_PENDING) {
        const char *message = word_wait(snapshots, session);
        if (g_strcmp0(message, screen->message) == 0)
            return false;
        gct_screen_say(screen, GCT_STYLE_STRONG, "%s", message);
        return true;
    }
    gct_top_snapshots_clear(snapshots);
    if (state == GCT_REQUEST_SERVED) {
        g_autoptr(GString) command = g_string_new("gctrail heap");
        gct_append_shell_word(command, gct_top_session_recording(session)->name);
        gct_screen_say(screen, GCT_STYLE_GOOD, "Snapshot taken. To see it: %s", command->str);
    } else {
        gct_screen_say(screen, GCT_STYLE_WARNING,
                       "No snapshot: the recording ended before it was finished.");
    }
    return true;
}
