/* The ways to emit that only the recorder itself uses. */
#ifndef GCT_RECORD_EMIT_H
#define GCT_RECORD_EMIT_H

#include <gctrail/record.h>

/* gct_signal_emit, which also says whether the event is in the trace. */
bool gct_try_signal_emit(unsigned kind, const gct_value *values, size_t count);

#endif
