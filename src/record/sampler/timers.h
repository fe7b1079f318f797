/* The CPU sampler's timers, which only the drain manages. Each thread has a timer on its own CPU
 * clock, which signals that thread alone. A sleeping thread's clock stands still, so the thread is
 * neither sampled nor woken. One timer for the whole process would not do, since it could signal
 * any thread. The kernel gives a forked child no timers, and exec removes them with their pending
 * signals.
 *
 * The drain finds new and ended threads by a periodic search. */
#ifndef GCT_RECORD_SAMPLER_TIMERS_H
#define GCT_RECORD_SAMPLER_TIMERS_H

#include "record/sampler/perf_timer.h"
#include "record/state.h"

struct gct_cpu_timer {
    uint32_t thread;
    int id;
    gct_perf_timer *perf_timer; /* NULL unless the ticks have missed the thread */
    struct gct_cpu_account *account;

    /* These members hold what the drain found when it last checked the thread. */
    uint64_t due;       /* counted in periods */
    uint64_t signalled; /* how many of those periods had been signalled */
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
    uint64_t accounted_by_former_timers; /* counted in periods */
    uint32_t logged_thread;              /* the drain, when it last looked at its own CPU time */
    uint64_t logged_own_ns;              /* how much of that time is in the trace */
    size_t count;
    /* The timers, in ascending order of thread id. The entries after the first `count` hold the
     * accounts that are free for reuse. */
    struct gct_cpu_timer all[GCT_MAX_THREADS];
};

/* Gives each existing thread a timer, if the settings ask for CPU samples. */
void gct_cpu_timers_start(struct gct_cpu_timers *timers, struct gct_recorder *recorder);

/* Gives a timer to each thread that has rings, without waiting for the next search. */
void gct_cpu_timers_add_attached(struct gct_cpu_timers *timers);

/* If a search is due, this gives timers to new threads, deletes those of ended threads, and logs
 * the CPU time of threads that block the signal. Returns how many threads were new. */
size_t gct_cpu_timers_search(struct gct_cpu_timers *timers, uint64_t now_ns);

/* Logs all CPU time that has no sample yet. Call it before the last transfer. */
void gct_cpu_timers_report(struct gct_cpu_timers *timers);

void gct_cpu_timers_stop(struct gct_cpu_timers *timers);

#endif
