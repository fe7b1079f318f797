/* Finds the snapshot request channels of running processes, and maps them. */
#ifndef GCT_CLI_RUNNING_SNAPSHOT_CHANNELS_H
#define GCT_CLI_RUNNING_SNAPSHOT_CHANNELS_H

#include "control/snapshot_channel.h"

#include <glib.h>

struct gct_found_channel {
    int pid;
    char *link; /* the path of the channel's descriptor under /proc */
    struct gct_snapshot_channel *channel;
    bool takes_announcements; /* false if the channel ends before `announced_signal` */
};

/* Returns an array of struct gct_found_channel. It holds the channel of the process `pid`, or, if
 * that has none, the channels of its descendants. *error gets an errno value if the descriptors of
 * `pid` cannot be listed, and otherwise 0. */
GArray *gct_find_channels(int pid, int *error);

/* Returns false once the process has died or has executed another program. */
bool gct_channel_is_still_open(const struct gct_found_channel *found);

#endif
