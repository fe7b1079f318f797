/* Looks after the traces of one run of `record`, from when they appear until the run ends. Each
 * goes through three states:
 *
 *     recording --(its lock is released)--> ended --(its process's end is known)--> classified
 *
 * An ended trace is rewritten without its rings, which are the buffers that the recorder wrote to.
 * A classified trace has an outcome. That is marked in the file, so that later runs keep the traces
 * of crashes. Under a size limit, a classified trace may be removed. */
#ifndef GCT_CLI_RECORD_RUN_TRACES_H
#define GCT_CLI_RECORD_RUN_TRACES_H

#include "cli/record/notes.h"

#include <glib.h>

/* Under a size limit, the classified traces of all but the first process may together take this
 * many times the limit. */
#define GCT_LIMITS_FOR_ENDED_TRACES 32U

enum gct_outcome {
    GCT_OUTCOME_ORDINARY,
    GCT_OUTCOME_POSSIBLE_CRASH, /* not closed, but the process may have called _exit or exec */
    GCT_OUTCOME_CRASH,
    GCT_OUTCOMES
};

struct gct_run_trace {
    char *path;
    uint64_t trace_id;
    uint64_t order;            /* its position in the order in which the traces began */
    bool is_output;            /* it is the main trace, with the name that the user chose */
    bool is_first;             /* it began before the run's other traces */
    bool is_recorded_unlocked; /* its process still records, although the file has no lock */
    bool has_ended;
    bool has_failed; /* the recorder could not go on, and has said why */
    bool is_removable;
    enum gct_outcome outcome; /* valid once it is classified */
    int wait_status;          /* of a crash, or 0 if that is not known */
    uint64_t bytes;           /* its size without its rings; valid once it has ended */
};

typedef struct gct_run_traces gct_run_traces;

/* `output` is absolute, and `limit` is 0 for none. */
gct_run_traces *gct_run_traces_new(const char *output, uint64_t run, uint64_t limit,
                                   gct_notes *notes);
void gct_run_traces_free(gct_run_traces *traces);

/* Looks after the traces on a separate thread, so that the main thread can forward signals without
 * delay. Until that thread is stopped, no other may use the traces or the notes. */
void gct_run_traces_watch(gct_run_traces *traces);
void gct_run_traces_stop_watching(gct_run_traces *traces);

/* Call this when the program has ended. It classifies every trace that is not still being recorded,
 * and returns the traces that remain, in no particular order. The caller frees only the list. */
GList *gct_run_traces_finish(gct_run_traces *traces);

/* Returns descriptors, as int, for the executable and the libraries that the program had when it
 * began to record. They give its names even if a deployment has replaced those files since. */
const GArray *gct_run_traces_held_files(const gct_run_traces *traces);

#endif
