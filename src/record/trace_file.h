/* The trace file as the drain writes it. Chunks go into a draft, which a commit makes part of the
 * trace in one step. Functions return 0 or an errno value. */
#ifndef GCT_RECORD_TRACE_FILE_H
#define GCT_RECORD_TRACE_FILE_H

#include "format/gct/encoder.h"
#include "format/gct/failure.h"

#include <limits.h>
#include <sys/types.h>

/* A part of the file that is mapped. It begins on a page. */
struct gct_mapped_area {
    void *memory;
    struct gct_extent in_file;
};

struct gct_trace_file {
    char path[PATH_MAX];
    int fd;
    dev_t device;
    ino_t inode;
    struct gct_preamble *mapped_preambles; /* or NULL */
    struct gct_preamble committed;
    struct gct_preamble draft;
    _Atomic bool has_crashed; /* set by a thread of the program's */
    uint64_t idle_bytes;      /* rings, and the unused parts of segments */

    /* Read by a forked child, to know how many of its parent's names are its own. */
    _Atomic uint64_t committed_name_blocks;
    uint64_t draft_name_blocks;
};

/* Creates the file under a temporary name beside `path`, and locks it. */
int gct_file_create(struct gct_trace_file *file, const char *path);

/* Asks a copy-on-write file system to overwrite the file's blocks in place, so that the space
 * reserved for rings lasts. It works only while the file is empty. */
void gct_file_avoid_copy_on_write(struct gct_trace_file *file);

/* Maps the preambles, so that the trace can say how it ended even when no descriptor can write to
 * it any more. The file's lock passes to this mapping, which no child process inherits. So the lock
 * lasts exactly as long as this process records, except on overlayfs, where it stays with the
 * descriptor. The file must have had its first commit. */
int gct_file_map_preambles(struct gct_trace_file *file);

/* The host may close any descriptor, and reuse its number. Call this before each use of the file:
 * it opens the trace again if it has to, and notices if the file has been truncated. */
int gct_file_check_descriptor(struct gct_trace_file *file);

/* Returns ENOSPC if the file is on a btrfs that is full. There each first store to a page makes the
 * kernel write out all other pages, so a store that spans two pages can fault for ever. Writes need
 * not fail meanwhile, since under a size limit they reuse their space. */
int gct_file_check_space(const struct gct_trace_file *file);

/* Adds a chunk at the end of the draft. */
int gct_file_add(struct gct_trace_file *file, struct gct_encoded encoded);

/* Each leaves an empty segment last in the draft's list: a new one, or the one that was at `index`.
 */
int gct_file_add_segment(struct gct_trace_file *file, uint64_t bytes);
void gct_file_empty_segment(struct gct_trace_file *file, uint32_t index);

/* The chunk must fit. */
int gct_file_add_to_segment(struct gct_trace_file *file, uint32_t index,
                            struct gct_encoded encoded);

/* Adds a rings chunk, with its disk space reserved, and maps its last `bytes`. */
int gct_file_add_rings(struct gct_trace_file *file, size_t bytes, struct gct_mapped_area *area);

/* Gives the area's disk space back, except for its first page, which keeps its contents. The rest
 * must not be touched until its space has been reserved again by gct_file_restore_area. */
void gct_file_release_area(struct gct_trace_file *file, const struct gct_mapped_area *area);
int gct_file_restore_area(struct gct_trace_file *file, const struct gct_mapped_area *area);

int gct_file_commit(struct gct_trace_file *file);

/* Forgets the draft and commits a last state. */
int gct_file_end(struct gct_trace_file *file, enum gct_file_state state, int failure_errno);

/* Gives up the lock, and closes the descriptor if it is still ours. */
void gct_file_close(struct gct_trace_file *file);

/* For a forked child, which has the descriptor but neither the lock nor the mappings. */
void gct_file_forget(struct gct_trace_file *file);

#endif
