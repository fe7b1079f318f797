/* What a file format provides to the reader.
 *
 * A format keeps two kinds of state. Its file state belongs to the open trace, and its pass state
 * belongs to one cursor. Several passes may run at once, on different threads. So `read` and
 * `progress` may change only their own pass state and batch; they may also call gct_damage_note and
 * gct_input_read, which lock. All the other functions run on the thread that uses the reader. */
#ifndef GCT_READ_FORMAT_H
#define GCT_READ_FORMAT_H

#include "read/batch.h"
#include "read/trace.h"

/* `probe` gets this many bytes from the start of the file, unless the file is shorter. */
#define GCT_PROBE_BYTES 4096U

struct gct_format {
    /* Whether a file that begins with `head` may have this format. `length` can be 0. */
    bool (*probe)(const uint8_t *head, size_t length);
    /* NULL if `probe` is conclusive. A format that has no signature reads further here, and returns
     * whether the file is certainly a trace. */
    bool (*confirm)(struct gct_trace *trace, const uint8_t *head, size_t length);

    /* Returns the file state, or NULL after filling in *error. It must describe the trace:
     *   - In trace->info, set `format`, `version`, `start_ns`, `end_ns` and `ending`.
     *   - Call gct_trace_declare for each kind that the trace may hold. An analysis does not read a
     *     kind that is not declared.
     *   - Add any properties with gct_trace_set_property. */
    void *(*open)(struct gct_trace *trace, struct gct_error *error);
    void (*close)(void *file);

    /* Returns the state of a pass from the start. This must be cheap, since look-ups are common. */
    void *(*begin_pass)(void *file, const gct_filter *filter);
    /* Fills the empty batch with the next events that pass the filter (see gct_filter_accepts). The
     * batch stays empty only at the end of the pass, and then `read` is not called again.
     *   - The events are not cleared first, so set every member that precedes the fields. `present`
     *     needs a bit for each field that has a value, or that field is ignored.
     *   - `entry` counts the events that the filter rejects too, so that it is the same in every
     *     pass.
     *   - Add the memory of each text and list to batch->data, which frees it.
     *   - Flag the first event after damage with GCT_EVENT_AFTER_GAP, and set batch->has_gap. */
    void (*read)(void *pass, struct gct_batch *batch);
    /* Returns how far the pass has come. If this is NULL, the times of the events are used. */
    double (*progress)(const void *pass);
    /* If this is not NULL, it is called once the pass has ended. It may add to the trace what can
     * only be known after reading all of it. */
    void (*publish)(void *pass);
    void (*free_pass)(void *pass);

    /* The format reads only through gct_input_read, so it can start before a pipe has ended. */
    bool reads_streams;
    /* A trace may be split into the pieces FILE.N; see pieces.h. */
    bool has_pieces;
    /* A file may hold long stretches of zeros, which do not count against the limit on how far
     * compressed input may expand. */
    bool is_sparse;
    /* `read` adds runs to a batch that packs calls. */
    bool packs_calls;
};

/* The formats, in the order in which they are probed. F(NAME) stands for gct_NAME_format. Most SGen
 * files have no signature, so that format accepts any file and must come last. */
#define GCT_FORMATS(F) \
    F(mlpd)            \
    F(native)          \
    F(sgen)

#define GCT_DECLARE_FORMAT(name) extern const struct gct_format gct_##name##_format;
GCT_FORMATS(GCT_DECLARE_FORMAT)

#endif
