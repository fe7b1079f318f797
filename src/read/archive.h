/* Recognises the archives and kinds of compression that the reader cannot open. */
#ifndef GCT_READ_ARCHIVE_H
#define GCT_READ_ARCHIVE_H

#include <stddef.h>
#include <stdint.h>

/* `head` is the start of the input, after any gzip or zstd compression has been undone. Returns a
 * sentence that says what the input is and how to unpack it, or NULL if it is no archive. */
const char *gct_describe_archive(const uint8_t *head, size_t length);

#endif
