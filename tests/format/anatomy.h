/* Finds the chunks of an undamaged trace without using the reader, so that a test can damage
 * them. */
#ifndef GCT_TESTS_FORMAT_ANATOMY_H
#define GCT_TESTS_FORMAT_ANATOMY_H

#include "container/ring.h"
#include "workload.h"

#define SPECIMEN_PATH "specimen.gct"

struct part {
    uint64_t start;
    uint64_t end;
    struct gct_chunk header;
};

/* A workload's trace, which is also at SPECIMEN_PATH. */
struct specimen {
    GByteArray *file;
    struct gct_preamble preamble;
    GArray *parts; /* the file's own chunks, then those in its segments */
    struct outcome *whole;
};

#define PART_AT(specimen, index) (&g_array_index((specimen)->parts, struct part, index))

struct specimen make_specimen(const struct workload *workload);
void clear_specimen(struct specimen *specimen);

/* Reads the trace with `size` bytes at `offset` replaced, and then puts them back. */
struct outcome *read_changed(const struct specimen *specimen, uint64_t offset, const void *bytes,
                             size_t size);

/* These return the offset and the contents of the first ring state in a rings chunk. */
uint64_t ring_state_offset(const struct part *part);
struct gct_ring_state ring_state(const struct specimen *specimen, const struct part *part);

#endif
