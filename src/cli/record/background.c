/* Finds the program's descendants by the environment that they inherit. It would be simpler to
 * adopt them as a subreaper, but a daemon would then have `record` as its parent where it expects
 * init. */
#include "cli/record/background.h"

#include "cli/running/processes.h"
#include "record/process.h"

#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

long gct_find_background_process(const char *variable, const char *value)
{
    struct gct_process_status own;
    g_autoptr(GDir) listing =
        gct_process_read_status(getpid(), &own) ? g_dir_open("/proc", 0, NULL) : NULL;
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        long pid = strtol(name, NULL, 10);
        struct gct_process_status status;
        if (pid > 0 && gct_process_read_status(pid, &status) &&
            status.start_ticks >= own.start_ticks &&
            gct_process_has_variable((int)pid, variable, value))
            return pid;
    }
    return 0;
}
