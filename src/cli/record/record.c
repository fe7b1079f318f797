/* The command `record`, which runs a program with recording switched on. A run is that program and
 * all its descendants, each of which may write a trace. This file checks the output path and ties
 * the other files of the folder together:
 *
 *     options.c      turns the options into settings for the recorders
 *     adapters.c     makes a runtime load its adapter
 *     child.c        starts the program, forwards signals to it, and exits as it did
 *     notes.c        receives messages from the recorders, and learns how their processes end
 *     run_traces.c   compacts and classifies the traces while the program runs
 *     run_report.c   adds native names to the traces, and tells the user what was recorded
 *     background.c   finds the processes that the program has left running
 *
 * The program runs even if it cannot be recorded. */
#include "cli/record/adapters.h"
#include "cli/record/child.h"
#include "cli/record/options.h"
#include "cli/record/run_report.h"
#include "record/kept_traces.h"
#include "record/notify.h"
#include "record/output_path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool names_file(const char *path, const struct stat *file)
{
    struct stat named;
    return path && stat(path, &named) == 0 && is_same_file(&named, file);
}

/* Whether the command uses the file at `path`: as its program, as an argument, as the value of an
 * option, or as a standard stream. */
static bool is_used_by(char **program, const char *path)
{
    struct stat output;
    if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return false;
    g_autofree char *executable = g_find_program_in_path(*program);
    bool used = names_file(executable, &output);
    for (; *program; program++) {
        const char *separator = strpbrk(*program, "=:");
        used |= names_file(*program, &output) || (separator && names_file(separator + 1, &output));
    }
    struct stat stream;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        used |= fstat(fd, &stream) == 0 && is_same_file(&stream, &output);
    return used;
}

static bool holds_other_than_trace(const char *path)
{
    struct stat status;
    bool is_regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_regular ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (fd < 0)
        return false;
    struct gct_preamble preamble;
    bool is_other = gct_contents_of(fd, &preamble) == GCT_HOLDS_OTHER;
    close(fd);
    return is_other;
}

static bool may_replace(const struct gct_command *command, char **program, const char *output)
{
    if (is_used_by(program, output))
        return gct_refuse(command, "the trace would replace %s, which the command uses", output);
    return !holds_other_than_trace(output) ||
           gct_refuse(command, "the trace would replace %s, which is not a .gct trace", output);
}

/* Tries to create a file in the folder, and returns 0 or an errno value. Checking the permissions
 * is not enough, because root passes that check even in a folder that accepts no files. */
static int try_folder(const char *path)
{
    char temporary[PATH_MAX];
    int fd = -1;
    int error = gct_create_beside(path, temporary, &fd);
    if (error)
        return error;
    unlink(temporary);
    close(fd);
    return 0;
}

/* The recorder would find the same problems, but only once the program had loaded it. */
static bool find_output(const char *output, char path[PATH_MAX])
{
    int error = gct_resolve_output(output, path);
    if (!error)
        error = try_folder(path);
    if (error)
        gct_tell("not recording: cannot write %s: %s", output, gct_output_problem(error));
    return !error;
}

static void add_run_settings(struct gct_record_options *chosen, const char *path)
{
    uint64_t *run = &chosen->settings.run;
    while (*run == 0)
        *run = (uint64_t)g_random_int() << 32 | g_random_int();
    g_autofree char *digits = g_strdup_printf("%" PRIx64, *run);
    gct_add_setting(chosen->variable, "run", digits);
    gct_add_setting(chosen->variable, "output", path);
}

/* This function and the next return the program's status from waitpid. */
static int run_unrecorded(char **program)
{
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), GCT_SETTINGS_VARIABLE);
    int wait_status = 0;
    pid_t child = gct_start_child(program, environment, &wait_status);
    return child ? gct_wait_for_child(child) : wait_status;
}

static int run_recorded(char **program, const struct gct_record_options *chosen, const char *path)
{
    const struct gct_settings *settings = &chosen->settings;
    gct_notes *notes = gct_notes_new();
    gct_run_traces *traces = gct_run_traces_new(path, settings->run, settings->limit, notes);
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), GCT_SETTINGS_VARIABLE, chosen->variable->str, TRUE);
    environment =
        g_environ_setenv(environment, GCT_NOTIFY_VARIABLE, gct_notes_variable(notes), TRUE);
    gct_attach_adapters(&environment, *settings->calls != '\0');

    int wait_status = 0;
    pid_t child = gct_start_child(program, environment, &wait_status);
    if (child) {
        gct_notes_set_program(notes, child);
        gct_run_traces_watch(traces);
        wait_status = gct_wait_for_child(child);
        gct_run_traces_stop_watching(traces);
        gct_notes_close(notes, wait_status);
        gct_remove_abandoned_beside(path);
        gct_report_run(traces, notes, settings->output, *program);
    }
    gct_run_traces_free(traces);
    gct_notes_free(notes);
    return wait_status;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autoptr(GString) variable = g_string_new(NULL);
    struct gct_record_options chosen = {.variable = variable};
    g_auto(GStrv) program = gct_parse_record_options(command, arguments, &chosen);
    if (!program || !may_replace(command, program, chosen.settings.output))
        return GCT_EXIT_UNUSABLE;
    char path[PATH_MAX];
    if (!find_output(chosen.settings.output, path))
        return gct_end_as_child_did(run_unrecorded(program));
    add_run_settings(&chosen, path);
    return gct_end_as_child_did(run_recorded(program, &chosen, path));
}

const struct gct_command gct_record_command = {
    "record", "-- PROGRAM [ARGUMENT...]", "Run a program and record its collector",
    "The level gc records collections and pauses. The level sampled also records one\n"
    "allocation with its stack about every 64 KiB, and follows it until it dies, which is\n"
    "enough for `leaks`. The level objects records every allocation and move. The trace is\n"
    "readable however the program ends, and `record` exits with the program's status.\n"
    "\n"
    "If the program starts other processes, each writes its own trace, named FILE with\n"
    "the process id before the suffix. An existing trace is renamed to FILE.old. If its\n"
    "process crashed or was killed, it gets .crash-N before the suffix instead.\n"
    "\n"
    "--heap=auto takes a few snapshots, spread over the run, in about a tenth of its time.\n"
    "major takes one at each major collection. EVERY is a number of major collections such\n"
    "as 5gc, a period such as 30s, or an amount of allocation such as 256MiB. All of these\n"
    "add a last snapshot at exit, SIGINT or SIGTERM, and exit takes only that one. request\n"
    "takes none by itself. With any value, `gctrail snapshot PID` asks for a snapshot.\n"
    "\n"
    "FILTER applies to Mono. It is a comma-separated list of all, program, ASSEMBLY,\n"
    "N:NAMESPACE, T:TYPE and M:TYPE:METHOD. A minus before an item excludes its methods.\n"
    "\n"
    "The values of --calls, --cpu and --heap are optional, so write them after an = sign.\n"
    "\n"
    "Examples:\n"
    "  gctrail record -- mono app.exe\n"
    "  gctrail record --cpu -- mono app.exe\n"
    "  gctrail record --heap=30s -- mono server.exe\n"
    "  gctrail record --calls=program,-T:Logger --call-depth 20 -- mono app.exe\n"
    "  gctrail record --level objects -o crash.gct -- ./start-server.sh\n"
    "  gctrail record --level objects --limit 500M -- mono server.exe",
    run};
