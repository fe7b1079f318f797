/* Getting a runtime to load its adapter. It is all done in the environment, so it also works when
 * a script starts the runtime. */
#ifndef GCT_CLI_ADAPTERS_H
#define GCT_CLI_ADAPTERS_H

#include <stdbool.h>

/* Changes `environment` as g_environ_setenv does. */
void gct_attach_adapters(char ***environment, bool with_calls);

/* Why a run of this program may have left no trace; to be freed. */
char *gct_explain_no_trace(const char *program);

#endif
