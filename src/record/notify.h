/* Sends the recorder's messages to `gctrail record`, as the notes of control/note.h. These
 * functions keep errno, take no lock and do not allocate, so they may run with the world stopped or
 * after a fork. Signal handlers may not call them. */
#ifndef GCT_RECORD_NOTIFY_H
#define GCT_RECORD_NOTIFY_H

#include "control/note.h"

/* Builds the value of GCT_NOTIFY_VARIABLE from `key` and the identity of the caller's standard
 * error. */
void gct_notify_value(const char *key, char value[GCT_NOTIFY_VALUE_BYTES]);

/* Tells `record` that the calling process writes the trace with this id. */
void gct_notify_new_trace(uint64_t trace_id);

/* Shows the user one line. If the process runs under `record`, then `record` prints the line, and
 * only once however many processes send it. The process prints the line itself if there is no
 * `record`, or if its standard error is another file than that of `record`. */
void gct_tell_user(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Does what gct_tell_user does, with the reason why this process does not record or has stopped
 * recording. `record` then does not add its own guess at the reason. */
void gct_tell_why_not_recording(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
