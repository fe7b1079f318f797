/* Accounts for a thread's CPU time. The time is divided into sampling periods, and each period is
 * accounted for exactly once: it becomes a sample, or part of a `cpu_unsampled` event.
 *
 * The kernel looks at a thread's timer only when its tick, the periodic clock interrupt, interrupts
 * that thread. So one signal may come for many periods, for three reasons:
 *
 *   - The thread was in a system call all that time. The signal shows where the time went.
 *   - The thread ran between the ticks, which is common on a loaded machine. The signal is as good
 *     a sample as any other, but must not count for more.
 *   - The thread had the signal blocked. The signal shows only where it was unblocked.
 *
 * The kernel also counts the ticks that have interrupted a thread, in user and in system mode, and
 * those counts tell the three cases apart. The signal handler accounts for the periods that its
 * signal came for. The drain accounts for the time of a thread that keeps the signal blocked, and
 * for whatever is left when a thread ends. A thread that keeps running between the ticks may also
 * get a perf timer, whose signals sample the periods that are still open; see perf_timer.h.
 *
 * All functions here may run in a signal handler. */
#ifndef GCT_RECORD_SAMPLER_ACCOUNT_H
#define GCT_RECORD_SAMPLER_ACCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct gct_cpu_account {
    _Atomic uint64_t first_due_ns; /* the end of the first period, on the thread's CPU clock */
    _Atomic uint32_t perf_thread;  /* the thread, if it has been given a perf timer, or else 0 */
    _Atomic uint64_t signalled;    /* how many periods the timer's signals have reported */
    _Atomic uint64_t accounted;
    _Atomic bool is_blocked; /* the drain has seen the signal blocked since the last one came */

    /* The thread's GCT_CPU_USER_TICKS and GCT_CPU_ALL_TICKS at its last signal. */
    _Atomic uint64_t user_ticks_ns;
    _Atomic uint64_t all_ticks_ns;

    /* The handler's stack. It is never unmapped, and passes to the account's next thread. */
    char *_Atomic stack_top;
    _Atomic bool stack_in_use;
    int process; /* the id of the process that last used the account */
};

/* A thread's CPU clocks, by the kernel's numbers. The first two advance by whole ticks. */
enum gct_cpu_clock { GCT_CPU_ALL_TICKS, GCT_CPU_USER_TICKS, GCT_CPU_EXACT };

/* Reads a CPU clock of `thread`, where 0 is the calling thread. Returns false if the thread has
 * ended. */
bool gct_read_cpu_clock(uint32_t thread, enum gct_cpu_clock clock, uint64_t *time_ns);

/* Returns the clock id of a thread's GCT_CPU_EXACT, on which a timer can be created. */
int gct_cpu_clock_id(uint32_t thread);

/* Returns the time between two of the kernel's ticks. */
uint64_t gct_kernel_tick_ns(void);

/* Returns how many periods have ended when the thread's CPU clock reads `cpu_ns`. */
uint64_t gct_cpu_account_due(const struct gct_cpu_account *account, uint64_t cpu_ns,
                             uint64_t period_ns);

/* Marks the periods up to number `last` as accounted for. Returns how many of them were not marked
 * before, and the caller must log those. */
uint64_t gct_cpu_account_advance(struct gct_cpu_account *account, uint64_t last);

/* What one signal stands for, in periods. */
struct gct_cpu_signal_periods {
    uint64_t samples;
    uint64_t unsampled;
    bool was_blocked;
};

/* Decides what a signal that came for `expired` periods stands for. The signal handler calls this
 * on the account's thread. */
struct gct_cpu_signal_periods gct_cpu_account_take_signal(struct gct_cpu_account *account,
                                                          uint64_t expired, uint64_t period_ns);

/* Does the same for a signal of the perf timer. */
struct gct_cpu_signal_periods gct_cpu_account_take_perf_signal(struct gct_cpu_account *account,
                                                               uint64_t period_ns);

#endif
