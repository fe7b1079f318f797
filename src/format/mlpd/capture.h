/* An MLPD capture, as it is known once it has been opened.
 *
 * File order is not time order, and a name may come long after its use. So opening surveys every
 * buffer: it checks it, counts its events, finds its span of time, and takes notes on the few
 * records that give others their meaning. A pass then merges the buffers by time, and adds the
 * extra events that were worked out from the notes. */
#ifndef GCT_FORMAT_MLPD_CAPTURE_H
#define GCT_FORMAT_MLPD_CAPTURE_H

#include "format/mlpd/record.h"

#define GCT_MLPD_GENERATIONS 2

/* An event that is no record's own. It comes just before any record with its place. */
struct gct_mlpd_extra {
    struct gct_mlpd_place place;
    uint64_t thread; /* the runtime's id */
    uint16_t kind;
    uint16_t present;
    uint32_t first_value; /* in `extra_values`, which has them up to the last one present */
};

struct gct_mlpd_note {
    struct gct_mlpd_place place;
    unsigned kind;
    uint32_t buffer; /* its index */
    uint64_t id;     /* a class, vtable, thread, context or generation */
    gct_value value; /* a class's name, a vtable's class or a context's domain */
};

struct gct_mlpd_capture {
    struct gct_trace *trace;
    struct gct_mlpd_layout layout;
    GArray *buffers;      /* of struct gct_mlpd_buffer, in file order */
    GPtrArray *by_start;  /* those that have events */
    GArray *extras;       /* of struct gct_mlpd_extra, by place */
    GArray *extra_values; /* of gct_value */
    GPtrArray *texts;     /* of GStringChunk, for the notes and extras */
    uint64_t origin;      /* the time that becomes 0 */
    bool samples_births;  /* each is also an alloc_sample */
    /* By kind: the fields that the survey has met, and a bit past them if it has met the kind. */
    uint16_t fields[GCT_BUILT_IN_LIMIT];
    GArray *collections[GCT_MLPD_GENERATIONS]; /* the places where they begin */
    GArray *shots;                             /* see collections.c */
    GHashTable *reused_threads;                /* see threads.c */
    struct gct_mlpd_stacks *stacks;
};

/* NULL if the header is unusable. */
struct gct_mlpd_capture *gct_mlpd_open_capture(struct gct_trace *trace, struct gct_error *error);
void gct_mlpd_close_capture(struct gct_mlpd_capture *capture);

static inline struct gct_mlpd_buffer *gct_mlpd_buffer_at(const struct gct_mlpd_capture *capture,
                                                         size_t index)
{
    return &g_array_index(capture->buffers, struct gct_mlpd_buffer, index);
}

/* Sets `first_value`. */
void gct_mlpd_append_extra(struct gct_mlpd_capture *capture, struct gct_mlpd_extra extra,
                           const gct_value *values);

/* Fills in the kind and fields. */
void gct_mlpd_read_extra(const struct gct_mlpd_capture *capture, const struct gct_mlpd_extra *extra,
                         struct gct_event *event);

/* Adds an event with `count` fields, at the place and on the thread of `note`. */
void gct_mlpd_add_extra(struct gct_mlpd_capture *capture, const struct gct_mlpd_note *note,
                        unsigned kind, const gct_value *values, unsigned count);

/* Calls `visit` for each record of a buffer that the survey has passed, with its length. */
typedef void gct_mlpd_visitor(void *context, const struct gct_mlpd_record *record, size_t length);
void gct_mlpd_visit_records(const struct gct_mlpd_capture *capture,
                            const struct gct_mlpd_buffer *buffer, gct_mlpd_visitor *visit,
                            void *context);

#endif
