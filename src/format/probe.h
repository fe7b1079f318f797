/* Tells whether a file is a trace, so that a command does not write over one. */
#ifndef GCT_FORMAT_PROBE_H
#define GCT_FORMAT_PROBE_H

enum gct_file_kind {
    GCT_FILE_IS_TRACE,       /* of any format, also if it is compressed or damaged */
    GCT_FILE_MAY_HOLD_TRACE, /* an archive, or another file that the reader cannot look into */
    GCT_FILE_IS_OTHER
};

/* `path` names a regular file. Only its start is read, unless it seems to be of SGen's. */
enum gct_file_kind gct_probe_file(const char *path);

#endif
