/* Ways to stop the recorder at a chosen step, so that tests of races need no luck. The linker's
 * --wrap puts the hooks in; the library under test is the one that ships. */
#ifndef GCT_TESTS_RECORDER_HOOKS_H
#define GCT_TESTS_RECORDER_HOOKS_H

#include "recorder/host.h"

/* Each may be NULL. */
struct hooks {
    /* Runs before the drain writes. If it returns an errno value, the write fails with that. */
    int (*_Atomic write)(int fd, const void *bytes, size_t length, uint64_t offset);
    /* The same for a read. */
    int (*_Atomic read)(size_t length);
    /* Runs when the drain has seen how far one ring is filled, before it looks at the next. */
    void (*_Atomic ring_seen)(void);
    /* Runs before a thread of the host sleeps to wait for the drain. */
    void (*_Atomic wait)(void);
    /* Runs before any thread wakes another. */
    void (*_Atomic wake)(void);
    /* Runs before the drain sleeps, and returns for how long. */
    uint64_t (*_Atomic drain_sleep)(uint64_t timeout_ns);
};
extern struct hooks hooks;

/* Returns when the drain has been through its whole loop, and so has done all that was due. */
void settle_drain(void);

/* Returns when the drain is stuck in a write, and the caller has its rings. Emits a sync_point. */
void stall_drain(void);
void release_drain(void);

/* A list of one item, TRAP_ITEM. The recorder first reads that when the event has its place and is
 * half written; the read raises SIGSEGV, and `interruption` runs in the handler. */
#define TRAP_ITEM 0x7777U
const struct gct_u64_list *trap_list(void (*interruption)(void));

#endif
