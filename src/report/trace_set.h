/* What a result says about the set of traces that it covers: their processes, the files that were
 * not simply read, and the notices of the single traces. Those are gathered by their code, so that
 * a thousand traces give a few lines. */
#ifndef GCT_REPORT_TRACE_SET_H
#define GCT_REPORT_TRACE_SET_H

#include "report/notice.h"
#include "trace/processes.h"

/* What a remark says about a file. Its detail is a reason for the first three, and the path of the
 * other file for the next three. */
enum gct_file_fate {
    GCT_FILE_IS_UNUSABLE,
    GCT_FILE_IS_DAMAGED,
    GCT_FILE_IS_LEFT_OUT, /* an option such as --thread cannot apply to it */
    GCT_FILE_IS_COPY,
    GCT_FILE_IS_STRETCH, /* it is read only up to where a later copy begins */
    GCT_FILE_BEGINS_ALIKE,
    GCT_FILE_IS_NO_TRACE,
    GCT_FILE_FATES
};

typedef struct gct_trace_set {
    GPtrArray *processes;               /* of struct gct_process */
    GPtrArray *remarks[GCT_FILE_FATES]; /* their items are private */
    struct gct_gathered_notice *gathered[GCT_NOTICE_CODES];
} gct_trace_set;

gct_trace_set *gct_trace_set_new(void);
void gct_trace_set_free(gct_trace_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_trace_set, gct_trace_set_free)

void gct_add_remark(gct_trace_set *set, enum gct_file_fate fate, const char *path,
                    const char *detail);

/* Removes the processes and their notices, so that the traces can be read again. */
void gct_trace_set_forget_reading(gct_trace_set *set);

/* Sorts the processes and the remarks. Call it before the functions that add to a result. */
void gct_trace_set_arrange(gct_trace_set *set);

/* Takes the notices of `single`, which is the result for the trace at `path`. */
void gct_gather_notices(gct_trace_set *set, const struct gct_process *process, const char *path,
                        const struct gct_result *single);

/* Adds the facts `traces`, `skipped` and `copies`, which open the summary. */
void gct_add_trace_counts(const gct_trace_set *set, struct gct_result *result);

/* Adds the facts on completeness, and the tables `processes` and `files`. The text output shows
 * only the processes, and only if `shows_processes`. */
void gct_add_trace_tables(const gct_trace_set *set, bool shows_processes,
                          struct gct_result *result);

/* Adds the gathered notices, and then those on the files. */
void gct_add_trace_set_notices(const gct_trace_set *set, struct gct_result *result);

#endif
