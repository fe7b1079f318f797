/* Hashes the bytes of a file without decoding them, after undoing any compression. */
#ifndef GCT_READ_CONTENTS_H
#define GCT_READ_CONTENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first `bytes` of a file. */
struct gct_prefix {
    uint64_t bytes;
    uint64_t hash;
};

struct gct_contents {
    bool is_native;  /* it begins like a .gct file */
    bool is_damaged; /* it could not be read or decompressed as far as was asked */
};

/* Sets the hash of each prefix, and shortens those that go beyond the end. They must be in order of
 * their length. A file that cannot be opened counts as empty. */
struct gct_contents gct_hash_prefixes(const char *path, struct gct_prefix *prefixes, size_t count);

#endif
