/* When snapshots are due, and the thread that prompts the runtime for them. */
#ifndef GCT_RECORD_SNAPSHOT_H
#define GCT_RECORD_SNAPSHOT_H

#include "record/desk.h"
#include "record/own_thread.h"

struct gct_recorder;

/* Part of a session. All zero if no snapshots are taken. */
struct gct_snapshots {
    struct gct_desk *_Atomic desk; /* never unmapped, and not inherited by forks */
    int fd;                        /* or -1 if others cannot reach the desk */
    dev_t device;
    ino_t inode;
    _Atomic bool ended;
    _Atomic bool suspended;
    struct gct_own_thread prompter;
    _Atomic uint32_t prompting_thread; /* while it is in the runtime's prompt */

    _Atomic uint64_t collections;
    _Atomic uint64_t last_end_ns;
    _Atomic bool asked_by_runtime;
    _Atomic uint32_t ticket_being_served;
};

/* Before the drain starts, so that the first collection counts. */
void gct_snapshots_prepare(struct gct_recorder *recorder);

/* Once the trace has its name. It creates a thread, so it is not for the drain. */
void gct_snapshots_open(struct gct_recorder *recorder);

/* Ends the prompter's thread, and starts another. */
void gct_snapshots_suspend(struct gct_snapshots *snapshots);
void gct_snapshots_resume(struct gct_recorder *recorder);

void gct_snapshots_close(struct gct_snapshots *snapshots);

/* In a forked child, which must not answer for its parent. */
void gct_snapshots_forget(struct gct_snapshots *snapshots);

#endif
