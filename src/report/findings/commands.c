/* Puts command lines together from the trace's path, the scope and the recorded command. */
#include "report/findings/commands.h"

#include "report/shell.h"

#include <inttypes.h>
#include <string.h>

#define PROGRAM_PLACEHOLDER "PROGRAM"
/* A longer name is replaced by a pattern for its start. */
#define MAX_NAME_BYTES 1000U
/* The recorder cuts a command line off at about this length. */
#define MAX_RECORDED_COMMAND_BYTES 1000U

static void append_path(GString *line, const char *path)
{
    g_autofree char *not_an_option = path && *path == '-' ? g_strconcat("./", path, NULL) : NULL;
    gct_append_shell_word(line, not_an_option ? not_an_option
                                : path        ? path
                                              : GCT_TRACE_PLACEHOLDER);
}

static void append_option(GString *line, const char *option, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(line, " %s", option);
    gct_append_shell_word(line, value);
}

/* A time is given in the largest unit of which it is a whole number. */
static void append_bound(GString *line, const char *option, uint64_t entry, uint64_t time_ns,
                         uint64_t unbounded)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (entry != unbounded) {
        g_string_append_printf(line, " %s %" PRIu64, option, entry);
    } else if (time_ns != unbounded) {
        size_t unit = 0;
        for (; unit + 1 < G_N_ELEMENTS(units) && time_ns % 1000 == 0; unit++)
            time_ns /= 1000;
        g_string_append_printf(line, " %s %" PRIu64 "%s", option, time_ns, units[unit]);
    }
}

static void append_scope(GString *line, const struct gct_scope *scope, enum gct_scope_use use)
{
    if (use == GCT_IN_WHOLE_TRACE)
        return;
    append_bound(line, "--since", scope->first_entry, scope->first_ns, 0);
    append_bound(line, "--until", scope->last_entry, scope->last_ns, UINT64_MAX);
    for (size_t i = 0; use == GCT_IN_SCOPE && i < scope->thread_count; i++)
        g_string_append_printf(line, " --thread %" PRIu64, scope->threads[i]);
}

char *gct_word_scope(const struct gct_scope *scope)
{
    GString *line = g_string_new(NULL);
    append_scope(line, scope, GCT_IN_SCOPE);
    return g_strchug(g_string_free(line, FALSE));
}

/* The commands prefer a type of exactly the given name, so a * or ? in a name needs no escape. */
static void append_name(GString *line, const char *name)
{
    g_autoptr(GString) word = g_string_new(name);
    if (word->len > MAX_NAME_BYTES) {
        const char *cut = g_utf8_find_prev_char(name, name + MAX_NAME_BYTES);
        g_string_append_c(g_string_truncate(word, cut ? (size_t)(cut - name) : 0), '*');
    } else if (!gct_is_quotable(name)) {
        word->str[word->len - 1] = '?';
    }
    gct_append_shell_word(line, word->str);
}

char *gct_analysis_line(const struct gct_invocation *invocation, struct gct_command_parts parts)
{
    const struct gct_context *context = invocation->context;
    GString *line = g_string_new("gctrail ");
    append_path(g_string_append(line, parts.name), invocation->path);
    bool looks_like_option = parts.argument && *parts.argument == '-';
    if (parts.argument && !looks_like_option)
        append_name(line, parts.argument);
    if (parts.options && *parts.options)
        g_string_append_printf(line, " %s", parts.options);
    append_scope(line, &context->scope, parts.scope);
    for (char *const *skipped = context->traits.naming.skipped; skipped && *skipped; skipped++)
        append_option(line, "--skip-frame", *skipped);
    append_option(line, "--dialect", invocation->dialect);
    append_option(line, "--layout", invocation->layout);
    if (looks_like_option)
        append_name(g_string_append(line, " --"), parts.argument);
    return g_string_free(line, FALSE);
}

/* Returns the recorded command, or NULL if the trace does not have all of it. */
static const char *recorded_command(const struct gct_invocation *invocation)
{
    const char *command = gct_text_property(invocation->context->reader, "command");
    return command && strlen(command) < MAX_RECORDED_COMMAND_BYTES ? command : NULL;
}

char *gct_record_line(const struct gct_invocation *invocation, const char *options)
{
    GString *line = g_string_new("gctrail record");
    g_autofree char *name = g_path_get_basename(invocation->path ? invocation->path : "");
    g_string_append_printf(line, "%s%s -o %s --", *options ? " " : "", options,
                           g_str_equal(name, "again.gct") ? "again-2.gct" : "again.gct");
    const char *command = recorded_command(invocation);
    g_auto(GStrv) words = g_strsplit(command ? command : PROGRAM_PLACEHOLDER, " ", 0);
    for (char **word = words; *word; word++)
        gct_append_shell_word(line, *word);
    return g_string_free(line, FALSE);
}

const char *gct_record_line_caveat(const struct gct_invocation *invocation)
{
    const char *command = recorded_command(invocation);
    if (!command)
        return "Put the program's command line in place of " PROGRAM_PLACEHOLDER ".";
    if (invocation->hides_arguments)
        return "Add the program's other arguments.";
    /* The trace has spaces between the arguments, and does not mark the spaces within them. */
    return g_strcmp0(command, gct_text_property(invocation->context->reader, "program")) != 0
               ? "Put quotes around any argument that had spaces."
               : NULL;
}
