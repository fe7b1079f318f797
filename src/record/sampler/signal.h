/* The signal that the CPU sampler's timers send, and its handler, which takes the samples. timers.h
 * has the timers. The drain calls the functions here. */
#ifndef GCT_RECORD_SAMPLER_SIGNAL_H
#define GCT_RECORD_SAMPLER_SIGNAL_H

#include <signal.h>
#include <stdbool.h>

/* Few programs use SIGURG, and it is ignored by default. So a host that resets all its handlers, as
 * daemons do, comes to no harm, whereas SIGPROF or a real-time signal would kill it. */
#define GCT_CPU_FIRST_SIGNAL SIGURG

/* Installs the handler for a signal that the host neither handles, ignores nor has in `blocked`.
 * Returns that signal, or 0. An ordinary timer must send it with one of the recorder's accounts as
 * its value. The handler stays for good, since a signal may be pending for any length of time. */
int gct_cpu_signal_claim(const sigset_t *blocked);

bool gct_cpu_signal_is_ours(int signal);

#endif
