/* The recorder's own way to emit an event that must not be missing. */
#ifndef GCT_RECORD_EMIT_H
#define GCT_RECORD_EMIT_H

#include "record/state.h"

/* Emits a built-in event as gct_emit does, but even if the level has just been lowered, and waits
 * for room even under on-full=drop. It does nothing if the recording has ended. */
void gct_emit_surely(struct gct_recorder *recorder, unsigned kind, const gct_value *values);

#endif
