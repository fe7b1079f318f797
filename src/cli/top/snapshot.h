/* The key of `top` that takes a heap snapshot. It never waits, and answers on the screen. */
#ifndef GCT_CLI_TOP_SNAPSHOT_H
#define GCT_CLI_TOP_SNAPSHOT_H

#include "cli/running/snapshot_request.h"
#include "cli/top/session.h"
#include "output/screen/state.h"

/* A struct of zeros has no request. */
typedef struct {
    GArray *channels; /* NULL unless a request is pending */
    struct gct_snapshot_request request;
    uint64_t asked_ns;
} gct_top_snapshots;

void gct_top_snapshots_clear(gct_top_snapshots *snapshots);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_top_snapshots, gct_top_snapshots_clear)

/* Makes a request, unless one is pending, or says why it cannot. */
void gct_top_ask_for_snapshot(gct_top_snapshots *snapshots, const gct_top_session *session,
                              struct gct_screen_state *screen);

/* Looks how the pending request stands. Returns whether it has changed the message. */
bool gct_top_check_snapshot(gct_top_snapshots *snapshots, const gct_top_session *session,
                            struct gct_screen_state *screen);

#endif
