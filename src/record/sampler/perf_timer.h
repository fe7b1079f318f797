/* A second timer for a thread that the kernel's ticks keep missing. A server whose work is started
 * by the kernel's own timeouts wakes just after a tick, and can be asleep again before each next
 * one. The ordinary timer of timers.h then never signals, however much CPU time the thread uses.
 *
 * This timer is a perf event on the thread's task clock, which has an interrupt of its own. It
 * signals only while the thread is in user mode, so it interrupts no system call. Many systems
 * forbid perf events, which is why it is not the only timer. */
#ifndef GCT_RECORD_SAMPLER_PERF_TIMER_H
#define GCT_RECORD_SAMPLER_PERF_TIMER_H

#include <stdint.h>

typedef struct gct_perf_timer gct_perf_timer;

/* Sends `signal` to the thread, with the code POLL_IN, after each period of its CPU time. Returns
 * NULL if the system does not allow that. The timer keeps no descriptor open, is not inherited by a
 * child, and ends at exec. */
gct_perf_timer *gct_perf_timer_start(uint32_t thread, uint64_t period_ns, int signal);

void gct_perf_timer_stop(gct_perf_timer *timer);

#endif
