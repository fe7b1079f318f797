/* What a thread's CPU time has come to: each period of it is either a sample or counted as lost.
 * The handler settles those that it is signalled for, and the drain those of a thread that keeps
 * the signal blocked. */
#ifndef GCT_RECORD_CPU_ACCOUNT_H
#define GCT_RECORD_CPU_ACCOUNT_H

#include <stdatomic.h>
#include <stdint.h>

struct gct_cpu_account {
    _Atomic uint64_t signalled; /* periods, by the timer's signals so far */
    _Atomic uint64_t settled;
};

/* The kernel looks at CPU clocks once a tick, and signals when a system call returns, so one signal
 * may stand for several periods. After more than 50 ms of them, the thread may have been anywhere.
 */
static inline uint64_t gct_most_periods_per_signal(unsigned cpu_hz)
{
    return 1 + cpu_hz / 20;
}

/* Settles the periods up to the `last`. Returns how many of them nobody had settled before. */
static inline uint64_t gct_cpu_account_settle(struct gct_cpu_account *account, uint64_t last)
{
    uint64_t settled = atomic_load(&account->settled);
    while (settled < last && !atomic_compare_exchange_weak(&account->settled, &settled, last))
        continue;
    return settled < last ? last - settled : 0;
}

#endif
