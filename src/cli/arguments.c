/* Removes from an open trace the properties that repeat a command line. */
#include "cli/arguments.h"

#include "format/mlpd/mlpd.h"
#include "format/trace.h"
#include "record/program.h"

#include <string.h>

/* A trace of release 0.1 has only the whole command, with spaces between its arguments. There a
 * word is taken for the script only where it cannot be the value of an option: it follows the
 * program, or options that are known to take no separate value. */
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
    /* These can name a command that receives the capture, with its own arguments. */
    g_hash_table_remove(trace->properties, GCT_MLPD_OPTIONS_KEY);
}
