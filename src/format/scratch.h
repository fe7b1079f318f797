/* Temporary files with no name, for what would not fit in memory. */
#ifndef GCT_FORMAT_SCRATCH_H
#define GCT_FORMAT_SCRATCH_H

#include <stddef.h>
#include <stdint.h>

/* In TMPDIR. Returns its descriptor, or -1 with errno set. */
int gct_scratch_file(void);

/* Writes where nothing has been written yet, leaves out pages of zeros, and adds the rest to
 * *stored. The caller sets the file's size. Returns 0 or an errno value. */
int gct_write_sparse(int fd, const uint8_t *bytes, size_t length, uint64_t offset,
                     uint64_t *stored);

#endif
