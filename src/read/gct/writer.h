/* Writes any trace as a finished .gct file. Events keep their entries, times and threads. The
 * exception is that the entries after damage are renumbered to leave no hole, and a `lost` event
 * marks the place. */
#ifndef GCT_READ_GCT_WRITER_H
#define GCT_READ_GCT_WRITER_H

#include <gctrail/read.h>

/* Reads the trace twice: first to find its kinds, and then to write it. Returns 0 or an errno
 * value. */
int gct_write_native(gct_reader *reader, int fd);

#endif
