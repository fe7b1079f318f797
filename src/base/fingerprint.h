/* A fingerprint identifies an executable file that has no build id. The recorder computes it in the
 * process, and src/symbols from the file, so the two are equal only for the file that ran.
 *
 * It is a hash of the file's identity and of its read-only segments. The identity shows that the
 * file has not changed since the recorder saw it, which code cannot show for names and lines. The
 * segments show that it was not replaced before that. Only the start of a large segment is hashed,
 * because reading it all would make the program slower and larger. */
#ifndef GCT_BASE_FINGERPRINT_H
#define GCT_BASE_FINGERPRINT_H

#include <elf.h>
#include <stdint.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define GCT_FINGERPRINT_SEGMENT_BYTES (1U << 20)

static inline uint64_t gct_fingerprint_begin(const struct stat *file)
{
    const uint64_t identity[] = {file->st_ino, (uint64_t)file->st_size,
                                 (uint64_t)file->st_mtim.tv_sec, (uint64_t)file->st_mtim.tv_nsec};
    return XXH64(identity, sizeof identity, 0);
}

/* Returns how many bytes to add for a segment with this type, flags and size in the file. */
static inline size_t gct_fingerprinted_bytes(uint32_t type, uint32_t flags, uint64_t size)
{
    if (type != PT_LOAD || (flags & (PF_R | PF_W)) != PF_R)
        return 0;
    return size < GCT_FINGERPRINT_SEGMENT_BYTES ? (size_t)size : GCT_FINGERPRINT_SEGMENT_BYTES;
}

static inline uint64_t gct_fingerprint_add(uint64_t fingerprint, const void *bytes, size_t size)
{
    return size > 0 ? XXH64(bytes, size, fingerprint) : fingerprint;
}

#endif
