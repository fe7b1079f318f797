/* Unnamed temporary files, for data that may not fit in memory. */
#ifndef GCT_READ_SCRATCH_H
#define GCT_READ_SCRATCH_H

#include <stddef.h>
#include <stdint.h>

/* Creates such a file in TMPDIR. Returns its descriptor, or -1 with errno set. */
int gct_scratch_file(void);

/* Does the same in memory, for data that is small enough to need no TMPDIR. */
int gct_memory_file(void);

/* Writes to a part of a file that is still empty. Pages of zeros are left as holes, and the size of
 * the other pages is added to *stored. The caller must set the file's size. Returns 0 or an errno
 * value. */
int gct_write_sparse(int fd, const uint8_t *bytes, size_t length, uint64_t offset,
                     uint64_t *stored);

#endif
