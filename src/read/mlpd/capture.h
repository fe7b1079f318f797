/* An open MLPD capture. This header also explains the design of the MLPD reader.
 *
 * A capture is a sequence of buffers, and a buffer is a sequence of records of one thread. The
 * buffers are not in time order, and a name may be logged long after its first use. So the reader
 * works in three steps:
 *   - The index pass (index_pass.h) goes through every buffer when the capture is opened. It checks
 *     the buffer, counts its events and finds its span of time. It also takes a note of each of the
 *     few records that give meaning to others, such as the load of a class.
 *   - Derived events are worked out from the notes (mlpd_format.c). These are events that no single
 *     record stands for, such as the name of a vtable or the start of a concurrent collection.
 *   - Each pass (pass.h) merges the records of the buffers with the derived events, in the order of
 *     their places (place.h).
 *
 * A capture does not change after it has been opened, so passes on several threads can share it. */
#ifndef GCT_READ_MLPD_CAPTURE_H
#define GCT_READ_MLPD_CAPTURE_H

#include "read/mlpd/record.h"

#define GCT_MLPD_GENERATIONS 2

/* A derived event comes just before any record that has the same place. */
struct gct_mlpd_derived_event {
    struct gct_mlpd_place place;
    uint64_t thread; /* Mono's id for the thread */
    uint16_t kind;
    uint16_t present;
    /* The index in `derived_values` of its fields, up to the last that is present. */
    uint32_t first_value;
};

struct gct_mlpd_note {
    struct gct_mlpd_place place;
    unsigned kind;
    uint32_t buffer; /* the index of the record's buffer */
    uint64_t id;     /* a class, vtable, thread, context or generation */
    gct_value value; /* a class's name, a vtable's class or a context's domain */
};

struct gct_mlpd_capture {
    struct gct_trace *trace;
    struct gct_mlpd_layout layout;
    GArray *buffers;          /* of struct gct_mlpd_buffer, in file order */
    GPtrArray *by_start;      /* the buffers that have events, by the place where they start */
    GArray *derived_events;   /* of struct gct_mlpd_derived_event, by place */
    GArray *derived_values;   /* of gct_value */
    GPtrArray *texts;         /* of GStringChunk, for the notes and derived events */
    uint64_t origin;          /* the reading of Mono's clock that becomes time_ns 0 */
    bool samples_allocations; /* each allocation also yields an alloc_sample */
    /* For each kind, the set of fields that the index pass has met. Bit GCT_MAX_FIELDS is set too
     * if it has met the kind at all. */
    uint16_t fields[GCT_BUILT_IN_LIMIT];
    GArray *collections[GCT_MLPD_GENERATIONS]; /* the places where collections begin */
    GArray *snapshots;                         /* see collections.c */
    GHashTable *reused_threads;                /* see threads.c */
    struct gct_mlpd_stacks *stacks;
};

static inline struct gct_mlpd_buffer *gct_mlpd_buffer_at(const struct gct_mlpd_capture *capture,
                                                         size_t index)
{
    return &g_array_index(capture->buffers, struct gct_mlpd_buffer, index);
}

/* Adds a derived event, and sets its `first_value`. */
void gct_mlpd_append_derived(struct gct_mlpd_capture *capture,
                             struct gct_mlpd_derived_event derived, const gct_value *values);

/* Fills in the kind and the fields of `event`. */
void gct_mlpd_read_derived(const struct gct_mlpd_capture *capture,
                           const struct gct_mlpd_derived_event *derived, struct gct_event *event);

/* Adds a derived event with `count` fields, which has the place and the thread of `note`. */
void gct_mlpd_derive(struct gct_mlpd_capture *capture, const struct gct_mlpd_note *note,
                     unsigned kind, const gct_value *values, unsigned count);

/* Calls `visit` with each record of an indexed buffer, and with the record's length in bytes. */
typedef void gct_mlpd_visitor(void *context, const struct gct_mlpd_record *record, size_t length);
void gct_mlpd_visit_records(const struct gct_mlpd_capture *capture,
                            const struct gct_mlpd_buffer *buffer, gct_mlpd_visitor *visit,
                            void *context);

#endif
