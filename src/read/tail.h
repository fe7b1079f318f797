/* A tail hands out a growing .gct trace in instalments. It only reads, and takes no lock.
 *
 *     for (;;) {
 *         const struct gct_instalment *instalment = gct_tail_advance(tail);
 *         ... make any passes over gct_tail_reader(tail) ...
 *         if (instalment->is_last)
 *             break;
 *         gct_tail_wait(tail, NULL, -1);
 *     }
 *
 * An instalment is a range of entries. After an advance, every pass over the tail's reader gives
 * the events of that instalment alone, and the same ones each time, even if the recorder has since
 * reused their place in the file. Make no pass before the first advance. Each instalment
 * begins where the last one ended, and holds a few megabytes of blocks at most.
 *
 * What the reader says about the trace covers all instalments so far. So kinds become `in_trace`,
 * and `end_ns`, `lost` and the list of damage grow. `first_entry` and `start_ns` tell where the
 * events after the last gap begin. `ending` is GCT_ENDING_RECORDING until the last instalment,
 * which for a killed process holds the events of its rings. If the file is truncated or
 * overwritten, the tail ends with GCT_ENDING_UNKNOWN and notes the damage.
 *
 * A tail keeps to the file that it opened, whatever happens to the path. It therefore never sees
 * the names that `gctrail record` adds to a copy after the end.
 *
 * Any trace that is not being recorded when it is opened, and so any compressed, piped, SGen or
 * MLPD trace, is one instalment that is also the last. */
#ifndef GCT_READ_TAIL_H
#define GCT_READ_TAIL_H

#include "event/instalment.h"

#include <gctrail/read.h>

#include <glib.h>
#include <poll.h>

typedef struct gct_tail gct_tail;

/* Opens a trace as gct_reader_open_with does. `options` may be NULL. */
gct_tail *gct_tail_open(const char *path, const struct gct_read_options *options,
                        struct gct_error *error);
/* The second half of that. The reader was opened for GCT_READING_FOLLOWING; see trace.h. */
gct_tail *gct_tail_of(gct_reader *reader);
void gct_tail_close(gct_tail *tail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_tail, gct_tail_close)

/* The tail owns the reader, which stays the same. */
gct_reader *gct_tail_reader(const gct_tail *tail);

/* Whether the trace was being recorded when it was opened. */
bool gct_tail_is_live(const gct_tail *tail);

/* Returns what `fields_in_trace` can grow to for this kind. */
unsigned gct_tail_possible_fields(const gct_tail *tail, unsigned kind);

/* Promises that from the next advance on, passes need only names, CPU samples (which add to the
 * native names), `lost` events and the kinds that this filter can pass. Blocks without any of those
 * are then never read, and passes may leave out all other kinds. The tail does not keep the filter.
 * NULL stands for every kind, as at first. */
void gct_tail_want(gct_tail *tail, const gct_filter *filter);

/* Moves on to the next instalment, which is empty if nothing is new. It never waits. Once the last
 * has been given, make no further pass. No cursor may be open. The result is valid until the next
 * advance. */
const struct gct_instalment *gct_tail_advance(gct_tail *tail);

/* Sleeps until it is time to advance, a signal is handled, `other` is ready as poll(2) defines it,
 * or `timeout_ms` has passed. `other` may be NULL, and -1 means no timeout. It returns at once if
 * there is a backlog, and may return when nothing is new. Under a size limit, a caller that sleeps
 * in any other way risks a gap. */
void gct_tail_wait(gct_tail *tail, struct pollfd *other, int timeout_ms);

#endif
