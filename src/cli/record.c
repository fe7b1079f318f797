#include "cli/adapters.h"
#include "cli/add_symbols.h"
#include "cli/child.h"
#include "cli/command.h"
#include "format/gct/file_io.h"
#include "record/output_path.h"
#include "record/settings.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TRACES_LISTED 10

/* The options that are settings of the recorder, under the same name. */
static const GOptionEntry setting_options[] = {
    GCT_OPTION("output", 'o', NULL, "FILE", "The trace to write; default " GCT_DEFAULT_OUTPUT),
    GCT_OPTION("level", 0, NULL, "gc|sampled|objects", "How much to record; default sampled"),
    GCT_OPTION("stacks", 0, NULL, "sampled|all", "Which allocations get a stack"),
    GCT_OPTION("calls", 0, NULL, "FILTER", "Record these methods' calls; without =FILTER, all"),
    GCT_OPTION("call-depth", 0, NULL, "N", "Leave out calls nested deeper than this"),
    GCT_OPTION("cpu", 0, NULL, "HZ",
               "Sample the running threads; without =HZ, at " GCT_DEFAULT_CPU_HZ),
    GCT_OPTION("heap", 0, NULL, "WHEN", "Take heap snapshots; without =WHEN, at major collections"),
    GCT_OPTION("limit", 0, NULL, "SIZE", "Keep only the newest events, in this much space"),
    GCT_OPTION("order", 0, NULL, "epoch|exact", "Order between threads: to 1 ms, or exact"),
    GCT_OPTION("on-full", 0, NULL, "wait|drop", "What a thread does if it outruns the recorder"),
};
#define SETTING_COUNT G_N_ELEMENTS(setting_options)

struct recording {
    struct gct_settings settings;
    GString *variable; /* only what the user chose, so that the program's own defaults hold */
    char path[PATH_MAX];
};

static void add_setting(GString *variable, const char *key, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, ",", "\\,", 0);
    g_string_append_printf(variable, "%s%s=%s", variable->len ? "," : "", key, escaped->str);
}

static bool inherit_settings(const struct gct_command *command, struct recording *recording)
{
    const char *inherited = g_getenv(GCT_SETTINGS_VARIABLE);
    gct_settings_from_config(&recording->settings, &(struct gct_config){0});
    /* Asking to record outranks a standing "off". */
    if (!inherited || g_ascii_strcasecmp(inherited, "off") == 0)
        return true;
    char item[2 * PATH_MAX];
    const char *problem = gct_settings_parse(&recording->settings, inherited, item, sizeof item);
    g_string_assign(recording->variable, inherited);
    return !problem || gct_refuse(command, GCT_SETTINGS_VARIABLE " has \"%s\": %s", item, problem);
}

static bool apply_option(const struct gct_command *command, struct recording *recording,
                         const char *key, const char *value)
{
    const char *problem = gct_settings_set(&recording->settings, key, value);
    add_setting(recording->variable, key, value);
    /* An enclosing recording's run goes with its output. Here it would make an old trace ours. */
    if (strcmp(key, "output") == 0)
        recording->settings.run = 0;
    return !problem || gct_refuse(command, "--%s %s: %s", key, value, problem);
}

/* Spells out the values that options may go without. GLib would take the program for one. */
static char **with_bare_values(char **arguments)
{
    char **words = g_strdupv(arguments);
    for (char **word = words + 1; *word && **word == '-' && strcmp(*word, "--") != 0; word++) {
        const char *value =
            g_str_has_prefix(*word, "--") ? gct_settings_bare_value(*word + 2) : NULL;
        if (value) {
            g_autofree char *bare = *word;
            *word = g_strconcat(bare, "=", value, NULL);
        } else if (!strchr(*word, '=') && word[1]) {
            word++;
        }
    }
    return words;
}

/* Returns the program and its arguments, or NULL after a message. */
static char **parse(const struct gct_command *command, char **arguments,
                    struct recording *recording)
{
    char *values[SETTING_COUNT] = {NULL};
    GOptionEntry entries[SETTING_COUNT + 1] = {G_OPTION_ENTRY_NULL};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        entries[i] = setting_options[i];
        entries[i].arg_data = &values[i];
    }
    g_autoptr(GOptionContext) options = gct_options_new(command);
    g_option_context_add_main_entries(options, entries, NULL);
    g_option_context_set_strict_posix(options, TRUE);
    g_auto(GStrv) words = with_bare_values(arguments);
    g_auto(GStrv) program = gct_options_parse(command, options, words);

    bool valid = program && inherit_settings(command, recording);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        valid = valid &&
                (!values[i] || apply_option(command, recording, entries[i].long_name, values[i]));
        g_free(values[i]);
    }
    if (valid && recording->settings.level == GCT_LEVEL_GC &&
        recording->settings.stacks == GCT_STACKS_ALL)
        valid = gct_refuse(command, "--stacks all needs allocations, and --level gc has none");
    if (valid && recording->settings.call_depth > 0 && !*recording->settings.calls)
        valid = gct_refuse(command, "--call-depth needs --calls");
    if (valid && !*program)
        valid = gct_refuse(command, "name a program to record");
    return valid ? g_steal_pointer(&program) : NULL;
}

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

