/* Whole reads and writes at an offset, and the lock that marks a trace as being recorded. */
#ifndef GCT_FORMAT_GCT_FILE_IO_H
#define GCT_FORMAT_GCT_FILE_IO_H

#include "format/gct/layout.h"

/* Both return 0 or an errno value. A read that meets the end of the file gives ENODATA. */
int gct_read_at(int fd, void *bytes, size_t length, uint64_t offset);
int gct_write_at(int fd, const void *bytes, size_t length, uint64_t offset);

/* False unless the file begins with an intact preamble. */
bool gct_read_preamble(int fd, struct gct_preamble *preamble);

bool gct_is_trace_of_run(const char *path, uint64_t run);

/* The lock belongs to the open file, so it lasts while a descriptor or a mapping of it does, and
 * ends with the process. Taking it fails only if another holds it; `fd` must be writable. */
bool gct_lock_recording(int fd);
void gct_unlock_recording(int fd);
bool gct_is_being_recorded(int fd);

#endif
