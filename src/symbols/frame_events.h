/* Writes the name events that define native frames: for each a method_name, a source_line, and an
 * inlined_in if it was inlined. */
#ifndef GCT_SYMBOLS_FRAME_EVENTS_H
#define GCT_SYMBOLS_FRAME_EVENTS_H

#include "symbols/found_names.h"
#include "symbols/source_place.h"

#include <stddef.h>
#include <stdint.h>

/* Frames that the trace has no id for get ids from these on. No adapter uses such an id. The two
 * look-ups can run separately, so each has its own range. */
#define GCT_FIRST_CALLER_ID (2ULL << 62)
#define GCT_FIRST_SAMPLED_ID (3ULL << 62)

struct gct_frame_writer {
    struct gct_native_names *names;
    GHashTable *written; /* from the description of a frame and its caller to its id */
    uint64_t first_id;
};

struct gct_frame_writer gct_frame_writer_begin(struct gct_native_names *names, uint64_t first_id);
void gct_frame_writer_end(struct gct_frame_writer *writer);

/* Defines a chain of frames, innermost first, unless an equal one was defined before. Returns the
 * id of the innermost, or 0 if `count` is 0. */
uint64_t gct_write_chain(struct gct_frame_writer *writer, const struct gct_source_place *places,
                         size_t count, uint64_t time_ns);

/* Defines `id` as a frame that was inlined into `caller`, unless that is 0. */
void gct_write_frame(struct gct_frame_writer *writer, uint64_t id,
                     const struct gct_source_place *place, uint64_t caller, uint64_t time_ns);

#endif