/* Permissions do not tell: root passes them in folders that take no files. */
static int try_folder(const char *path)
{
    char temporary[PATH_MAX];
    int fd = -1;
    int error = gct_create_beside(path, temporary, &fd);
    if (!error) {
        close(fd);
        unlink(temporary);
    }
    return error;
}

/* The recorder would find the same faults, but once in every process. */
static bool find_output(struct recording *recording)
{
    int error = gct_resolve_output(recording->settings.output, recording->path);
    if (!error)
        error = try_folder(recording->path);
    if (error)
        gct_tell("not recording: cannot write %s: %s", recording->settings.output,
                 gct_output_problem(error));
    return !error;
}

static void complete_variable(struct recording *recording)
{
    uint64_t *run = &recording->settings.run;
    while (*run == 0)
        *run = (uint64_t)g_random_int() << 32 | g_random_int();
    g_autofree char *digits = g_strdup_printf("%" PRIx64, *run);
    add_setting(recording->variable, "run", digits);
    add_setting(recording->variable, "output", recording->path);
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* Those with a process id in their name. */
static GPtrArray *find_other_traces(const struct recording *recording)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(recording->path);
    g_autofree char *stem =
        g_strndup(recording->path, (size_t)(gct_output_suffix(recording->path) - recording->path));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, basename(stem)) &&
            strcmp(name, basename(recording->path)) != 0 &&
            gct_is_trace_of_run(path, recording->settings.run))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static void finish(const struct recording *recording, const char *program)
{
    const char *wanted = recording->settings.output;
    bool has_wanted = gct_is_trace_of_run(recording->path, recording->settings.run);
    g_autoptr(GPtrArray) others = find_other_traces(recording);
    if (has_wanted)
        gct_add_symbols(recording->path);
    for (guint i = 0; i < others->len; i++)
        gct_add_symbols(others->pdata[i]);

    if (has_wanted && (others->len > 0 || isatty(STDERR_FILENO)))
        gct_tell("recorded %s", wanted);
    for (guint i = 0; i < MIN(others->len, MAX_TRACES_LISTED); i++)
        gct_tell("recorded %s", (const char *)others->pdata[i]);
    if (others->len > MAX_TRACES_LISTED)
        gct_tell("and %u more traces beside them", others->len - MAX_TRACES_LISTED);
    if (!has_wanted && others->len == 0) {
        g_autofree char *reason = gct_explain_no_trace(program);
        gct_tell("nothing was recorded: %s", reason);
    }
    if (!has_wanted && access(recording->path, F_OK) == 0)
        gct_tell("%s is not from this run", wanted);
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autoptr(GString) variable = g_string_new(NULL);
    struct recording recording = {.variable = variable};
    g_auto(GStrv) program = parse(command, arguments, &recording);
    if (!program)
        return GCT_EXIT_UNUSABLE;
    if (is_used_by(program, recording.settings.output)) {
        gct_refuse(command, "the trace would replace %s, which the command uses",
                   recording.settings.output);
        return GCT_EXIT_UNUSABLE;
    }

    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), GCT_SETTINGS_VARIABLE);
    bool can_record = find_output(&recording);
    if (can_record) {
        complete_variable(&recording);
        environment = g_environ_setenv(environment, GCT_SETTINGS_VARIABLE, variable->str, TRUE);
        gct_attach_adapters(&environment, *recording.settings.calls != '\0');
    }
    int wait_status = 0;
    if (gct_run_child(program, environment, &wait_status) && can_record)
        finish(&recording, *program);
    return gct_end_as_child_did(wait_status);
}

const struct gct_command gct_record_command = {
    "record", "-- PROGRAM [ARGUMENT...]", "Run a program and record its collector",
    "Levels: gc is collections and pauses; sampled adds an allocation with its stack about\n"
    "every 64 KiB; objects adds every allocation and move. The trace is whole however the\n"
    "program ends, and `record` exits as it did. Further processes record to FILE with\n"
    "their process id before the suffix.\n"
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
