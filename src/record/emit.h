/* What the ways to emit share, inside the recorder. */
#ifndef GCT_RECORD_EMIT_H
#define GCT_RECORD_EMIT_H

#include "record/thread.h"

#include <string.h>

/* Returns the end of the mark. */
static inline uint64_t *gct_write_mark(uint64_t *record, uint64_t key, uint64_t time_ns)
{
    const struct gct_mark mark = {GCT_MARK_HEADER, key, time_ns,
                                  atomic_load_explicit(&gct_self.id, memory_order_relaxed),
                                  atomic_load_explicit(&gct_self.worker, memory_order_relaxed)};
    memcpy(record, &mark, sizeof mark);
    return record + GCT_MARK_WORDS;
}

/* Like gct_signal_emit, for a caller that can try again later: it returns whether the event is in
 * the trace, and does not count one that is not as dropped. */
bool gct_try_signal_emit(unsigned kind, const gct_value *values, size_t count);

/* Writes an event as if `thread` had, even when the gate is closed. It never waits. The drain must
 * have claimed rings of its own. */
void gct_emit_from_drain(struct gct_recorder *recorder, uint32_t thread, enum gct_kind kind,
                         const gct_value *values);

#endif
