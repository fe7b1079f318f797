/* Finds out which format a file has. */
#ifndef GCT_READ_PROBE_H
#define GCT_READ_PROBE_H

#include "read/format.h"

/* Returns the format of a trace whose input is open, or NULL after filling in *error. */
const struct gct_format *gct_probe_format(struct gct_trace *trace, struct gct_error *error);

enum gct_file_kind {
    GCT_FILE_IS_TRACE,       /* of any format, even if it is compressed or damaged */
    GCT_FILE_MAY_HOLD_TRACE, /* an archive, or another file that the reader cannot look into */
    GCT_FILE_IS_OTHER
};

/* Tells whether the regular file at `path` is a trace, so that a command does not overwrite one.
 * Only the start of the file is read, unless it could be a trace without a signature. */
enum gct_file_kind gct_probe_file(const char *path);

/* Whether the regular file at `path` has a format that comes in pieces; see pieces.h. A later piece
 * must also lack a header. Both read only the start of the file. */
bool gct_may_be_first_piece(const char *path);
bool gct_may_be_later_piece(const char *path);

#endif
