/* The life mark, by which a copy of a running recording differs from the trace of a killed process.
 *
 * Neither file has the recorder's lock. But the rings of a killed process hold its last events,
 * while those of a copy were read as they changed, and nothing in them can be trusted. So the drain
 * keeps its thread id in the file, as the owner of a robust futex. However the process dies, the
 * kernel then replaces that id. A file in which the id remains was copied from a living process.
 *
 * The kernel cannot do this if the machine itself stops. The mark therefore also identifies the
 * file that the recorder wrote, which never counts as a copy.
 *
 * The mark is part of the file format; see docs/format.md. */
#ifndef GCT_CONTAINER_LIFE_MARK_H
#define GCT_CONTAINER_LIFE_MARK_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#define GCT_LIFE_MAGIC 0x6566696c2d746367ULL /* "gct-life" */

/* Both members are 0 where the file system cannot tell a file from a later one with its inode. */
struct gct_file_identity {
    uint64_t inode;
    uint64_t generation;
};

/* It ends the padding of the first chunk of rings, and so lies just before their states. */
struct gct_life_mark {
    uint64_t magic;
    struct gct_file_identity original;
    uint64_t kernel_list[4]; /* the kernel's list of robust futexes, which readers ignore */
    uint32_t reserved;
    uint32_t owner;
};
static_assert(sizeof(struct gct_life_mark) == 64, "the size is part of the format");

struct gct_file_identity gct_identify_file(int fd);

/* Whether the file `fd`, which holds `mark`, is a copy of a recording that was running. */
bool gct_life_mark_shows_copy(const struct gct_life_mark *mark, int fd);

#endif
