/* The snapshot request channel, through which `gctrail snapshot` asks a recording process for a
 * heap snapshot. It is a small piece of shared memory with no path. Other processes reach it
 * through /proc/PID/fd, which the kernel opens only to the same user.
 *
 * To make a request, add one to `asked`, keep the new value as a ticket, and call
 * gct_channel_wake_recorder. The snapshot is in the trace once `served` has reached the ticket.
 *
 * Before `gctrail record` passes on SIGINT or SIGTERM, it stores the signal's number in
 * `announced_signal` and wakes the recorder. The recorder stores 0 there once it has a last
 * snapshot, or will get none.
 *
 * `served`, `announced_signal` and `wake_counter` are futexes. The recorder trusts nothing that it
 * reads here. */
#ifndef GCT_CONTROL_SNAPSHOT_CHANNEL_H
#define GCT_CONTROL_SNAPSHOT_CHANNEL_H

#include "control/futex.h"

#include <fcntl.h>
#include <limits.h>

/* Other processes find the memory by this name. Its size tells them whether it has the members at
 * the end. Any other change to the layout needs a new name. */
#define GCT_SNAPSHOT_CHANNEL_NAME "gctrail-desk-1"

/* The memory is sealed so that no other process can shrink it, which would kill the host with
 * SIGBUS. */
#define GCT_SNAPSHOT_CHANNEL_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

struct gct_snapshot_channel {
    _Atomic uint32_t asked;
    _Atomic uint32_t served;
    _Atomic uint32_t wake_counter;
    _Atomic uint32_t is_open; /* true from when `trace` is set until the recording ends */
    char trace[PATH_MAX];
    _Atomic uint32_t announced_signal;
};

/* A signal to a process group reaches the program twice, because `gctrail record` passes its own
 * copy on. A repeat within this time is such an echo, and not a second signal. */
#define GCT_ECHO_NS (250 * GCT_NS_PER_MS)

/* Wakes the recorder's thread that watches the channel. It may run with the world stopped. */
static inline void gct_channel_wake_recorder(struct gct_snapshot_channel *channel)
{
    atomic_fetch_add(&channel->wake_counter, 1);
    gct_shared_futex_wake_all(&channel->wake_counter);
}

#endif
