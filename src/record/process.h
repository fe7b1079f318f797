/* What /proc says about processes, and what a trace says about the one that wrote it. */
#ifndef GCT_RECORD_PROCESS_H
#define GCT_RECORD_PROCESS_H

#include "record/settings.h"

/* From /proc/PID/stat. */
struct gct_process_status {
    char state;
    long parent;
    bool is_exiting;
    uint64_t start_ticks;
};

bool gct_process_read_status(long pid, struct gct_process_status *status);

/* A number that is the same for all processes that share one setting of GCTRAIL by inheriting it
 * (`variable`, or NULL if it is not in use), and across exec, but differs the next time that the
 * user starts them. */
uint64_t gct_process_run(const char *variable);

/* The property lines of a description. `started_unix_ns` is when the event clock read 0, and
 * `forked_from` is the parent's process id, or 0. */
void gct_process_describe(const struct gct_settings *settings, uint64_t started_unix_ns,
                          int forked_from, char *text, size_t size);

#endif
