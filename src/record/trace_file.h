/* The trace file, as the drain writes it. The draft is the next preamble: each function that adds a
 * chunk writes it to the file and notes it in the draft. A commit writes the draft over the
 * preambles, which makes all those chunks part of the trace in one step.
 *
 * Functions that return an int return 0 or an errno value. None allocates or waits for a lock, so
 * all may run with the world stopped. */
#ifndef GCT_RECORD_TRACE_FILE_H
#define GCT_RECORD_TRACE_FILE_H

#include "container/encoder.h"
#include "container/failure.h"
#include "record/life_mark_owner.h"
#include "record/os.h"

#include <limits.h>

/* A part of the file that is mapped. It begins on a page. */
struct gct_mapped_area {
    void *memory;
    struct gct_file_range in_file;
};

struct gct_trace_file {
    char path[PATH_MAX];
    struct gct_descriptor descriptor;
    struct gct_preamble *mapped_preambles; /* or NULL */
    struct gct_mark_owner mark_owner;
    struct gct_preamble committed;
    struct gct_preamble draft;
    _Atomic bool has_crashed; /* set by gct_mark_crashed */
    uint64_t idle_bytes;      /* the size of the rings and of the unused parts of segments */

    /* A forked child reads this to know how many blocks of names it inherits. */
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

/* Each of these leaves an empty segment at the end of the draft's list. The first adds a new
 * segment, and the second moves the one at `index` there. */
int gct_file_add_segment(struct gct_trace_file *file, uint64_t bytes);
void gct_file_empty_segment(struct gct_trace_file *file, uint32_t index);

/* Appends a chunk to the segment at `index`, which must have room for it. */
int gct_file_add_to_segment(struct gct_trace_file *file, uint32_t index,
                            struct gct_encoded encoded);

/* Adds a rings chunk, with its disk space reserved, and maps its last `bytes`. The first one also
 * gets room for the life mark. */
int gct_file_add_rings(struct gct_trace_file *file, size_t bytes, struct gct_mapped_area *area);

/* Gives the area's disk space back, except for its first page, which keeps its contents. The rest
 * must not be touched until its space has been reserved again by gct_file_restore_area. */
void gct_file_release_area(struct gct_trace_file *file, const struct gct_mapped_area *area);
int gct_file_restore_area(struct gct_trace_file *file, const struct gct_mapped_area *area);

/* Makes the calling thread the owner of the life mark. The file must have rings. */
void gct_file_claim_life_mark(struct gct_trace_file *file);

int gct_file_commit(struct gct_trace_file *file);

/* Discards the draft, and commits the final state of the trace. */
int gct_file_end(struct gct_trace_file *file, enum gct_file_state state, int failure_errno);

/* Gives up the lock, and closes the descriptor if it is still ours. */
void gct_file_close(struct gct_trace_file *file);

/* Closes the descriptor without unlocking the file. This is for a forked child, which has the
 * descriptor but neither the lock nor the mappings. */
void gct_file_forget(struct gct_trace_file *file);

#endif
