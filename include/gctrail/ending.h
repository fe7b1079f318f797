/* Lets a runtime run one last collection before SIGINT or SIGTERM kills the program. These two are
 * called the ending signals here. The recorder catches one only while its action is the default, so
 * a signal that the program handles, ignores or blocks is left alone.
 *
 *     gct_delay_ending_signals(on_ending_signal);    // once, when collections can be run
 *
 *     if (gct_is_ending()) {                         // on a thread that may collect
 *         collect();                                 // takes the last snapshot, if one is wanted
 *         gct_deliver_ending_signal();
 *     }
 *
 * The program always dies of the signal. The recorder delivers it without waiting for the runtime
 * if a second one arrives, if the recording ends, after 3 seconds, or after 60 seconds if a
 * snapshot has begun. It does not delay a signal that the program has sent to itself.
 *
 * All these functions but the first may be called in a signal handler and with the world stopped. A
 * forked child delays its signals once it has a trace of its own. */
#ifndef GCTRAIL_ENDING_H
#define GCTRAIL_ENDING_H

#include <gctrail/record.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sigaction;

/* What a thread was doing when the signal interrupted it. */
enum gct_activity {
    GCT_ACTIVITY_RUNNING,
    GCT_ACTIVITY_WAITING, /* in a system call that goes on unnoticed, such as read */
    GCT_ACTIVITY_SLEEPING /* in a system call that fails with EINTR, such as poll or nanosleep */
};

struct gct_interruption {
    enum gct_activity activity;
    uintptr_t address;   /* of the interrupted instruction, or 0 if it is not known */
    const void *context; /* the handler's ucontext_t */
};

/* A function of yours that runs in the signal's handler, on any thread of the program. It should
 * wake the thread that will collect. It returns true to hold the interrupted thread, which then
 * never runs again, but can still be suspended by a signal. Hold a sleeping thread unless the
 * collection needs it, or the program sees an error that it would never have seen. The signal is
 * repeated every 10 ms, so this function is called again. It may call gct_snapshot_wanted. */
typedef bool gct_ending_handler(const struct gct_interruption *interruption);

/* Delays the ending signals until the recording ends, or until this is called with NULL. It needs
 * no snapshots. If gct_snapshot_at_end is true, a signal also makes a snapshot wanted, unless
 * `gctrail record` has just had one taken for the same signal. */
GCT_API void gct_delay_ending_signals(gct_ending_handler *handler);

/* Returns whether an ending signal waits for the last collection. */
GCT_API bool gct_is_ending(void);

/* If the recorder has delayed a signal, this kills the program with it. Otherwise it returns. */
GCT_API void gct_deliver_ending_signal(void);

/* For an adapter that sees the program's calls of sigaction. Call this after each that succeeds,
 * with the old action that the program is about to get, or NULL. It hides the recorder's handler
 * there, and catches the signal again if the program has restored the default. */
GCT_API void gct_after_signal_action(int number, struct sigaction *old);

#ifdef __cplusplus
}
#endif

#endif
