/* `gctrail snapshot`: asks a running recording for a heap snapshot, and waits for it. */
#include "cli/command.h"
#include "cli/running/snapshot_request.h"
#include "cli/values.h"
#include "report/cell_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_TIMEOUT "5min"

struct request {
    int pid;
    uint64_t timeout_ns;
};

static bool parse(const struct gct_command *command, char **arguments, struct request *request)
{
    g_autofree char *timeout = NULL;
    const GOptionEntry entries[] = {
        GCT_OPTION("timeout", 0, &timeout, "TIME", "How long to wait; default " DEFAULT_TIMEOUT),
        G_OPTION_ENTRY_NULL};
    g_autoptr(GOptionContext) options = gct_options_new(command);
    g_option_context_add_main_entries(options, entries, NULL);
    g_auto(GStrv) words = gct_options_parse(command, options, arguments);
    uint64_t pid = 0;
    if (!words)
        return false;
    if (g_strv_length(words) != 1 || !gct_parse_count(*words, &pid) || pid == 0 || pid > INT_MAX)
        return gct_refuse(command, "name one process by its id");
    request->pid = (int)pid;
    return gct_parse_duration(timeout ? timeout : DEFAULT_TIMEOUT, &request->timeout_ns) ||
           gct_refuse(command, "--timeout %s: expected a time with a unit, such as 30s", timeout);
}

static const struct gct_found_channel *only_channel(GArray *channels, int pid, int error)
{
    const struct gct_found_channel *all = (const void *)channels->data;
    if (channels->len == 1)
        return all;
    g_autoptr(GString) pids = g_string_new(NULL);
    for (guint i = 0; i < channels->len; i++)
        g_string_append_printf(pids, " %d", all[i].pid);
    if (channels->len > 1)
        gct_tell("several processes under %d take snapshots; name one of:%s", pid, pids->str);
    else if (error == ENOENT)
        gct_tell("there is no process %d", pid);
    else if (error)
        gct_tell("cannot ask process %d, which must be your own: %s", pid, strerror(error));
    else
        gct_tell("process %d takes no snapshots; record it with --heap=request", pid);
    return NULL;
}

static bool ask(const struct gct_found_channel *found, uint64_t timeout_ns)
{
    enum gct_request_state state =
        gct_snapshot_request_wait(gct_request_snapshot(found), timeout_ns);
    if (state == GCT_REQUEST_ABANDONED)
        gct_tell("process %d stopped recording before it finished the snapshot", found->pid);
    else if (state == GCT_REQUEST_PENDING)
        gct_tell("process %d has not finished the snapshot in time; it may be stopped or "
                 "idle. The request is still pending",
                 found->pid);
    return state == GCT_REQUEST_SERVED;
}

static int run(const struct gct_command *command, char **arguments)
{
    struct request request = {0};
    if (!parse(command, arguments, &request))
        return GCT_EXIT_UNUSABLE;
    int error = 0;
    g_autoptr(GArray) channels = gct_find_channels(request.pid, &error);
    const struct gct_found_channel *found = only_channel(channels, request.pid, error);
    if (!found || !ask(found, request.timeout_ns))
        return GCT_EXIT_UNUSABLE;

    g_autofree char *trace = gct_trace_of_channel(found);
    g_autoptr(GString) line = g_string_new(NULL);
    gct_append_inert(line, trace);
    puts(line->str);
    return gct_finish_output(GCT_EXIT_DONE);
}

const struct gct_command gct_snapshot_command = {
    "snapshot", "PID", "Ask a program that is being recorded for a heap snapshot",
    "The program must be your own, and recorded with --heap in any form. PID may also be that\n"
    "of `gctrail record` or of a script around the program. When the snapshot is in the trace,\n"
    "this prints the trace's path.\n"
    "\n"
    "Example:\n"
    "  gctrail record --heap=request -- mono server.exe &\n"
    "  gctrail heap \"$(gctrail snapshot $!)\"    # once it is running",
    run};
