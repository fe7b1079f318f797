/* The command `record`: it checks the output, runs the program, and looks after its traces. */
#include "cli/adapters.h"
#include "cli/child.h"
#include "cli/record_options.h"
#include "cli/run_report.h"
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

/* As the program, an argument, the value of an option, or a standard stream. */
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

/* Permissions do not tell: root passes them in folders that take no files. */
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

/* The recorder would find the same faults, but only once the program has loaded it. */
static bool find_output(const char *output, char path[PATH_MAX])
{
    int error = gct_resolve_output(output, path);
    if (!error)
        error = try_folder(path);
    if (error)
        gct_tell("not recording: cannot write %s: %s", output, gct_output_problem(error));
    return !error;
}

static void complete_variable(struct gct_record_options *chosen, const char *path)
{
    uint64_t *run = &chosen->settings.run;
    while (*run == 0)
        *run = (uint64_t)g_random_int() << 32 | g_random_int();
    g_autofree char *digits = g_strdup_printf("%" PRIx64, *run);
    gct_add_setting(chosen->variable, "run", digits);
    gct_add_setting(chosen->variable, "output", path);
}

/* Like the next function, it returns the program's status from waitpid. */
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
    complete_variable(&chosen, path);
    return gct_end_as_child_did(run_recorded(program, &chosen, path));
}

const struct gct_command gct_record_command = {
    "record", "-- PROGRAM [ARGUMENT...]", "Run a program and record its collector",
    "Levels: gc is collections and pauses; sampled adds an allocation with its stack about\n"
    "every 64 KiB; objects adds every allocation and move. The trace is whole however the\n"
    "program ends, and `record` exits as it did. Further processes record to FILE with\n"
    "their process id before the suffix. An earlier trace is kept as FILE.old, or, if its\n"
    "process crashed or was killed, with .crash-N before the suffix.\n"
    "\n"
    "WHEN is major, a number of major collections such as 5gc, a period such as 30s, exit or\n"
    "request. With any of them, `gctrail snapshot PID` asks for one more.\n"
    "\n"
    "For Mono, FILTER is a list of all, program, ASSEMBLY, N:NAMESPACE, T:TYPE and\n"
    "M:TYPE:METHOD, with commas between; a minus before one leaves those methods out.\n"
    "\n"
    "Examples:\n"
    "  gctrail record -- mono app.exe\n"
    "  gctrail record --cpu -- mono app.exe\n"
    "  gctrail record --heap=30s -- mono server.exe\n"
    "  gctrail record --calls=program,-T:Logger --call-depth 20 -- mono app.exe\n"
    "  gctrail record --level objects -o crash.gct -- ./start-server.sh\n"
    "  gctrail record --level objects --limit 500M -- mono server.exe",
    run};
