/* Prints a line for each trace of a run; see listing.h. */
#include "cli/record/listing.h"

#include "cli/command.h"
#include "cli/record/run_traces.h"
#include "report/shell.h"
#include "trace/context.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_TRACES_LISTED 10U
#define MAX_COMMAND_CHARACTERS 160

/* The arguments tell the workers of one program apart, but standard error often goes to a log. So
 * they are left out if they mention a credential, or have a URL with a password. */
#define CREDENTIAL_PATTERN "pass|pwd|secret|token|key|auth|credential|:[^ ]*@| -[pu]"

int gct_compare_for_listing(const void *left, const void *right)
{
    const struct gct_run_trace *a = left;
    const struct gct_run_trace *b = right;
    int rank_a = 2 * a->is_output + (a->outcome == GCT_OUTCOME_CRASH);
    int rank_b = 2 * b->is_output + (b->outcome == GCT_OUTCOME_CRASH);
    return rank_a != rank_b ? rank_b - rank_a : strverscmp(a->path, b->path);
}

static bool may_hold_credential(const char *program, const char *command)
{
    g_autoptr(GString) arguments = g_string_new(command);
    g_auto(GStrv) words = g_strsplit(program, " ", -1);
    for (char **word = words; *word; word++)
        g_string_replace(arguments, *word, "", 1);
    return g_regex_match_simple(CREDENTIAL_PATTERN, arguments->str, G_REGEX_CASELESS | G_REGEX_RAW,
                                0);
}

static char *shown_command(const char *program, const char *command)
{
    if (may_hold_credential(program, command))
        return g_strconcat(program, " ...", NULL);
    g_autofree char *valid = g_utf8_make_valid(command, -1);
    if (g_utf8_strlen(valid, -1) <= MAX_COMMAND_CHARACTERS)
        return g_steal_pointer(&valid);
    *g_utf8_offset_to_pointer(valid, MAX_COMMAND_CHARACTERS) = '\0';
    return g_strconcat(valid, "...", NULL);
}

/* A forked child has its parent's command, so the parent's id is added to tell the two apart. */
static void append_process(GString *line, const char *path)
{
    struct gct_error unreadable;
    gct_reader *reader = gct_reader_open(path, &unreadable);
    if (!reader)
        return;
    const char *program = gct_text_property(reader, "program");
    const char *command = gct_text_property(reader, "command");
    uint64_t parent = gct_number_property(reader, "forked_from");
    if (program && command) {
        g_autofree char *shown = shown_command(program, command);
        g_string_append_printf(line, " (%s", shown);
        if (parent != 0)
            g_string_append_printf(line, ", forked from %" G_GUINT64_FORMAT, parent);
        g_string_append_c(line, ')');
    }
    gct_reader_close(reader);
}

static char *describe_crash(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return wait_status == 0
                   ? g_strdup("crashed")
                   : g_strdup_printf("ended abruptly, with status %d", WEXITSTATUS(wait_status));
    const char *name = sigabbrev_np(WTERMSIG(wait_status));
    return name ? g_strconcat("was killed by SIG", name, NULL)
                : g_strdup_printf("was killed by signal %d", WTERMSIG(wait_status));
}

static void list_trace(const struct gct_run_trace *trace, const char *output, bool has_others)
{
    g_autoptr(GString) line = g_string_new(trace->is_output ? output : trace->path);
    if (has_others)
        append_process(line, trace->path);
    if (trace->outcome == GCT_OUTCOME_CRASH) {
        g_autofree char *ending = describe_crash(trace->wait_status);
        gct_tell("recorded %s, whose process %s; a later run will keep this trace under a name of "
                 "its own",
                 line->str, ending);
    } else if (!trace->is_output || has_others || isatty(STDERR_FILENO)) {
        gct_tell("recorded %s", line->str);
    }
}

void gct_tell_run_traces(const GList *traces, const char *output)
{
    unsigned further = 0;
    for (const GList *link = traces; link; link = link->next) {
        const struct gct_run_trace *trace = link->data;
        further += !trace->is_output;
        if (further <= MAX_TRACES_LISTED)
            list_trace(trace, output, traces->next != NULL);
    }
    if (further <= MAX_TRACES_LISTED)
        return;
    g_autofree char *folder = g_path_get_dirname(output);
    g_autoptr(GString) command = g_string_new("gctrail info --by process --top all");
    gct_append_shell_word(command, folder);
    gct_tell("and %u more traces beside them; to list all, run %s", further - MAX_TRACES_LISTED,
             command->str);
}
