/* An open trace: its input, and what its format has found out about it. All cursors share it.
 *
 * Only the thread that uses the reader changes a trace. The exceptions are the inputs and the
 * damage list, which have locks so that a thread that reads ahead can use them too. */
#ifndef GCT_READ_TRACE_H
#define GCT_READ_TRACE_H

#include "read/filter.h"
#include "read/input.h"

/* How the reader will be used. That decides what is copied from a running recording with a size
 * limit, before the recorder can reuse it. */
enum gct_reading {
    GCT_READING_THOROUGH,
    GCT_READING_BRIEF,    /* it skips most blocks, and so takes less time than a copy would */
    GCT_READING_FOLLOWING /* a tail makes its own copies, of only the bytes that are new */
};

struct gct_trace {
    /* The strings of the options are valid only while the trace is being opened. */
    struct gct_read_options options;
    enum gct_reading reading;
    bool is_followed; /* a tail has found it being recorded, so the format has left it unindexed */
    struct gct_input input;
    struct gct_input *later_pieces; /* of a rotated recording, whose first piece is `input` */
    size_t later_piece_count;
    const struct gct_format *format;
    void *file; /* the format's file state */
    struct gct_trace_info info;
    GHashTable *properties;                    /* maps strings to strings, and owns both */
    struct gct_schema schemas[GCT_KIND_LIMIT]; /* the format adds only the foreign kinds */
    struct gct_damage damage;
};

/* Opens the file at `path` as the input, or else the pieces that have this base name. The trace
 * must be all zeros but for its options. Close it even if this fails. */
bool gct_trace_open(struct gct_trace *trace, const char *path, struct gct_error *error);
void gct_trace_close(struct gct_trace *trace);

/* Returns the piece with this index, counting from 0, or NULL if there are not that many. */
struct gct_input *gct_trace_piece(struct gct_trace *trace, size_t index);
/* Returns the size of all pieces together. For a pipe, it counts only what has arrived so far. */
uint64_t gct_trace_bytes(const struct gct_trace *trace);

/* The trace takes ownership of `value`. */
void gct_trace_set_property(struct gct_trace *trace, const char *key, char *value);

/* Says that the trace may hold events of this kind, and that they may have these fields. `fields`
 * has a bit for each field, like an event's `present`; UINT_MAX stands for all of them. */
void gct_trace_declare(struct gct_trace *trace, unsigned kind, unsigned fields);

/* Fills in *error, tells the caller of gct_reader_open_with which `choices` the user has, and
 * returns false. */
bool gct_trace_refuse(const struct gct_trace *trace, enum gct_cause cause, const char *choices,
                      struct gct_error *error);

/* Like gct_reader_open_with, which opens for thorough reading. */
gct_reader *gct_reader_open_for(enum gct_reading reading, const char *path,
                                const struct gct_read_options *options, struct gct_error *error);

/* For code that needs more of a reader's trace than the public functions give. */
struct gct_trace *gct_reader_trace(gct_reader *reader);

#endif
