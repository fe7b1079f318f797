/* Emits events without ever waiting, through the calling thread's signal ring. These functions may
 * run in a signal handler, with the world stopped, and after a fork. */
#ifndef GCT_RECORD_EMIT_SIGNAL_H
#define GCT_RECORD_EMIT_SIGNAL_H

#include "record/state.h"

/* Does what gct_signal_emit does, for a caller that can try again later. Returns whether the event
 * was written, and does not count it as dropped if it was not. */
bool gct_try_signal_emit(unsigned kind, const gct_value *values, size_t count);

/* Writes an event in the name of `thread`, even if the gate is closed. Only the drain may call
 * this, and it must have claimed rings of its own. */
void gct_emit_from_drain(struct gct_recorder *recorder, uint32_t thread, enum gct_kind kind,
                         const gct_value *values);

#endif
