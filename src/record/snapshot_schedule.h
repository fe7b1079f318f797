/* Decides when a heap snapshot is wanted, and asks the runtime for the collection that it needs.
 *
 * A snapshot is wanted when a period has passed, when the runtime has asked for one, or when a
 * request has come through the channel of control/snapshot_channel.h. The requester is a thread of
 * the recorder that sleeps until then. It makes a collection request, by calling the function that
 * the runtime gave to gct_set_snapshot_prompt.
 *
 * None of these functions may run in a signal handler. gct_schedule_close and
 * gct_ns_until_snapshot_wanted may run with the world stopped. */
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

/* Closes the channel and tells the requester to exit, without waiting for it. */
void gct_schedule_close(struct gct_snapshot_schedule *snapshots);

/* Returns how long it is until a snapshot is wanted: 0 if one is wanted at present, and GCT_FOREVER
 * if only a request can make one wanted. The recording must have a channel. */
uint64_t gct_ns_until_snapshot_wanted(struct gct_recorder *recorder);

#endif
