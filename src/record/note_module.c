/* gct_note_module, which logs a module for a caller that is not a signal handler and so can
 * wait. */
#include "record/modules.h"

#include <errno.h>

bool gct_note_module(const void *address)
{
    if (!gct_wants(GCT_LEVEL_GC))
        return false;
    int saved = errno;
    gct_thread_attach();
    struct gct_module_log *log = &atomic_load(&gct_current_recorder)->session.modules;
    bool is_logged = gct_log_module_at(log, (uintptr_t)address);
    /* The event goes through the signal ring, which does not wait for room. */
    if (!is_logged) {
        gct_flush();
        is_logged = gct_log_module_at(log, (uintptr_t)address);
    }
    errno = saved;
    return is_logged;
}
