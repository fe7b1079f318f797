/* Makes each runtime load its adapter. This is done only through environment variables, so it also
 * works when a script starts the runtime. */
#ifndef GCT_CLI_RECORD_ADAPTERS_H
#define GCT_CLI_RECORD_ADAPTERS_H

#include <stdbool.h>

/* Adds the variables for every adapter that this build has. It reallocates `environment`, as
 * g_environ_setenv does. */
void gct_attach_adapters(char ***environment, bool with_calls);

/* Returns the likely reason why a run of `program` left no trace. Free it with g_free. */
char *gct_explain_no_trace(const char *program);

#endif
