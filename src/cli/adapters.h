/* Getting a runtime to load its adapter. It is all done in the environment, so it also works when
 * a script starts the runtime. */
#ifndef GCT_CLI_ADAPTERS_H
#define GCT_CLI_ADAPTERS_H

#include <stdbool.h>

/* Changes `environment` as g_environ_setenv does. Returns NULL, or why Mono cannot be recorded. */
const char *gct_attach_mono(char ***environment, bool with_calls);

#endif
