/* The functions of <gctrail/snapshot.h> that a runtime calls around its walk of the heap. */
#include "record/follow.h"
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
    return (recorder && !prompted && gct_schedule_chooses_collection(recorder)) ||
           gct_snapshot_wanted();
}

bool gct_snapshot_at_end(void)
{
    const struct gct_config *config = gct_config_in_force();
    return config && gct_takes_last_snapshot(config->heap);
}

bool gct_snapshot_precedes_signal(void)
{
    struct gct_recorder *recorder = recorder_taking_snapshots();
    return recorder &&
           atomic_load(&atomic_load(&recorder->session.snapshots.channel)->announced_signal) != 0;
}

void gct_snapshot_count_allocation(uint64_t bytes)
{
    if (gct_wants(GCT_LEVEL_GC) && !gct_wants(GCT_LEVEL_SAMPLED))
        gct_schedule_count_allocation(atomic_load(&gct_current_recorder), bytes);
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

/* The followed samples are located in any snapshot, even one that no schedule has asked for. */
static void set_open(bool is_open)
{
    struct gct_recorder *recorder = gct_recorder_at_level(GCT_LEVEL_GC);
    if (recorder)
        atomic_store(&recorder->session.snapshot_is_open, is_open);
}

void gct_snapshot_begin(void)
{
    gct_emit_snapshot_begin();
    set_open(true);
    struct gct_recorder *recorder = recorder_taking_snapshots();
    if (!recorder)
        return;
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    atomic_store(&snapshots->ticket_being_served,
                 atomic_load(&atomic_load(&snapshots->channel)->asked));
    gct_schedule_note_begin(recorder);
}

void gct_snapshot_end(uint64_t objects, uint64_t references, uint64_t roots)
{
    set_open(false);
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
    gct_schedule_note_end(recorder, objects + references);
    atomic_store(&snapshots->asked_by_runtime, false);
    gct_channel_wake_recorder(channel);
}
