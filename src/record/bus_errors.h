/* Keeps a failure of the trace's file from killing the program. The rings are mapped from that
 * file, so a store to one raises SIGBUS if someone has truncated the file, or if a copy-on-write
 * file system has no room for the changed page. Our handler then ends the recording and lets the
 * store go to plain memory. Every other SIGBUS goes where it would have gone without us. */
#ifndef GCT_RECORD_BUS_ERRORS_H
#define GCT_RECORD_BUS_ERRORS_H

/* Puts our handler in front of whatever now handles SIGBUS, unless it is there already. The drain
 * calls this from time to time, since runtimes install handlers of their own after our start. */
void gct_catch_bus_errors(void);

#endif
