/* Copies blocks from one trace to another. A forked child copies its parent's names, and a closed
 * trace is copied to leave out its rings. Both run in the drain. `buffer` is scratch space of
 * GCT_COPY_BUFFER_BYTES. */
#ifndef GCT_RECORD_COPY_BLOCKS_H
#define GCT_RECORD_COPY_BLOCKS_H

#include "record/trace_file.h"

#define GCT_COPY_BUFFER_BYTES (128U << 10)

/* What a forked child remembers of its parent's trace. */
struct gct_inheritance {
    char path[PATH_MAX];
    uint64_t trace_id;
    uint64_t name_blocks;
    int pid;
};

/* Adds the parent's names to the draft of `file`. Returns 0 or an errno value. */
int gct_inherit_names(struct gct_trace_file *file, const struct gct_inheritance *parent,
                      void *buffer);

/* Replaces a closed trace by a copy without its rings and the unused parts of its segments. It does
 * so only if that saves at least a tenth of the file, which bounds the amount of copying. On any
 * failure the original stays in place, and it is a complete trace. */
void gct_compact(const struct gct_trace_file *file, void *buffer);

#endif
