/* The traits that concern the process as a whole: how it ends, and what is known of its size. */
#ifndef GCT_RUNTIME_PROCESS_H
#define GCT_RUNTIME_PROCESS_H

#include "trace/traits.h"

void gct_add_process_traits(const gct_reader *reader, struct gct_traits *traits);

/* Whether the name of the recorded runtime begins with `name`. */
bool gct_runs_on(const gct_reader *reader, const char *name);

#endif
