/* What the recorder tells the user and `gctrail record`, by the notes of note.h. These functions
 * keep errno, take no lock and do not allocate. Signal handlers may not call them. */
#ifndef GCT_RECORD_NOTIFY_H
#define GCT_RECORD_NOTIFY_H

#include "record/note.h"

/* Writes the variable's value for this key and the caller's standard error. */
void gct_notify_value(const char *key, char value[GCT_NOTIFY_VALUE_BYTES]);

/* Says that the calling process writes the trace with this id. */
void gct_notify_new_trace(uint64_t trace_id);

/* Like gct_say, but `record` prints the line if it is there, and only once however many processes
 * send it. A process whose standard error leads elsewhere prints it there as well. */
void gct_tell_user(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for the reason why this process does not record, or has stopped. `record` then adds no
 * guess of its own.
 */
void gct_tell_why_not_recording(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
