/* What every format fills in when it opens a trace, and the calls that it answers. */
#ifndef GCT_FORMAT_TRACE_H
#define GCT_FORMAT_TRACE_H

#include "format/filter.h"
#include "format/input.h"

struct gct_trace {
    struct gct_input input;
    struct gct_trace_info info;
    GHashTable *properties;                    /* owned strings to owned strings */
    struct gct_schema schemas[GCT_KIND_LIMIT]; /* the built-in ones are there from the start */
    struct gct_damage damage;
};

/* Where a format puts the events that it reads. */
struct gct_batch {
    struct gct_event *events;
    size_t count;
    size_t capacity;
    GPtrArray *data; /* their texts and lists, freed with the batch */
};

struct gct_format {
    bool (*recognises)(const uint8_t *head, size_t length);
    /* Returns the format's own state, or NULL and an error. */
    void *(*open)(struct gct_trace *trace, struct gct_error *error);
    void (*rewind)(void *state, const gct_filter *filter);
    /* Adds at least one event, unless the trace has ended. */
    void (*read)(void *state, struct gct_batch *batch);
    void (*close)(void *state);
};

extern const struct gct_format gct_native_format;

#endif
