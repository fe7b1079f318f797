/* Turns the options of `record` into the settings that it passes to the program's recorders. */
#ifndef GCT_CLI_RECORD_OPTIONS_H
#define GCT_CLI_RECORD_OPTIONS_H

#include "cli/command.h"
#include "record/settings.h"

struct gct_record_options {
    struct gct_settings settings;
    /* The value for GCTRAIL. It has only what the user chose, so that the program's own defaults
     * apply to the rest. */
    GString *variable;
};

/* Returns the program and its arguments. On an error it prints a message and returns NULL. */
char **gct_parse_record_options(const struct gct_command *command, char **arguments,
                                struct gct_record_options *chosen);

/* Appends a setting to the value of GCT_SETTINGS_VARIABLE. */
void gct_add_setting(GString *variable, const char *key, const char *value);

#endif
