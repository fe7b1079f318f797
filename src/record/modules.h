/* Logs modules, which are the executable files and libraries that recorded addresses lie in. A
 * module is looked up each time that an address is about to be logged. Scanning the modules
 * periodically would confuse an unloaded plugin with the next one that is loaded at its address. */
#ifndef GCT_RECORD_MODULES_H
#define GCT_RECORD_MODULES_H

#include "record/state.h"

/* Logs a native_module event for `address`, unless the trace already says correctly what lies
 * there. The address must be in the calling thread's call stack, so that its module cannot be
 * unloaded meanwhile. Returns false if the event could not be written. It takes no lock, and may
 * run in a signal handler or with the world stopped. */
bool gct_log_module_at(struct gct_module_log *log, uintptr_t address);

#endif
