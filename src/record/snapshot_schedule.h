/* Decides when a heap snapshot is wanted, and asks the runtime for the collection that it needs.
 *
 * A snapshot is wanted when the schedule says so, when the runtime has asked for one, or when a
 * request has come through the channel of control/snapshot_channel.h. The requester is a thread of
 * the recorder that sleeps until then. It makes a collection request, by calling the function that
 * the runtime gave to gct_set_snapshot_prompt.
 *
 * The functions from gct_schedule_close on may run with the world stopped. Only
 * gct_ns_until_snapshot_wanted may run in a signal handler. */
#ifndef GCT_RECORD_SNAPSHOT_SCHEDULE_H
#define GCT_RECORD_SNAPSHOT_SCHEDULE_H

#include "record/state.h"

/* Creates the channel, if the settings ask for snapshots. Call it before the drain starts, so that
 * the first collection of the recording is counted. */
void gct_schedule_prepare(struct gct_recorder *recorder);

/* Opens the channel to requests, and starts the requester. Call it once the trace has its name. It
 * creates a thread, so the drain may not call it. */
void gct_schedule_open(struct gct_recorder *recorder);

/* gct_schedule_suspend ends the requester's thread, and gct_schedule_resume starts a new one. */
void gct_schedule_suspend(struct gct_snapshot_schedule *snapshots);
void gct_schedule_resume(struct gct_recorder *recorder);

/* Closes the channel, and tells the requester to exit without waiting for it. It also stops the
 * delaying of signals. */
void gct_schedule_close(struct gct_snapshot_schedule *snapshots);

/* Advances the allocation clock of the schedules that go by it. */
void gct_schedule_count_allocation(struct gct_recorder *recorder, uint64_t bytes);

/* The functions below need a recording that has a channel. */

/* Returns 0 if a snapshot is wanted at present. Otherwise it returns how long the requester may
 * sleep if nothing wakes it. */
uint64_t gct_ns_until_snapshot_wanted(struct gct_recorder *recorder);

/* Counts a full collection of the program's own, and returns whether the schedule chooses it. */
bool gct_schedule_chooses_collection(struct gct_recorder *recorder);

/* Note that a snapshot begins, and that it has ended with so many objects and references. */
void gct_schedule_note_begin(struct gct_recorder *recorder);
void gct_schedule_note_end(struct gct_recorder *recorder, uint64_t items);

#endif
