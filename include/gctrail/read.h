/* The reader, which turns a .gct, SGen or MLPD trace into a sequence of events.
 *
 *     struct gct_error error;
 *     gct_reader *reader = gct_reader_open("trace.gct", &error);
 *     const struct gct_event *events;
 *     for (size_t count; (count = gct_reader_next(reader, &events)) > 0;)
 *         for (size_t i = 0; i < count; i++)
 *             if (events[i].kind == GCT_EV_alloc)
 *                 bytes += events[i].as.alloc.size;
 *     damaged = gct_reader_damage_count(reader) > 0;
 *     gct_reader_close(reader);
 *
 * The reader never holds all the events in memory. For a .gct or an SGen trace, its memory does not
 * grow with the length of the trace. For an MLPD capture it keeps an index, which grows with the
 * number of buffers, collections, threads, classes, methods and distinct stack frames. A pipe or a
 * compressed file is copied to a temporary file in TMPDIR.
 *
 * Only one thread at a time may use a reader. The reader owns whatever it returns, which is valid
 * until the reader is closed unless a function says otherwise. A later release may add members at
 * the end of any struct that is not returned in an array. If memory runs out, the reader aborts the
 * program, as GLib does. */
#ifndef GCTRAIL_READ_H
#define GCTRAIL_READ_H

#include <gctrail/event.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gct_reader gct_reader;
typedef struct gct_filter gct_filter;

enum gct_cause {
    GCT_OK,
    GCT_ERR_IO,            /* os_errno says why */
    GCT_ERR_SPOOL,         /* no temporary copy of a pipe or compressed file; os_errno says why */
    GCT_ERR_EMPTY,         /* no bytes at all */
    GCT_ERR_NOT_A_TRACE,   /* no format that this reader knows */
    GCT_ERR_VERSION,       /* written by a later release */
    GCT_ERR_TOO_LARGE,     /* a compressed file expands past the stated limit */
    GCT_ERR_COMPRESSION,   /* the gzip or zstd stream around the trace is cut or damaged */
    GCT_ERR_TRUNCATED,     /* the file ends before the trace does */
    GCT_ERR_HEADER,        /* the file header or the description of its events is damaged */
    GCT_ERR_NO_BLOCK,      /* no intact block header where one should be */
    GCT_ERR_CHECKSUM,      /* a block's contents are damaged */
    GCT_ERR_MALFORMED,     /* a block has the right checksum but breaks the format */
    GCT_ERR_RING,          /* the last events of a killed process are damaged */
    GCT_ERR_TRAILING,      /* more bytes after the end of the trace */
    GCT_ERR_OVERWRITTEN,   /* the recorder changed this part while it was read or copied */
    GCT_ERR_UNKNOWN_ENTRY, /* an SGen file has an id that its dialect lacks */
    GCT_ERR_OTHER_TRACE,   /* an SGen file goes on with one of another dialect or layout */
    GCT_ERR_AMBIGUOUS,     /* several SGen dialects fit, and would give different events */
    GCT_ERR_NOT_AS_NAMED,  /* it is no SGen file of the dialect and layout asked for */
    GCT_ERR_OPTION,        /* there is no such dialect or layout */
    GCT_ERR_PIECES,        /* the files FILE.N are not the pieces of one recording */
    GCT_ERR_NO_BUFFER,     /* an MLPD file has no buffer header where one should be */
    GCT_ERR_BUFFER_LENGTH, /* an MLPD buffer's length cannot be right */
    GCT_ERR_BAD_BUFFER,    /* an MLPD buffer has an event that breaks the format */
    GCT_ERR_WINDOW         /* the zstd stream needs more memory than the stated limit */
};

struct gct_error {
    enum gct_cause cause;
    int os_errno;
    uint64_t offset; /* of the part at fault; in the decompressed bytes, if they were compressed */
};

enum gct_field_type {
    GCT_FIELD_ADDR,
    GCT_FIELD_VTABLE,
    GCT_FIELD_U64,
    GCT_FIELD_I64,
    GCT_FIELD_FLAG,
    GCT_FIELD_F64,
    GCT_FIELD_TEXT,
    GCT_FIELD_LIST
};

#define GCT_NAME_SIZE 32

struct gct_field {
    char name[GCT_NAME_SIZE];
    enum gct_field_type type;
};

/* Kinds from this number on are foreign, which means that this release's event table lacks them.
 * Either the trace's author declared them, or a later release added them. A foreign kind's number
 * is valid only within one trace. */
#define GCT_FIRST_FOREIGN_KIND 256U
#define GCT_KIND_LIMIT 512U

struct gct_event_type {
    char name[GCT_NAME_SIZE];
    unsigned field_count;
    struct gct_field fields[GCT_MAX_FIELDS];
    /* Bit i is set if events of this kind in the trace may have field i. */
    unsigned fields_in_trace;
    bool in_trace; /* false if the trace certainly has no such event */
};

