/* Hooks that stop the recorder at a chosen step, so that tests of races are deterministic. The
 * linker's --wrap inserts them, so the library under test is the one that we release. "The drain"
 * is the recorder's thread that moves events from the rings to the file. */
#ifndef GCT_TESTS_RECORDER_HOOKS_H
#define GCT_TESTS_RECORDER_HOOKS_H

#include "recorder/host.h"

/* Each hook may be NULL. */
struct hooks {
    /* Runs before the drain writes. If it returns an errno value, the write fails with that. */
    int (*_Atomic write)(int fd, const void *bytes, size_t length, uint64_t offset);
    /* Runs before the drain reads, and can make the read fail in the same way. */
    int (*_Atomic read)(size_t length);
    /* Runs after the drain has read one ring's head, and before it reads the next ring's. */
    void (*_Atomic ring_seen)(void);
    /* Runs before a thread of the host sleeps to wait for the drain. */
    void (*_Atomic wait)(void);
    /* Runs before any thread wakes another. */
    void (*_Atomic wake)(void);
    /* Runs before the drain sleeps, and returns how long it should sleep. */
    uint64_t (*_Atomic drain_sleep)(uint64_t timeout_ns);
};
extern struct hooks hooks;

/* Waits until the drain has gone through its whole loop, and so has done all pending work. */
void wait_for_drain(void);

/* Blocks the drain inside a write until release_drain is called. It emits a sync_point, so the
 * calling thread has its rings afterwards. */
void stall_drain(void);
void release_drain(void);

/* Returns a list of one item, TRAP_ITEM. The recorder first reads that item when the event has its
 * sequence number and is half written. The read raises SIGSEGV, and `interruption` runs in the
 * handler. */
#define TRAP_ITEM 0x7777U
const struct gct_u64_list *trap_list(void (*interruption)(void));

#endif
