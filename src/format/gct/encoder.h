/* Ring records to blocks. It runs in the drain, so it lives in memory that it is given, and takes
 * no lock. Records are checked as they are read: a wild store by the host may have hit a ring. */
#ifndef GCT_FORMAT_GCT_ENCODER_H
#define GCT_FORMAT_GCT_ENCODER_H

#include "format/gct/wire.h"

typedef struct gct_encoder gct_encoder;

/* Who wrote the events being added, and when. */
struct gct_context {
    uint64_t time_ns;
    uint64_t thread;
    uint32_t worker;
    bool late;
};

/* Why gct_encoder_take stopped. */
enum gct_take { GCT_TAKE_END, GCT_TAKE_CONTROL, GCT_TAKE_FULL, GCT_TAKE_INVALID };

/* A finished chunk: its header, and the payload right behind it. */
struct gct_encoded {
    const struct gct_chunk *chunk;
    size_t size;
};

/* The least value for `max_bytes` below; it leaves room for the largest event. */
#define GCT_ENCODER_MIN_BYTES (32U << 10)

size_t gct_encoder_size(void);

/* `memory` is gct_encoder_size() zeroed bytes, aligned to 64; little of it is ever touched. The
 * blocks of one round take at most `max_bytes` together. */
gct_encoder *gct_encoder_init(void *memory, const struct gct_wire_table *table, uint64_t max_bytes);

/* One with memory of its own and rounds of any size. NULL, with errno set, on failure. */
gct_encoder *gct_encoder_new(const struct gct_wire_table *table);
void gct_encoder_free(gct_encoder *encoder);

/* Compresses harder, for a caller that no program is waiting for. */
void gct_encoder_take_time(gct_encoder *encoder);

/* The entries from `first` up to, but not including, `end`. */
struct gct_entry_span {
    uint64_t first;
    uint64_t end;
};

struct gct_snapshot_progress {
    bool is_open;
    uint64_t began; /* the entry of the last snapshot_begin */
    struct gct_entry_span last_ended;
};

/* Gives the contents of snapshots their own stream. Call it before adding any event. */
void gct_encoder_separate_snapshots(gct_encoder *encoder);

struct gct_snapshot_progress gct_encoder_snapshot_progress(const gct_encoder *encoder);

/* Leaves out the rest of the open snapshot's contents, if one is open. They get no entries. */
void gct_encoder_drop_open_snapshot(gct_encoder *encoder);

void gct_encoder_set_context(gct_encoder *encoder, struct gct_context context);

/* Adds the event records from *next up to `end`, and leaves *next at the first one not added. */
enum gct_take gct_encoder_take(gct_encoder *encoder, const uint64_t **next, const uint64_t *end);

uint64_t gct_encoder_next_entry(const gct_encoder *encoder);
void gct_encoder_set_next_entry(gct_encoder *encoder, uint64_t entry);

/* Ends a round, with a block for each stream; its size is 0 if the stream had no events. They are
 * valid until the next round ends. */
void gct_encoder_finish(gct_encoder *encoder, struct gct_encoded blocks[GCT_STREAM_COUNT]);

/* Makes a description chunk of the properties, which are whole lines, and the table's kinds. */
struct gct_encoded gct_encoder_describe(gct_encoder *encoder, const char *properties);

#endif
