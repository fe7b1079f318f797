/* Reads what /proc says about processes, and describes the recording process for its trace. */
#ifndef GCT_RECORD_PROCESS_H
#define GCT_RECORD_PROCESS_H

#include "record/settings.h"

/* The fields of /proc/PID/stat that we use. */
struct gct_process_status {
    char state;
    long parent;
    bool is_exiting;
    uint64_t start_ticks;
};

bool gct_process_read_status(long pid, struct gct_process_status *status);

/* Returns the id of the run that this process belongs to. A run consists of the processes that have
 * inherited one setting of GCTRAIL, which is `variable`, or NULL if the variable is not in use. The
 * id stays the same across exec, and differs the next time that the user starts the program. */
uint64_t gct_process_run(const char *variable);

/* Writes the property lines of a trace's description to `text`. `started_unix_ns` is when the
 * trace's clock read 0, and `forked_from` is the parent's process id, or 0. */
void gct_process_describe(const struct gct_settings *settings, uint64_t started_unix_ns,
                          int forked_from, char *text, size_t size);

#endif
