/* What every format fills in when it opens a trace, and the calls that it answers. */
#ifndef GCT_FORMAT_TRACE_H
#define GCT_FORMAT_TRACE_H

#include "format/filter.h"
#include "format/hurry.h"
#include "format/input.h"

struct gct_trace {
    struct gct_read_options options; /* its texts are valid only while opening */
    struct gct_input input;
    struct gct_input *later_pieces; /* of a rotated recording, of which `input` is the first */
    size_t later_piece_count;
    struct gct_trace_info info;
    GHashTable *properties;                    /* owned strings to owned strings */
    struct gct_schema schemas[GCT_KIND_LIMIT]; /* the built-in ones are there from the start */
    struct gct_damage damage;
};

/* Opens the file, or else the pieces that go by its name. Close it even if that fails. */
bool gct_trace_open_input(struct gct_trace *trace, const char *path, struct gct_error *error);
void gct_trace_close_input(struct gct_trace *trace);

/* From 0; NULL past the last. */
struct gct_input *gct_trace_piece(struct gct_trace *trace, size_t index);
uint64_t gct_trace_bytes(const struct gct_trace *trace);

/* Takes `value` over. */
void gct_trace_set_property(struct gct_trace *trace, const char *key, char *value);

/* Fails the opening with what the user can choose from. Returns false. */
bool gct_trace_refuse(const struct gct_trace *trace, enum gct_cause cause, const char *choices,
                      struct gct_error *error);

/* For the writers, which need more of a trace than the public calls give. */
struct gct_trace *gct_reader_trace(gct_reader *reader);

/* Where a format puts the events that it reads. */
struct gct_batch {
    struct gct_event *events;
    size_t count;
    size_t capacity;
    GPtrArray *data; /* their texts and lists, freed with the batch */
    /* The room that is left for runs of calls. NULL if the caller takes none. */
    struct gct_packed_call *calls;
    size_t call_room;
    double progress; /* the format's, if it was read ahead */
};

struct gct_format {
    /* Returns the format's own state, or NULL and an error. */
    void *(*open)(struct gct_trace *trace, struct gct_error *error);
    void (*rewind)(void *state, const gct_filter *filter);
    /* Adds at least one event, unless the trace has ended. */
    void (*read)(void *state, struct gct_batch *batch);
    /* NULL if the events' times tell it. */
    double (*progress)(const void *state);
    void (*close)(void *state);
    bool reads_ahead; /* its decoding costs more than handing the events to another core does */
};

extern const struct gct_format gct_native_format;
extern const struct gct_format gct_mlpd_format;
extern const struct gct_format gct_sgen_format;

/* What `format` returned when it opened the trace; NULL if the trace is of another format. */
void *gct_reader_state(gct_reader *reader, const struct gct_format *format);

#endif
