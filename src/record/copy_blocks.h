/* The two cases in which the recorder copies blocks from one trace to another. `buffer` is
 * GCT_COPY_BUFFER_BYTES of scratch space. */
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

/* Replaces a closed trace by a copy without its rings, if they are a tenth of it or more: that
 * bounds the copying. On any failure the trace stays as it is, which is whole. */
void gct_compact(const struct gct_trace_file *file, void *buffer);

#endif
