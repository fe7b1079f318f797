/* Where other processes ask a recording for a snapshot: a page of shared memory with no path. It is
 * reached through /proc/PID/fd, which the kernel opens only to the same user.
 *
 * To ask, take a ticket from `asked` and ring the bell. The snapshot is in the trace once `served`
 * has reached the ticket. Both are futexes. The recorder trusts nothing that it reads here. */
#ifndef GCT_RECORD_DESK_H
#define GCT_RECORD_DESK_H

#include "record/os.h"

#include <fcntl.h>
#include <limits.h>

/* The memory's name. A change to the layout takes a new one. */
#define GCT_DESK_NAME "gctrail-desk-1"

/* So that nobody can shrink it and kill the host with SIGBUS. */
#define GCT_DESK_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

struct gct_desk {
    _Atomic uint32_t asked;
    _Atomic uint32_t served;
    _Atomic uint32_t bell;
    _Atomic uint32_t is_open; /* from when `trace` is set until the recording ends */
    char trace[PATH_MAX];
};

static inline void gct_desk_ring(struct gct_desk *desk)
{
    atomic_fetch_add(&desk->bell, 1);
    gct_shared_futex_wake_all(&desk->bell);
}

#endif
