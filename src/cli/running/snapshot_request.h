/* One request for a heap snapshot from a running process, for `snapshot` and for the view of `top`.
 * Nothing here prints, and only gct_snapshot_request_wait blocks. */
#ifndef GCT_CLI_RUNNING_SNAPSHOT_REQUEST_H
#define GCT_CLI_RUNNING_SNAPSHOT_REQUEST_H

#include "cli/running/snapshot_channels.h"

enum gct_request_state {
    GCT_REQUEST_PENDING,
    GCT_REQUEST_SERVED,   /* the snapshot is in the trace */
    GCT_REQUEST_ABANDONED /* the process stopped recording first */
};

struct gct_snapshot_request {
    const struct gct_found_channel *found;
    uint32_t ticket;
};

/* `found` must outlive the request. A request cannot be taken back. */
struct gct_snapshot_request gct_request_snapshot(const struct gct_found_channel *found);

/* Waits for at most `timeout_ns`, which may be 0, and returns how the request stands then. */
enum gct_request_state gct_snapshot_request_wait(struct gct_snapshot_request request,
                                                 uint64_t timeout_ns);

/* Returns the path of the trace as the recording process knows it, which the caller frees. */
char *gct_trace_of_channel(const struct gct_found_channel *found);

#endif
