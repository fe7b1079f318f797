/* Finds the desks of running recordings. */
#ifndef GCT_CLI_DESKS_H
#define GCT_CLI_DESKS_H

#include "record/desk.h"

#include <glib.h>

struct gct_found_desk {
    int pid;
    char *link; /* under /proc */
    struct gct_desk *desk;
};

/* Of struct gct_found_desk: that of the process, or if it has none those of its descendants.
 * `error` gets the errno value for a process that cannot be looked into. */
GArray *gct_find_desks(int pid, int *error);

/* False once the process has died or run another program. */
bool gct_desk_is_attended(const struct gct_found_desk *found);

#endif
