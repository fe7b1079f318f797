/* Finds the program's descendants by the environment that they inherit. It would be simpler to
 * adopt them as a subreaper, but a daemon would then have `record` as its parent where it expects
 * init. */
#include "cli/record/background.h"

#include "record/process.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_READINGS 200
#define BETWEEN_READINGS_US 5000

/* A process's environment reads as empty during an exec, which is just where it is likely to be
 * when the shell that started it ends. So we retry for a while as long as the process is busy. */
static bool has_in_environment(long pid, const char *entry)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/environ", pid);
    int idle_readings = 0;
    for (int reading = 0; reading < MAX_READINGS && idle_readings < 2; reading++) {
        g_autofree char *environment = NULL;
        gsize length = 0;
        struct gct_process_status status;
        if (!g_file_get_contents(path, &environment, &length, NULL) ||
            !gct_process_read_status(pid, &status) || status.is_exiting)
            return false;
        if (length > 0)
            return memmem(environment, length, entry, strlen(entry) + 1) != NULL;
        if (status.state == 'R' || status.state == 'D')
            g_usleep(BETWEEN_READINGS_US);
        else
            idle_readings++;
    }
    return false;
}

long gct_find_background_process(const char *variable, const char *value)
{
    g_autofree char *entry = g_strconcat(variable, "=", value, NULL);
    struct gct_process_status own;
    g_autoptr(GDir) listing =
        gct_process_read_status(getpid(), &own) ? g_dir_open("/proc", 0, NULL) : NULL;
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        long pid = strtol(name, NULL, 10);
        struct gct_process_status status;
        if (pid > 0 && gct_process_read_status(pid, &status) &&
            status.start_ticks >= own.start_ticks && has_in_environment(pid, entry))
            return pid;
    }
    return 0;
}
