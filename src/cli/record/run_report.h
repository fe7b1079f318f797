/* What `record` does and says once the program has ended. */
#ifndef GCT_CLI_RECORD_RUN_REPORT_H
#define GCT_CLI_RECORD_RUN_REPORT_H

#include "cli/record/run_traces.h"

/* Adds the names of native code to the run's traces and lists them, or says why there are no
 * traces. `output` is the path as the user gave it. */
void gct_report_run(gct_run_traces *traces, const gct_notes *notes, const char *output,
                    const char *program);

#endif
