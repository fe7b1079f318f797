/* Adds names to a trace whose process has ended, and drops its rings. That takes a copy: in place,
 * a closed file would be damaged between the write and the commit, and the events in a killed one's
 * rings would get other entries. */
#ifndef GCT_FORMAT_GCT_AMEND_H
#define GCT_FORMAT_GCT_AMEND_H

#include "format/gct/layout.h"

#include <gctrail/read.h>

/* A quick look at a file that the recorder wrote. False if it certainly has no such name. */
bool gct_may_hold_name(const char *path, enum gct_kind kind);

/* How many of the file's bytes a copy leaves out: the rings, and the unused parts of segments. */
uint64_t gct_idle_bytes(int fd, const struct gct_preamble *preamble);

/* Writes the reader's .gct trace to `fd`, its blocks as they are and its rings as blocks, and then
 * `names`, which keep their times. Their kinds have the timing `name`, and no lists. Returns 0 or
 * an errno value: EBUSY if the trace is being recorded, EBADMSG if it is damaged. */
int gct_write_amended(gct_reader *reader, const struct gct_event *names, size_t count, int fd);

#endif
