/* The traces of one run of `record`, from when they appear until the run ends.
 *
 *     recording --(the lock is free)--> ended --(the process's fate is known)--> settled
 *
 * An ended trace is rewritten without its rings. A settled one is marked with its process's fate,
 * for later runs, and under a size limit it may be removed. */
#ifndef GCT_CLI_RUN_TRACES_H
#define GCT_CLI_RUN_TRACES_H

#include "cli/notes.h"

#include <glib.h>

/* Under a size limit, the settled traces of further processes share this many times the limit. */
#define GCT_LIMITS_FOR_ENDED_TRACES 32U

enum gct_outcome {
    GCT_OUTCOME_ORDINARY,
    GCT_OUTCOME_DOUBTFUL, /* it was not closed, but the process may have left by _exit or exec */
    GCT_OUTCOME_CRASH,
    GCT_OUTCOMES
};

struct gct_run_trace {
    char *path;
    uint64_t trace_id;
    uint64_t order; /* in which the traces began */
    bool is_output; /* it has the name that the user chose */
    bool is_first;  /* of the run's traces, it began first */
    bool is_recorded_unlocked;
    bool has_ended;
    bool has_failed; /* the recorder could not go on, and has said why */
    bool is_removable;
    enum gct_outcome outcome; /* once it is settled */
    int wait_status;          /* of a crash, or 0 if that is not known */
    uint64_t bytes;           /* once it has ended, and without its rings */
};

typedef struct gct_run_traces gct_run_traces;

/* `output` is absolute, and `limit` is 0 for none. */
gct_run_traces *gct_run_traces_new(const char *output, uint64_t run, uint64_t limit,
                                   gct_notes *notes);
void gct_run_traces_free(gct_run_traces *traces);

/* Looks after the traces on a thread of its own, so that `record` passes signals on without delay.
 * Until it is stopped, only that thread may use the traces and the notes. */
void gct_run_traces_watch(gct_run_traces *traces);
void gct_run_traces_stop_watching(gct_run_traces *traces);

/* Settles what can be settled, now that the program has ended. Returns the traces that remain, in
 * no order; the caller frees only the list. */
GList *gct_run_traces_finish(gct_run_traces *traces);

#endif
