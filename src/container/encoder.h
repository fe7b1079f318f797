/* Turns the event records of rings into compressed blocks.
 *
 * The caller adds events until the encoder is full, and then finishes a block set: one block for
 * each stream that had events. The drain commits one block set at a time.
 *
 * The encoder runs in the drain, so it uses only the memory that it is given and takes no lock. It
 * checks each record as it reads it, because a wild store by the host may have hit a ring. */
#ifndef GCT_CONTAINER_ENCODER_H
#define GCT_CONTAINER_ENCODER_H

#include "container/wire.h"

typedef struct gct_encoder gct_encoder;

/* Says which thread wrote the events that are being added, and when. */
struct gct_event_context {
    uint64_t time_ns;
    uint64_t thread;
    uint32_t worker;
    bool late;
};

/* Why gct_encoder_take stopped: it reached the end, it met a context record or a wrap record, the
 * block set is full, or it met an invalid record. */
enum gct_take { GCT_TAKE_END, GCT_TAKE_CONTROL, GCT_TAKE_FULL, GCT_TAKE_INVALID };

/* A finished chunk: its header, and the payload right behind it. */
struct gct_encoded {
    const struct gct_chunk *chunk;
    size_t size;
};

/* The least value for `max_bytes` below; it leaves room for the largest event. */
#define GCT_ENCODER_MIN_BYTES (32U << 10)

size_t gct_encoder_size(void);

/* Builds an encoder in `memory`, which is gct_encoder_size() zeroed bytes with an alignment of 64.
 * Little of that memory is ever touched. Each block set will take at most `max_bytes`. */
gct_encoder *gct_encoder_init(void *memory, const struct gct_wire_table *table, uint64_t max_bytes);

/* Makes an encoder that maps its own memory, and has no limit on the bytes of a block set. On
 * failure it returns NULL and sets errno. */
gct_encoder *gct_encoder_new(const struct gct_wire_table *table);
void gct_encoder_free(gct_encoder *encoder);

/* Trades speed for a smaller file. This is for callers that no running program is waiting for. */
void gct_encoder_compress_harder(gct_encoder *encoder);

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

/* Discards the rest of the open snapshot's contents, if a snapshot is open. The discarded events
 * get no entry numbers. */
void gct_encoder_drop_open_snapshot(gct_encoder *encoder);

void gct_encoder_set_context(gct_encoder *encoder, struct gct_event_context context);

/* Adds the event records from *next up to `end`, and leaves *next at the first one not added. */
enum gct_take gct_encoder_take(gct_encoder *encoder, const uint64_t **next, const uint64_t *end);

uint64_t gct_encoder_next_entry(const gct_encoder *encoder);
void gct_encoder_set_next_entry(gct_encoder *encoder, uint64_t entry);

/* Finishes the block set. A block's size is 0 if its stream had no events. The blocks stay valid
 * until the next call. */
void gct_encoder_finish(gct_encoder *encoder, struct gct_encoded blocks[GCT_STREAM_COUNT]);

/* Makes a description chunk from `properties`, which are whole lines, and the table's kinds. */
struct gct_encoded gct_encoder_describe(gct_encoder *encoder, const char *properties);

#endif
