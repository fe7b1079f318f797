/* Prints messages, and parses options with GLib. */
#include "cli/command.h"

#include "report/cell_text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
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

static void print_help(const char *text)
{
    fputs(text, stdout);
    exit(gct_finish_output(GCT_EXIT_DONE));
}

char **gct_options_parse(const struct gct_command *command, GOptionContext *options,
                         char **arguments)
{
    /* GLib ends the program itself after printing the help, whether or not that worked. */
    g_set_print_handler(print_help);
    g_auto(GStrv) left = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(options, &left, &error)) {
        gct_refuse(command, "%s", error->message);
        return NULL;
    }
    /* GLib leaves the separator "--" in the list if something like an option follows it, so it is
     * removed here. For a command whose options end at its first argument, a later "--" is an
     * ordinary argument and stays. */
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    bool may_separate = true;
    for (char **word = left + 1; *word; word++) {
        bool separates = may_separate && strcmp(*word, "--") == 0;
        if (!separates)
            g_strv_builder_add(kept, *word);
        may_separate &= !separates && !g_option_context_get_strict_posix(options);
    }
    return g_strv_builder_end(kept);
}

int gct_finish_output(int status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return status;
    gct_tell("cannot write the output: %s", strerror(errno));
    return GCT_EXIT_UNUSABLE;
}
