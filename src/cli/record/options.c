/* Parses the options of `record`. They override the settings that are already in the variable
 * GCTRAIL. The recorder's own parser checks them, so that a mistake is refused before the program
 * starts. */
#include "cli/record/options.h"

#include <string.h>

/* Each of these options sets the recorder's setting of the same name. */
static const GOptionEntry setting_options[] = {
    GCT_OPTION("output", 'o', NULL, "FILE", "The trace to write; default " GCT_DEFAULT_OUTPUT),
    GCT_OPTION("level", 0, NULL, "gc|sampled|objects", "How much to record; default sampled"),
    GCT_OPTION("stacks", 0, NULL, "sampled|all", "Which allocations get a stack"),
    GCT_OPTION("calls", 0, NULL, "FILTER",
               "Record calls of these methods; --calls alone means all"),
    GCT_OPTION("call-depth", 0, NULL, "N", "Leave out calls nested deeper than this"),
    GCT_OPTION("cpu", 0, NULL, "HZ",
               "Take CPU samples at this rate; --cpu alone means " GCT_DEFAULT_CPU_HZ),
    GCT_OPTION("heap", 0, NULL, "auto|major|exit|request|EVERY",
               "Take heap snapshots; --heap alone means auto"),
    GCT_OPTION("limit", 0, NULL, "SIZE", "Keep only the newest events, in this much space"),
    GCT_OPTION("order", 0, NULL, "epoch|exact",
               "Order the threads' events to within 1 ms, or exactly"),
    GCT_OPTION("on-full", 0, NULL, "wait|drop", "What a thread does when its event buffer is full"),
};
#define SETTING_COUNT G_N_ELEMENTS(setting_options)

void gct_add_setting(GString *variable, const char *key, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, ",", "\\,", 0);
    g_string_append_printf(variable, "%s%s=%s", variable->len ? "," : "", key, escaped->str);
}

static bool inherit_settings(const struct gct_command *command, struct gct_record_options *chosen)
{
    const char *inherited = g_getenv(GCT_SETTINGS_VARIABLE);
    gct_settings_from_config(&chosen->settings, &(struct gct_config){0});
    /* Running `record` overrides GCTRAIL=off. */
    if (!inherited || g_ascii_strcasecmp(inherited, "off") == 0)
        return true;
    char item[2 * PATH_MAX];
    const char *problem = gct_settings_parse(&chosen->settings, inherited, item, sizeof item);
    g_string_assign(chosen->variable, inherited);
    return !problem || gct_refuse(command, GCT_SETTINGS_VARIABLE " has \"%s\": %s", item, problem);
}

static bool apply_option(const struct gct_command *command, struct gct_record_options *chosen,
                         const char *key, const char *value)
{
    const char *problem = gct_settings_set(&chosen->settings, key, value);
    gct_add_setting(chosen->variable, key, value);
    /* A run id that we inherit from an enclosing `record` belongs to that one's output. With
     * another output, it could make an old trace there seem to be from this run. */
    if (strcmp(key, "output") == 0)
        chosen->settings.run = 0;
    return !problem || gct_refuse(command, "--%s %s: %s", key, value, problem);
}

/* `words` follow an option whose value is optional. Returns whether the first of them was meant as
 * that value, and is not the program or another option. */
static bool begins_with_value(const char *key, char **words)
{
    const char *word = words[0];
    if (!word)
        return false;
    bool is_filter = strcmp(key, "calls") == 0;
    /* A filter may begin with a minus, as in -T:Logger. The only short option is -o. */
    if (*word == '-')
        return is_filter && word[1] != '-' && strcmp(word, "-o") != 0 && strcmp(word, "-h") != 0;
    g_autofree char *program = g_find_program_in_path(word);
    if (program || strchr(word, '/'))
        return false;
    /* Any word is a valid filter. If this is the last word, it is more likely a misspelt
     * program. */
    if (is_filter)
        return words[1] != NULL;
    struct gct_settings tried = {0};
    return g_ascii_isdigit(*word) || !gct_settings_set(&tried, key, word);
}

/* Returns a copy of `arguments` in which each option that lacks its optional value has the default
 * written out. Otherwise GLib would take the program for the value. On an error it prints a message
 * and returns NULL. */
static char **with_bare_values(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) words = g_strdupv(arguments);
    for (char **word = words + 1; *word && **word == '-' && strcmp(*word, "--") != 0; word++) {
        const char *value =
            g_str_has_prefix(*word, "--") ? gct_settings_bare_value(*word + 2) : NULL;
        if (value && begins_with_value(*word + 2, word + 1)) {
            gct_refuse(command, "%s is not a program. To use it as the value of %s, write %s=%s",
                       word[1], *word, *word, word[1]);
            return NULL;
        }
        if (value) {
            g_autofree char *bare = *word;
            *word = g_strconcat(bare, "=", value, NULL);
        } else if (!strchr(*word, '=') && word[1]) {
            word++;
        }
    }
    return g_steal_pointer(&words);
}

char **gct_parse_record_options(const struct gct_command *command, char **arguments,
                                struct gct_record_options *chosen)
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
    g_auto(GStrv) words = with_bare_values(command, arguments);
    g_auto(GStrv) program = words ? gct_options_parse(command, options, words) : NULL;

    bool valid = program && inherit_settings(command, chosen);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        valid =
            valid && (!values[i] || apply_option(command, chosen, entries[i].long_name, values[i]));
        g_free(values[i]);
    }
    if (valid && chosen->settings.level == GCT_LEVEL_GC &&
        chosen->settings.stacks == GCT_STACKS_ALL)
        valid = gct_refuse(command,
                           "--stacks all needs allocations, but --level gc does not record them");
    if (valid && chosen->settings.call_depth > 0 && !*chosen->settings.calls)
        valid = gct_refuse(command, "--call-depth needs --calls");
    if (valid && !*program)
        valid = gct_refuse(command, "name a program to record");
    return valid ? g_steal_pointer(&program) : NULL;
}
