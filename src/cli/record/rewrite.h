/* Rewrites a trace for `record`, once the recorded process has ended. A copy is made, and replaces
 * the trace when it is complete. After any failure the trace stays as it was. */
#ifndef GCT_CLI_RECORD_REWRITE_H
#define GCT_CLI_RECORD_REWRITE_H

#include <glib.h>
#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

struct gct_naming {
    const char *path;
    uint64_t trace_id;
    /* 0 or an errno value: EBUSY if the trace is still being recorded, EBADMSG if it is damaged. */
    int error;
};

/* Adds the names of native code to those traces that have such code and no error yet. `held_files`
 * has the descriptors of files that may no longer be at their paths. */
void gct_add_symbols(struct gct_naming *traces, size_t count, const GArray *held_files);

/* A copy that a helper process is making. Several may be under way at once. */
struct gct_rewrite {
    const char *path;
    char copy[PATH_MAX];
    int fd; /* of the copy, or -1 if it could not be created */
    pid_t helper;
    int error;
};

/* Starts a copy in which the events from the rings are stored in blocks, and the rings are left
 * out. */
void gct_begin_dropping_rings(struct gct_rewrite *rewrite, const char *path);

/* Waits for the copy, and puts it in place of the trace with this id. Returns 0 or an errno value.
 */
int gct_finish_rewrite(struct gct_rewrite *rewrite, uint64_t trace_id);

#endif
