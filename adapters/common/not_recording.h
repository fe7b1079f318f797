/* Lets an adapter say why it cannot record this process, before the recorder has started. */
#ifndef GCT_ADAPTERS_NOT_RECORDING_H
#define GCT_ADAPTERS_NOT_RECORDING_H

/* Sends the reason to `gctrail record`, which prints it once for the whole run and then does not
 * guess why there is no trace. If the process was not started by `record`, this prints the reason
 * itself. It uses only functions that every C library has. */
void gct_report_not_recording(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
