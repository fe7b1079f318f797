/* What all commands share: their description, exit statuses, messages and the parsing of options.
 */
#ifndef GCT_CLI_COMMAND_H
#define GCT_CLI_COMMAND_H

#include <glib.h>
#include <stdbool.h>

enum gct_exit {
    GCT_EXIT_DONE = 0,
    GCT_EXIT_FINDING = 1,
    GCT_EXIT_UNUSABLE = 2, /* bad usage, nothing usable in the input, or no way to write */
    GCT_EXIT_DAMAGED = 3
};

struct gct_command {
    const char *name;
    const char *arguments;
    const char *purpose;
    const char *details; /* --help prints this after the options; it ends with examples */
    /* `arguments` starts with the command's name. Returns the exit status. */
    int (*run)(const struct gct_command *command, char **arguments);
};

extern const struct gct_command gct_record_command;
extern const struct gct_command gct_top_command;
extern const struct gct_command gct_snapshot_command;
extern const struct gct_command gct_info_command;
extern const struct gct_command gct_grep_command;
extern const struct gct_command gct_pauses_command;
extern const struct gct_command gct_allocs_command;
extern const struct gct_command gct_survivors_command;
extern const struct gct_command gct_calls_command;
extern const struct gct_command gct_cpu_command;
extern const struct gct_command gct_report_command;
extern const struct gct_command gct_life_command;
extern const struct gct_command gct_check_command;
extern const struct gct_command gct_heap_command;
extern const struct gct_command gct_why_command;
extern const struct gct_command gct_leaks_command;
extern const struct gct_command gct_diff_command;
extern const struct gct_command gct_export_command;
extern const struct gct_command gct_convert_command;
extern const struct gct_command gct_save_command;

/* Prints one line on standard error. */
void gct_tell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints one line on standard error that also points to the command's --help. Returns false. */
bool gct_refuse(const struct gct_command *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Every value is declared as a file name, because GLib then passes it on as typed in any locale. */
#define GCT_OPTION(name, letter, target, value, meaning)               \
    {                                                                  \
        name, letter, 0, G_OPTION_ARG_FILENAME, target, meaning, value \
    }
#define GCT_REPEATED_OPTION(name, letter, target, value, meaning)            \
    {                                                                        \
        name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, target, meaning, value \
    }
#define GCT_FLAG(name, letter, target, meaning)                   \
    {                                                             \
        name, letter, 0, G_OPTION_ARG_NONE, target, meaning, NULL \
    }

GOptionContext *gct_options_new(const struct gct_command *command);

/* Returns the arguments that are not options, which the caller frees. If the options are wrong, it
 * prints a message and returns NULL. */
char **gct_options_parse(const struct gct_command *command, GOptionContext *options,
                         char **arguments);

/* Flushes standard output. Returns `status`, or prints a message and returns GCT_EXIT_UNUSABLE if
 * the output could not be written. */
int gct_finish_output(int status);

#endif
