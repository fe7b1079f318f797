/* The drain's half of the CPU sampler: a timer on each thread's own CPU clock, which signals that
 * thread alone. A sleeping thread's clock stands still, so it is neither counted nor woken; a timer
 * for the whole process could signal any thread. The kernel gives a forked child no timers, and
 * exec removes them with their pending signals. */
#ifndef GCT_RECORD_CPU_TIMERS_H
#define GCT_RECORD_CPU_TIMERS_H

#include "record/recorder.h"

struct gct_cpu_timer {
    uint32_t thread;
    int id;
    uint64_t first_due_ns; /* on the thread's CPU clock */
    struct gct_cpu_account *account;

    /* As of the last check. */
    uint64_t due;       /* periods */
    uint64_t signalled; /* of them */
    /* The thread's GCT_CPU_USER_TICKS when its next signal was first seen to be overdue, or
     * GCT_FOREVER. */
    uint64_t overdue_since_ns;
};

struct gct_cpu_timers {
    struct gct_recorder *recorder;
    int signal; /* 0 if nothing is being sampled */
    uint32_t drain_thread;
    uint64_t next_search_ns; /* GCT_FOREVER if nothing is being sampled */
    uint64_t host_cpu_at_start_ns;
    uint64_t settled_by_former_timers; /* periods */
    size_t count;
    /* By rising thread id. Those past `count` keep the accounts that are free again. */
    struct gct_cpu_timer all[GCT_MAX_THREADS];
};

/* Times the threads that there are, if the settings ask for samples. */
void gct_cpu_timers_start(struct gct_cpu_timers *timers, struct gct_recorder *recorder);

/* Times the threads that have rings, ahead of the next search. */
void gct_cpu_timers_add_attached(struct gct_cpu_timers *timers);

/* If a search is due, times new threads, forgets ended ones, and logs the CPU time of those that
 * block the signal. Returns how many threads were new. */
size_t gct_cpu_timers_search(struct gct_cpu_timers *timers, uint64_t now_ns);

/* Logs all CPU time that has no sample yet. Call it before the last pass. */
void gct_cpu_timers_report(struct gct_cpu_timers *timers);

void gct_cpu_timers_stop(struct gct_cpu_timers *timers);

#endif
