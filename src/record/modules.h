/* Logs the executable files that recorded addresses lie in, each just before its first use. Asking
 * at that moment, and not from time to time, is what keeps a plugin apart from the next one at its
 * address. It takes no lock and is safe in a signal handler. */
#ifndef GCT_RECORD_MODULES_H
#define GCT_RECORD_MODULES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GCT_REMEMBERED_MODULES 256U

struct gct_logged_module {
    _Atomic uintptr_t start;
    _Atomic uintptr_t end;
    _Atomic uint64_t identity;
};

/* The latest native_module events. A module that has dropped out is just logged again. */
struct gct_module_log {
    _Atomic size_t count;
    struct gct_logged_module latest[GCT_REMEMBERED_MODULES];
};

/* Sees to it that the trace's last word on `address` is true. The address must be on the calling
 * thread's stack of calls, so that its module stays. False if an event had to be dropped. */
bool gct_log_module_at(struct gct_module_log *log, uintptr_t address);

#endif
