/* Reads SGen's log, which is the only place where it tells why it has collected, and how much of
 * the heap is in use, without a walk of the heap.
 *
 * We switch on the lines that MONO_LOG_MASK=gc selects, and take their values from Mono's call of
 * vasprintf. Unless the user has asked for those lines too, we make that call fail, and Mono then
 * drops the line. So the log's destination and any handler of an embedder stay as they are.
 *
 * SGen writes a pause's lines on the collecting thread, after the world has restarted, and still
 * under the collector's lock. */
#ifndef GCT_MONO_SGEN_LOG_H
#define GCT_MONO_SGEN_LOG_H

#include <stdbool.h>
#include <stdint.h>

/* A size is rounded down to a whole KiB, and is 0 in the kinds of line that lack it. */
struct gct_mono_log_line {
    enum gct_mono_line_kind {
        GCT_MONO_LOG_MINOR,
        GCT_MONO_LOG_MAJOR, /* one that ran wholly within the pause */
        GCT_MONO_LOG_CONCURRENT_START,
        GCT_MONO_LOG_CONCURRENT_FINISH,
        GCT_MONO_LOG_SWEEP,    /* a sweep has ended, in this pause or since the last */
        GCT_MONO_LOG_DEGRADED, /* the nursery has had no room for an object, even when collected */
        GCT_MONO_LOG_GAP       /* not one of Mono's: it says that lines may have been missed */
    } kind;
    const char *reason;      /* in SGen's words; empty if the line has none */
    uint64_t promoted_bytes; /* MINOR */
    uint64_t major_bytes;    /* MINOR and SWEEP: in use in the major heap, without large objects */
    uint64_t large_bytes;    /* MINOR, MAJOR and CONCURRENT_FINISH: in large objects */
};

/* Call this before the runtime starts. `listener` is never called if the log cannot be read. */
void gct_mono_read_sgen_log(void (*listener)(const struct gct_mono_log_line *line));

/* Call this as each pause begins, because an embedder may change the log's settings at any time.
 * Returns whether the log is on only for our sake. */
bool gct_mono_keep_sgen_log_on(void);

#endif
