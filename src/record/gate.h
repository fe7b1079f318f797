/* The gate is the one word that every event reads first. Its low bits say which levels are being
 * recorded, and the rest is the epoch, which orders the events of different threads.
 *
 * A child of a raw clone or of _Fork runs no fork handlers, and has neither rings nor a drain. So
 * the gate lies on a page that the kernel clears in such a child, which then records nothing. Only
 * fork, whose handlers give the child a recording of its own, passes the page on. */
#ifndef GCT_RECORD_GATE_H
#define GCT_RECORD_GATE_H

#include <gctrail/record.h>

/* The epoch is shifted by this many bits. Phase and name events advance it by two and take the odd
 * number between, so they are ordered exactly against all other events. */
#define GCT_EPOCH_SHIFT 20
#define GCT_LEVEL_BITS ((1U << GCT_EPOCH_SHIFT) - 1)

static inline uint64_t gct_load_gate(void)
{
    return __atomic_load_n(&gct_gate.word, __ATOMIC_SEQ_CST);
}

/* Sends every thread's next event through the slow path. Returns the key between the epochs. */
static inline uint64_t gct_advance_epoch(void)
{
    uint64_t before = __atomic_fetch_add(&gct_gate.word, 2U << GCT_EPOCH_SHIFT, __ATOMIC_SEQ_CST);
    return (before >> GCT_EPOCH_SHIFT) + 1;
}

static inline void gct_close_gate(void)
{
    __atomic_fetch_and(&gct_gate.word, ~(uint64_t)GCT_LEVEL_BITS, __ATOMIC_SEQ_CST);
}

/* Call it before a recording starts. The gate is never 0 afterwards, except in a raw child. */
void gct_prepare_gate(void);

/* For the fork handlers. The gate is passed on to children while any fork is under way. */
void gct_gate_before_fork(void);
void gct_gate_after_fork_in_parent(void);
void gct_gate_after_fork_in_child(void);

#endif
