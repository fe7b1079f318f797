/* The processes whose traces are read as one.
 *
 * A process stands for one recording, even if several files hold copies of it. It owns its texts,
 * so it outlives the open trace. Processes are compared by address. */
#ifndef GCT_TRACE_PROCESSES_H
#define GCT_TRACE_PROCESSES_H

#include "trace/completeness.h"
#include "trace/identity.h"

/* A member is NULL or 0 if the trace does not state it. */
struct gct_process {
    char *path;
    const char *short_path; /* without the folder that all the traces are in */
    char *host;
    char *command;
    uint64_t pid;
    uint64_t forked_from;
    uint64_t started_unix_ns;
    char trace_id[GCT_TRACE_ID_DIGITS + 1];
    const char *format;
    char *level;
    bool has_clock;
    uint64_t duration_ns;
    struct gct_completeness completeness;
    unsigned index; /* in the list of all processes */
};

/* Returns a process with what the trace's header says. */
struct gct_process *gct_process_new(const struct gct_context *context,
                                    const struct gct_identity *identity, const char *path);
void gct_process_free(struct gct_process *process);

/* Adds what was found in a trace with another stretch of the same recording. The stretches may come
 * in any order, and the process takes the path of the latest. */
void gct_process_add_stretch(struct gct_process *process, const struct gct_process *stretch);

/* Sorts an array of processes by host, start, process id and path. It then sets their `index` and
 * `short_path`. */
void gct_processes_arrange(GPtrArray *processes);

#endif