/* The macros below define a struct gct_NAME_fields for each event in the table. */
#define GCT_MEMBER_addr uint64_t
#define GCT_MEMBER_vtable uint64_t
#define GCT_MEMBER_u64 uint64_t
#define GCT_MEMBER_i64 int64_t
#define GCT_MEMBER_flag int64_t
#define GCT_MEMBER_f64 double
#define GCT_MEMBER_text gct_value
#define GCT_MEMBER_list gct_value
#define GCT_AS_MEMBER(type, name) GCT_MEMBER_##type name;
#define GCT_AS_STRUCT(id, name, family, timing, level, match, fields, meaning) \
    struct gct_##name##_fields {                                               \
        fields                                                                 \
    };
#define GCT_AS_CHOICE(id, name, family, timing, level, match, fields, meaning) \
    struct gct_##name##_fields name;
GCT_EVENTS(GCT_AS_STRUCT, GCT_AS_MEMBER, GCT_AS_MEMBER, char none;)

enum gct_event_flag {
    /* The event was committed after later events had been written, so it may really have happened
     * earlier than its entry says. */
    GCT_EVENT_LATE = 1,
    /* Damage may have removed events just before this one. In a .gct file they are of the same sort
     * as this event: names, phase events, or all others. */
    GCT_EVENT_AFTER_GAP = 2
};

struct gct_event {
    uint64_t entry;   /* the event's position in the trace, counting from 0 */
    uint64_t time_ns; /* since recording began; see enum gct_timing for how exact */
    uint64_t thread;  /* 0 if unknown */
    uint16_t kind;    /* enum gct_kind, or a foreign kind */
    uint16_t worker;  /* 0, or the number of the collector thread */
    uint16_t flags;   /* enum gct_event_flag */
    /* Bit i is set if field i was recorded; the other fields read as 0 or as empty. */
    uint16_t present;
    union {
        gct_value values[GCT_MAX_FIELDS];
        GCT_EVENTS(GCT_AS_CHOICE, GCT_SKIP_FIELD, GCT_SKIP_FIELD, )
    } as;
};

/* Whether phase events may be missing just before this event. For the answer to be reliable, the
 * filter must pass `lost` events. */
static inline bool gct_marks_gap(const struct gct_event *event)
{
    return event->flags & GCT_EVENT_AFTER_GAP ||
           (event->kind == GCT_EV_lost && event->as.lost.count == 0);
}

/* Whether this is a `lost` event that may stand for events of one of the set of `families`. */
static inline bool gct_marks_loss_of(const struct gct_event *event, unsigned families)
{
    if (event->kind != GCT_EV_lost)
        return false;
    uint64_t family = event->as.lost.family;
    return family == GCT_FAMILY_UNKNOWN || family >= GCT_FAMILY_LIMIT || (families >> family) & 1;
}

