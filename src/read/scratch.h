/* Unnamed temporary files, for data that may not fit in memory. */
#ifndef GCT_READ_SCRATCH_H
#define GCT_READ_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Creates such a file in TMPDIR. Returns its descriptor, or -1 with errno set. */
int gct_scratch_file(void);

/* Does the same for a file that is one hole of `length` bytes. A file that will hold little data
 * can be kept `in_memory`, and then needs no TMPDIR. */
int gct_sparse_file(uint64_t length, bool in_memory);

/* Copies bytes from one file to another. Returns as gct_read_at does. */
int gct_copy_at(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t length);

/* Writes to a part of a file that is still empty. Pages of zeros are left as holes, and the size of
 * the other pages is added to *stored. The caller must set the file's size. Returns 0 or an errno
 * value. */
int gct_write_sparse(int fd, const uint8_t *bytes, size_t length, uint64_t offset,
                     uint64_t *stored);

#endif
