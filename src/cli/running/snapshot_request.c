/* Asks for a snapshot through a request channel, as control/snapshot_channel.h describes. */
#include "cli/running/snapshot_request.h"

#include "record/os.h"

/* Nothing wakes us when the process dies. */
#define LOOK_AGAIN_NS (100 * GCT_NS_PER_MS)

struct gct_snapshot_request gct_request_snapshot(const struct gct_found_channel *found)
{
    uint32_t ticket = atomic_fetch_add(&found->channel->asked, 1) + 1;
    gct_channel_wake_recorder(found->channel);
    return (struct gct_snapshot_request){found, ticket};
}

enum gct_request_state gct_snapshot_request_wait(struct gct_snapshot_request request,
                                                 uint64_t timeout_ns)
{
    struct gct_snapshot_channel *channel = request.found->channel;
    uint64_t start_ns = gct_monotonic_ns();
    for (;;) {
        /* `served` is read last, so that a snapshot which finished just before the recording ended
         * still counts. */
        bool is_open = atomic_load(&channel->is_open) && gct_channel_is_still_open(request.found);
        uint32_t served = atomic_load(&channel->served);
        if ((int32_t)(served - request.ticket) >= 0)
            return GCT_REQUEST_SERVED;
        if (!is_open)
            return GCT_REQUEST_ABANDONED;
        if (gct_monotonic_ns() - start_ns >= timeout_ns)
            return GCT_REQUEST_PENDING;
        gct_shared_futex_wait(&channel->served, served, LOOK_AGAIN_NS);
    }
}

char *gct_trace_of_channel(const struct gct_found_channel *found)
{
    return g_strndup(found->channel->trace, sizeof found->channel->trace);
}