/* Whether a field was recorded, as in GCT_HAS(event, copy, size). */
#define GCT_HAS(event, name, field) \
    (((event)->present >> (offsetof(struct gct_##name##_fields, field) / sizeof(gct_value))) & 1)

enum gct_ending {
    GCT_ENDING_CLOSED,    /* the recorder finished the trace */
    GCT_ENDING_KILLED,    /* the process died first; every committed event is here */
    GCT_ENDING_RECORDING, /* the process is still running, so the trace will grow */
    GCT_ENDING_FAILED,    /* the recorder could not write, and the program ran on */
    GCT_ENDING_DISCARDED, /* the recorder was told to throw the events away */
    GCT_ENDING_UNKNOWN,   /* the part of the file that would say is damaged */
    GCT_ENDING_SAVED,     /* `gctrail save` made this closed copy while the process was running */
    GCT_ENDING_COPIED     /* any other copy from a running process; it lacks the latest events */
};

/* Facts about a whole trace.
 *
 * An SGen file has no index and no closing mark. Its ending, its times and sizes, and which kinds
 * are `in_trace`, are therefore final only once it has been read to its end. It counts as killed if
 * it ends inside a pause. An MLPD file has no closing mark either, and counts as killed if it does
 * not show Mono shutting down. */
struct gct_trace_info {
    const char *format; /* "gct", "sgen" or "mlpd" */
    unsigned version;
    enum gct_ending ending;
    int failure_errno; /* for GCT_ENDING_FAILED */
    uint64_t lost;     /* events that the recorder dropped */
    /* A size limit has removed the events before this entry, except for names. */
    uint64_t first_entry;
    uint64_t start_ns; /* the span of time that the events cover */
    uint64_t end_ns;
    uint64_t file_bytes;
    uint64_t block_bytes; /* without the file's header and rings */
    /* The set of families whose events were lost, or all families if the trace does not say. The
     * set is right even if a size limit has removed the `lost` events themselves. */
    unsigned lost_families;
};

/* Opens a .gct, SGen or MLPD trace, which may be compressed with gzip or zstd. The path "-" means
 * standard input. If no file has the path FILE, the pieces FILE.N of a rotated SGen recording are
 * read. Returns NULL and fills in *error if nothing is usable. A trace that is only partly damaged
 * still opens; see gct_reader_damage. */
GCT_API gct_reader *gct_reader_open(const char *path, struct gct_error *error);

/* Zero gives each member its default. */
struct gct_read_options {
    /* The dialect and layout of an SGen file without a header, in the words that the command line
     * uses. By default they are detected. */
    const char *dialect;
    const char *layout;
    const char *likely_dialect; /* this dialect is chosen if it is among several that fit */
    /* If opening fails with GCT_ERR_AMBIGUOUS or GCT_ERR_PIECES, this buffer receives a list of
     * what the user can choose from. */
    char *choices;
    size_t choices_size;
    /* The caller promises not to rewind after the first batch. A pipe may then need no temporary
     * copy. */
    bool one_pass;
};

GCT_API gct_reader *gct_reader_open_sized(const char *path, const struct gct_read_options *options,
                                          size_t options_size, struct gct_error *error);

static inline gct_reader *gct_reader_open_with(const char *path,
                                               const struct gct_read_options *options,
                                               struct gct_error *error)
{
    return gct_reader_open_sized(path, options, sizeof *options, error);
}

GCT_API void gct_reader_close(gct_reader *reader);

GCT_API const struct gct_trace_info *gct_reader_info(const gct_reader *reader);

/* Returns a fact about how the trace was made, such as its "level" or "command". Returns NULL if
 * the trace does not say. */
GCT_API const char *gct_reader_property(const gct_reader *reader, const char *key);

#define GCT_PIECES_KEY "pieces" /* the files read, if the trace was opened by their base name */
#define GCT_SURPLUS_PIECES_KEY "surplus_pieces" /* set if there are more than one run leaves */
#define GCT_CLOCK_KEY "clock"                   /* is GCT_NO_CLOCK if the events have no times */
#define GCT_NO_CLOCK "none"
/* The damage in the trace that this one was converted from. */
#define GCT_SOURCE_DAMAGE_KEY "source_damage"

/* Returns NULL if neither this release nor the trace knows the kind. */
GCT_API const struct gct_event_type *gct_reader_event_type(const gct_reader *reader, unsigned kind);

/* Points *events at the next batch, in entry order, and returns its length, or 0 at the end. The
 * batch, with its texts and lists, is valid until the next call. */
GCT_API size_t gct_reader_next(gct_reader *reader, const struct gct_event **events);

/* Returns roughly how far the last batch is into the trace: at least 0, and less than 1. */
GCT_API double gct_reader_progress(const gct_reader *reader);

/* Goes back to the start. From then on only events that pass `filter` are read; NULL passes all.
 * The filter must outlive the reading and not change during it. */
GCT_API void gct_reader_rewind(gct_reader *reader, const gct_filter *filter);

/* These two list the damaged places that have been met so far, each once, by rising offset. Reading
 * continues past damage. Only the first GCT_MAX_DAMAGE places are kept. The pointer to a place is
 * valid until the next batch is read. */
#define GCT_MAX_DAMAGE 1000
GCT_API size_t gct_reader_damage_count(const gct_reader *reader);
GCT_API const struct gct_error *gct_reader_damage(const gct_reader *reader, size_t index);

/* Returns a short description of a cause, in English. */
GCT_API const char *gct_cause_text(enum gct_cause cause);

/* A new filter passes every event. The functions below narrow it, and an event must meet all of
 * these conditions:
 *   - If kinds were added, it has one of those kinds.
 *   - Its entry and its time lie in the ranges that were set.
 *   - If threads were added, it comes from one of those threads.
 *   - If addresses or vtables were added, it hits one of them.
 *
 * The reader does not decode blocks that cannot hold such an event. */
GCT_API gct_filter *gct_filter_new(void);
GCT_API void gct_filter_free(gct_filter *filter);
GCT_API void gct_filter_add_kind(gct_filter *filter, unsigned kind);
GCT_API void gct_filter_add_thread(gct_filter *filter, uint64_t thread);
GCT_API void gct_filter_add_address(gct_filter *filter, uint64_t address);
GCT_API void gct_filter_add_vtable(gct_filter *filter, uint64_t vtable);
/* Events of this kind pass whatever kinds, addresses and vtables are added. */
GCT_API void gct_filter_add_landmark(gct_filter *filter, unsigned kind);
/* Both ends are included. */
GCT_API void gct_filter_set_entries(gct_filter *filter, uint64_t first, uint64_t last);
GCT_API void gct_filter_set_times(gct_filter *filter, uint64_t first_ns, uint64_t last_ns);

/* Applies the filter to an event that was read without it. */
GCT_API bool gct_filter_passes(const gct_filter *filter, const gct_reader *reader,
                               const struct gct_event *event);

#ifdef __cplusplus
}
#endif

#endif
