/* Announces a signal through the snapshot request channels; see last_snapshot.h. */
#include "cli/record/last_snapshot.h"

#include "cli/running/snapshot_channels.h"
#include "record/os.h"

#include <signal.h>

#define LONGEST_WAIT_NS (10 * GCT_NS_PER_S)
#define LOOK_AGAIN_NS (10 * GCT_NS_PER_MS)

/* An echo is discarded, as the kernel would have merged it with the signal that is still to be
 * passed on. A second signal stays pending, to be passed on in its turn. */
static bool is_wait_over(int number, uint64_t start_ns)
{
    uint64_t waited_ns = gct_monotonic_ns() - start_ns;
    sigset_t signals;
    if (waited_ns < GCT_ECHO_NS) {
        sigemptyset(&signals);
        sigaddset(&signals, number);
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    }
    sigpending(&signals);
    return waited_ns >= LONGEST_WAIT_NS || sigismember(&signals, SIGINT) ||
           sigismember(&signals, SIGTERM);
}

static bool is_busy(const struct gct_found_channel *found)
{
    return found->takes_announcements && atomic_load(&found->channel->announced_signal) != 0 &&
           atomic_load(&found->channel->is_open) && gct_channel_is_still_open(found);
}

bool gct_await_last_snapshots(pid_t child, int number)
{
    if (number != SIGINT && number != SIGTERM)
        return false;
    uint64_t start_ns = gct_monotonic_ns();
    int error = 0;
    g_autoptr(GArray) channels = gct_find_channels(child, &error);
    const struct gct_found_channel *all = (const void *)channels->data;
    for (guint i = 0; i < channels->len; i++) {
        if (all[i].takes_announcements)
            atomic_store(&all[i].channel->announced_signal, (uint32_t)number);
        gct_channel_wake_recorder(all[i].channel);
    }
    for (guint i = 0; i < channels->len; i++)
        while (is_busy(&all[i]) && !is_wait_over(number, start_ns))
            gct_shared_futex_wait(&all[i].channel->announced_signal, (uint32_t)number,
                                  LOOK_AGAIN_NS);
    return true;
}
