/* Recognises the archives and kinds of compression that the reader cannot open. */
#ifndef GCT_FORMAT_ARCHIVE_H
#define GCT_FORMAT_ARCHIVE_H

#include <stddef.h>
#include <stdint.h>

/* `head` is the start of the input, after any gzip or zstd has been undone. Returns what the input
 * is and how to unpack it, or NULL if it is none of these. */
const char *gct_describe_archive(const uint8_t *head, size_t length);

#endif
