/* What has become of a thread's CPU time. The time is divided into periods, and each period is
 * settled once: it becomes a sample, or part of a `cpu_unsampled` event.
 *
 * The kernel looks at a thread's timer only when its tick interrupts that thread. So one signal may
 * come for many periods, for three reasons:
 *
 *   - The thread was in a system call all that time. The signal shows where the time went.
 *   - The thread ran between the ticks, which is common on a loaded machine. The signal is as good
 *     a sample as any other, but no better.
 *   - The thread had the signal blocked. The signal shows only where it was unblocked.
 *
 * The kernel also counts the ticks that have interrupted a thread, in user and in system mode, and
 * those counts tell the three apart. The handler settles what it is signalled for. The drain
 * settles the time of a thread that keeps the signal blocked, and whatever is left when a thread
 * ends. */
#ifndef GCT_RECORD_CPU_ACCOUNT_H
#define GCT_RECORD_CPU_ACCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct gct_cpu_account {
    _Atomic uint64_t signalled; /* periods, by the timer's signals so far */
    _Atomic uint64_t settled;
    _Atomic bool is_blocked; /* the drain has seen the signal blocked since the last one came */

    /* The thread's GCT_CPU_USER_TICKS and GCT_CPU_ALL_TICKS at its last signal. */
    _Atomic uint64_t user_ticks_ns;
    _Atomic uint64_t all_ticks_ns;

    /* The handler's stack. It is never unmapped, and passes to the account's next thread. */
    char *_Atomic stack_top;
    _Atomic bool stack_in_use;
    int process; /* that last used the account */
};

/* A thread's CPU clocks, by the kernel's numbers. The first two advance by whole ticks. */
enum gct_cpu_clock { GCT_CPU_ALL_TICKS, GCT_CPU_USER_TICKS, GCT_CPU_EXACT };

/* Thread 0 is the calling one. Returns false if the thread has ended. Safe in a signal handler. */
bool gct_read_cpu_clock(uint32_t thread, enum gct_cpu_clock clock, uint64_t *time_ns);

/* The id of a thread's GCT_CPU_EXACT, for a timer. */
int gct_cpu_clock_id(uint32_t thread);

/* The time between two of the kernel's ticks. Safe in a signal handler. */
uint64_t gct_kernel_tick_ns(void);

/* Settles the periods up to the `last`. Returns how many of them nobody had settled before. */
uint64_t gct_cpu_account_settle(struct gct_cpu_account *account, uint64_t last);

/* What one signal stands for, in periods. */
struct gct_cpu_settlement {
    uint64_t samples;
    uint64_t unsampled;
    bool was_blocked;
};

/* For the handler, on the account's thread, of a signal that came for `expired` periods. */
struct gct_cpu_settlement gct_cpu_account_take_signal(struct gct_cpu_account *account,
                                                      uint64_t expired, uint64_t period_ns);

#endif
