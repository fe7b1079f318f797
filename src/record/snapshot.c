/* The functions of <gctrail/snapshot.h> that a runtime calls around its walk of the heap. */
#include "record/fork.h"
#include "record/snapshot_schedule.h"

#include <gctrail/snapshot.h>

/* Returns the recorder of this process, or NULL if it takes no snapshots. */
static struct gct_recorder *recorder_taking_snapshots(void)
{
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    return recorder && gct_wants(GCT_LEVEL_GC) && gct_belongs_to_this_process(recorder) &&
                   atomic_load(&recorder->session.snapshots.channel)
               ? recorder
               : NULL;
}

bool gct_snapshot_wanted(void)
{
    struct gct_recorder *recorder = recorder_taking_snapshots();
    return recorder && gct_ns_until_snapshot_wanted(recorder) == 0;
}

bool gct_snapshot_due(bool prompted)
{
    struct gct_recorder *recorder = recorder_taking_snapshots();
    if (recorder && !prompted && recorder->settings.heap == GCT_HEAP_MAJOR) {
        uint64_t count = atomic_fetch_add(&recorder->session.snapshots.collections, 1) + 1;
        if (count % recorder->settings.heap_every == 0)
            return true;
    }
    return gct_snapshot_wanted();
}

void gct_snapshot_ask(void)
{
    /* A forked child has no channel until its recording starts, which attaching the thread brings
     * about. */
    gct_thread_attach();
    struct gct_recorder *recorder = recorder_taking_snapshots();
    if (!recorder)
        return;
    atomic_store(&recorder->session.snapshots.asked_by_runtime, true);
    gct_channel_wake_recorder(atomic_load(&recorder->session.snapshots.channel));
}

void gct_snapshot_begin(void)
{
    gct_emit_snapshot_begin();
    struct gct_recorder *recorder = recorder_taking_snapshots();
    if (!recorder)
        return;
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    atomic_store(&snapshots->ticket_being_served,
                 atomic_load(&atomic_load(&snapshots->channel)->asked));
}

void gct_snapshot_end(uint64_t objects, uint64_t references, uint64_t roots)
{
    gct_emit_snapshot_totals(objects, references, roots);
    gct_emit_snapshot_end();
    struct gct_recorder *recorder = recorder_taking_snapshots();
    if (!recorder)
        return;
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    uint32_t ticket = atomic_load(&snapshots->ticket_being_served);
    if (ticket != atomic_load(&channel->served)) {
        /* The process that asked for the snapshot will read the trace next, so the events must be
         * in blocks. */
        gct_flush();
        if (!gct_is_recording(recorder))
            return;
        atomic_store(&channel->served, ticket);
        gct_shared_futex_wake_all(&channel->served);
    }
    atomic_store(&snapshots->asked_by_runtime, false);
    atomic_store(&snapshots->last_end_ns, gct_now_ns(recorder));
    gct_channel_wake_recorder(channel);
}
