#include "cli/command.h"

#include "present/cell.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void gct_tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new("gctrail: ");
    gct_append_inert(line, message);
    fprintf(stderr, "%s\n", line->str);
}

bool gct_refuse(const struct gct_command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    gct_tell("%s (see `gctrail %s --help`)", message, command->name);
    return false;
}

GOptionContext *gct_options_new(const struct gct_command *command)
{
    g_autofree char *program = g_strconcat("gctrail ", command->name, NULL);
    g_set_prgname(program);
    GOptionContext *options = g_option_context_new(command->arguments);
    g_option_context_set_summary(options, command->purpose);
    g_option_context_set_description(options, command->details);
    return options;
}

char **gct_options_parse(const struct gct_command *command, GOptionContext *options,
                         char **arguments)
{
    g_auto(GStrv) left = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(options, &left, &error)) {
        gct_refuse(command, "%s", error->message);
        return NULL;
    }
    /* GLib leaves "--" in if an option follows it. */
    return g_strdupv(left + (g_strcmp0(left[1], "--") == 0 ? 2 : 1));
}

int gct_finish_output(int status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return status;
    gct_tell("cannot write the output: %s", strerror(errno));
    return GCT_EXIT_UNUSABLE;
}
