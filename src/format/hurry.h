/* Reading faster than the public calls do, for the program's own long passes. */
#ifndef GCT_FORMAT_HURRY_H
#define GCT_FORMAT_HURRY_H

#include "format/call_run.h"

enum gct_calls_as { GCT_CALLS_AS_EVENTS, GCT_CALLS_AS_RUNS };

/* Until the next rewind, a format that gains by it decodes ahead on a second thread. Meanwhile the
 * caller may ask the reader only for events and progress. */
void gct_reader_hurry(gct_reader *reader, enum gct_calls_as calls_as);

#endif
