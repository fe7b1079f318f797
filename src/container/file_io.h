/* Reads and writes that transfer all their bytes, and the lock that marks a trace as being
 * recorded. Nothing here allocates or waits for a lock, so the drain may call these functions. */
#ifndef GCT_CONTAINER_FILE_IO_H
#define GCT_CONTAINER_FILE_IO_H

#include "container/layout.h"

/* Both return 0 or an errno value. A read that meets the end of the file gives ENODATA. */
int gct_read_at(int fd, void *bytes, size_t length, uint64_t offset);
int gct_write_at(int fd, const void *bytes, size_t length, uint64_t offset);

/* Returns false unless the file begins with an intact preamble. */
bool gct_read_preamble(int fd, struct gct_preamble *preamble);

/* The lock belongs to the open file description, so it lasts as long as a descriptor or a mapping
 * of the file does, and ends with the process. gct_lock_recording needs a writable `fd`, and
 * returns false only if someone else holds the lock. */
bool gct_lock_recording(int fd);
void gct_unlock_recording(int fd);
bool gct_is_being_recorded(int fd);

#endif
