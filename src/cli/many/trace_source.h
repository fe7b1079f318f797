/* One of many traces, as a worker opens, examines and analyses it. Nothing here prints, and each
 * function touches only its own source, so several threads can work on different ones. */
#ifndef GCT_CLI_MANY_TRACE_SOURCE_H
#define GCT_CLI_MANY_TRACE_SOURCE_H

#include "cli/analysis.h"
#include "cli/many/trace_list.h"
#include "trace/copies.h"

enum gct_source_state {
    GCT_SOURCE_IS_USABLE, /* as far as is known */
    GCT_SOURCE_IS_UNUSABLE,
    GCT_SOURCE_IS_NO_TRACE,
    GCT_SOURCE_IS_LEFT_OUT, /* the scope cannot apply to it */
    GCT_SOURCE_IS_REFUSED   /* the command line is at fault, so the command must end */
};

struct gct_trace_source {
    const struct gct_listed_file *file;
    enum gct_source_state state;
    char *problem;                          /* why it is not usable */
    char *damage;                           /* the first that was found, or NULL */
    char id[GCT_TRACE_ID_DIGITS + 1];       /* empty until it has been opened */
    struct gct_copy copy;                   /* is examined only if another source has the same id */
    const struct gct_trace_source *repeats; /* see repeats.h; such a source is not analysed */
    gct_reader *kept_reader; /* a stream stays open, since it cannot be opened again */
};

void gct_trace_source_clear(struct gct_trace_source *source);

/* Whether the file only happens to lie among the traces. */
bool gct_is_other_file(const struct gct_listed_file *file);

/* Forgets what an analysis has found out about the source. Its id stays. */
void gct_forget_analysis(struct gct_trace_source *source);

/* Finds the id. If `examines`, it also reads the whole trace to fill in `copy`. */
void gct_identify_source(struct gct_trace_source *source, const gct_analysis *options,
                         bool examines);

/* Opens the source as `one`, with the options of the command and within the source's stretch.
 * Returns its process, or NULL if the source is not usable. The caller frees the process. */
struct gct_process *gct_begin_source(struct gct_trace_source *source, const gct_analysis *options,
                                     gct_analysis *one);

/* Completes the process, and adds the notices on what the trace lacks to one->result. It then
 * closes `one`, and returns a new result that has only those notices. */
struct gct_result *gct_end_source(struct gct_trace_source *source, gct_analysis *one,
                                  struct gct_completeness completeness,
                                  struct gct_process *process);

#endif
