/* Writes any trace as a finished .gct file. Events keep their entries, times and threads, except
 * that entries close up over damage, which a `lost` event then marks. */
#ifndef GCT_FORMAT_GCT_WRITER_H
#define GCT_FORMAT_GCT_WRITER_H

#include <gctrail/read.h>

/* It reads the trace twice. Returns 0 or an errno value. */
int gct_write_native(gct_reader *reader, int fd);

#endif
