/* A session of `top`: a recording that is being followed, and the model of it. Both the view on a
 * terminal and the plain output are loops over these functions. Only the first and the last of them
 * print. */
#ifndef GCT_CLI_TOP_SESSION_H
#define GCT_CLI_TOP_SESSION_H

#include "analyze/live/view.h"
#include "cli/open_trace.h"
#include "cli/running/recording.h"
#include "report/table.h"
#include "trace/completeness.h"

#include <poll.h>

/* A loop should look at the clock at least this often, so that its views are on time. */
#define GCT_TOP_POLL_NS UINT64_C(100000000)

struct gct_top_options {
    enum gct_allocs_by by; /* any but GCT_ALLOCS_BY_THREAD */
    enum gct_live_order order;
    bool has_one_order; /* no view will be sorted again, so it needs only the rows of that order */
    uint64_t interval_ns;  /* between two views */
    size_t rows;           /* how many a view has at least for each order, if there are so many */
    char **skipped_frames; /* must outlive the session; may be NULL */
    struct gct_trace_choice choice;
};

typedef struct gct_top_session gct_top_session;

/* `target` is PID|TRACE. Returns NULL after it has printed the reason. */
gct_top_session *gct_top_session_open(const char *target, const struct gct_top_options *options);
void gct_top_session_free(gct_top_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_top_session, gct_top_session_free)

const gct_recording *gct_top_session_recording(const gct_top_session *session);
const struct gct_context *gct_top_session_context(const gct_top_session *session);
const struct gct_completeness *gct_top_session_completeness(const gct_top_session *session);

/* Whether the trace was being recorded when it was opened. */
bool gct_top_session_is_live(const gct_top_session *session);

enum gct_top_progress {
    GCT_TOP_BEHIND,    /* more is waiting, so advance again at once */
    GCT_TOP_CAUGHT_UP, /* call gct_top_session_wait first */
    GCT_TOP_FINISHED   /* the recording is over, and the model has all of it */
};

/* Does a bounded amount of reading. */
enum gct_top_progress gct_top_session_advance(gct_top_session *session);

/* Sleeps until it is time to advance, a signal is handled, `other` is ready or `timeout_ms` has
 * passed, as gct_tail_wait does. Sleeping in any other way risks a gap under a size limit. */
void gct_top_session_wait(gct_top_session *session, struct pollfd *other, int timeout_ms);

/* Returns a new view, sorted in the order of the options. */
gct_live_view *gct_top_session_view(gct_top_session *session);

/* Adds the notices that go with the latest view to `result`; see report/notice.h. */
void gct_top_session_add_notices(const gct_top_session *session, struct gct_result *result);

/* Prints any damage that was found, and returns the exit status. Call it last. */
int gct_top_session_end(gct_top_session *session);

#endif
