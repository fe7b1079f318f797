/* The gate is the word that every event reads first. Its low bits say which levels are being
 * recorded, and the gate is closed when none is. The other bits hold the epoch.
 *
 * The epoch is a counter that orders the events of different threads. An ordinary event takes the
 * current epoch as its sequence number. Phase and name events advance the epoch by two and take the
 * odd number between, so they are ordered exactly against all other events. A timer also advances
 * the epoch each millisecond; see epoch_timer.h.
 *
 * A child of a raw clone or of _Fork runs no fork handlers, and has neither rings nor a drain. So
 * the gate lies on a page that the kernel clears in such a child, which then records nothing. The
 * page is inherited only across fork, whose handlers give the child a recording of its own.
 *
 * The inline functions here may run in a signal handler, with the world stopped, or after a fork.
 * They are sequentially consistent so that all threads, and the drain when it sets its cutoff,
 * agree on the order of the epochs. */
#ifndef GCT_RECORD_GATE_H
#define GCT_RECORD_GATE_H

#include <gctrail/record.h>

/* The epoch lies above this many bits of the gate. */
#define GCT_EPOCH_SHIFT 20
#define GCT_LEVEL_BITS ((1U << GCT_EPOCH_SHIFT) - 1)

static inline uint64_t gct_load_gate(void)
{
    return __atomic_load_n(&gct_gate.word, __ATOMIC_SEQ_CST);
}

/* Advances the epoch, which sends every thread's next event through the slow path. Returns the odd
 * sequence number between the old epoch and the new one. */
static inline uint64_t gct_advance_epoch(void)
{
    uint64_t before = __atomic_fetch_add(&gct_gate.word, 2U << GCT_EPOCH_SHIFT, __ATOMIC_SEQ_CST);
    return (before >> GCT_EPOCH_SHIFT) + 1;
}

static inline void gct_close_gate(void)
{
    __atomic_fetch_and(&gct_gate.word, ~(uint64_t)GCT_LEVEL_BITS, __ATOMIC_SEQ_CST);
}

/* Call this before a recording starts. Afterwards the gate is 0 only in a child that ran no fork
 * handlers. */
void gct_prepare_gate(void);

/* The fork handlers call these. Children inherit the gate while any thread is inside fork. */
void gct_gate_before_fork(void);
void gct_gate_after_fork_in_parent(void);
void gct_gate_after_fork_in_child(void);

#endif
