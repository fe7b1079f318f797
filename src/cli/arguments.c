/* Removes from an open trace the properties that repeat a command line. */
#include "cli/arguments.h"

#include "read/mlpd/mlpd.h"
#include "read/trace.h"
#include "record/program.h"

#include <string.h>

/* Older traces have no property "program", only the whole command with spaces between its
 * arguments. A word in it is taken as the script only if it cannot be the value of an option. That
 * is so if it directly follows the program, or options that are known to take no separate value. */
static char *guess_program(const char *command)
{
    static const char *const plain_options[] = {
        "--debug", "--server", "--desktop", "--llvm",   "--stats", "--no-auto-compile",
        "-q",      "-s",       "--eval",    "--strict", NULL};
    g_auto(GStrv) words = g_strsplit(command, " ", 0);
    char **word = words + 1;
    while (*word &&
           (g_strv_contains(plain_options, *word) || (**word == '-' && strchr(*word, '='))))
        word++;
    bool is_script = *word && **word != '-' && gct_has_script_suffix(*word);
    return g_strjoin(" ", words[0], is_script ? *word : NULL, NULL);
}

void gct_hide_arguments(gct_reader *reader)
{
    struct gct_trace *trace = gct_reader_trace(reader);
    const char *program = gct_reader_property(reader, "program");
    const char *command = gct_reader_property(reader, "command");
    if (command && *command)
        gct_trace_set_property(trace, "command",
                               program ? g_strdup(program) : guess_program(command));
    /* The profiler's options can name a command that receives the capture, with that command's
     * arguments. */
    g_hash_table_remove(trace->properties, GCT_MLPD_OPTIONS_KEY);
}
