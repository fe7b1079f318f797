/* The entry point: finds the command that the arguments name, and runs it. This is the only file
 * that knows of src/compat, whose two commands also run when the program is called by their name.
 */
#include "cli/command.h"
#include "cli/out_of_memory.h"
#include "compat/mprof/command.h"
#include "compat/sgen_grep/command.h"

#include <gctrail/event.h>

#include <locale.h>
#include <stdio.h>
#include <string.h>

static const struct gct_command *const commands[] = {
    /* clang-format off */
    &gct_record_command,
    &gct_top_command,
    &gct_snapshot_command,
    &gct_save_command,
    &gct_report_command,
    &gct_info_command,
    &gct_pauses_command,
    &gct_allocs_command,
    &gct_survivors_command,
    &gct_calls_command,
    &gct_cpu_command,
    &gct_heap_command,
    &gct_why_command,
    &gct_leaks_command,
    &gct_diff_command,
    &gct_grep_command,
    &gct_life_command,
    &gct_check_command,
    &gct_export_command,
    &gct_convert_command,
    &gct_sgen_grep_command,
    &gct_mprof_report_command,
    /* clang-format on */
};

static void print_usage(FILE *file)
{
    fputs("gctrail records a garbage collector's work and answers questions about it.\n"
          "\n"
          "Usage: gctrail COMMAND [OPTION...] ARGUMENT...\n"
          "\n",
          file);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(file, "  %-18s %s\n", commands[i]->name, commands[i]->purpose);
    fputs("\n"
          "Examples:\n"
          "  gctrail record --level objects -- mono app.exe\n"
          "  gctrail pauses trace.gct\n"
          "  gctrail allocs trace.gct\n"
          "\n"
          "`gctrail COMMAND --help` says more, and `gctrail --version` gives the release.\n"
          "Exit status: 0 done, 1 a finding, 2 bad usage, unusable input or no memory, "
          "3 damaged input.\n",
          file);
}

static int run_command(char **arguments)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_ascii_strcasecmp(arguments[0], commands[i]->name) == 0)
            return commands[i]->run(commands[i], arguments);
    gct_tell("there is no command \"%s\" (see `gctrail --help`)", arguments[0]);
    return GCT_EXIT_UNUSABLE;
}

int main(int argc, char **argv)
{
    gct_reserve_stack();
    /* GLib needs the character set for its help text. Numbers look the same in every locale. */
    setlocale(LC_CTYPE, "");
    const struct gct_command *const drop_ins[] = {&gct_sgen_grep_command,
                                                  &gct_mprof_report_command};
    for (size_t i = 0; argc > 0 && i < G_N_ELEMENTS(drop_ins); i++)
        if (strcmp(basename(argv[0]), drop_ins[i]->name) == 0)
            return drop_ins[i]->run(drop_ins[i], argv);
    if (argc < 2) {
        print_usage(stderr);
        return GCT_EXIT_UNUSABLE;
    }
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    bool wants_help = g_strv_contains(help_words, argv[1]);
    if (wants_help && argc > 2)
        return run_command((char *[]){argv[2], (char[]){"--help"}, NULL});
    if (wants_help)
        print_usage(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        puts("gctrail " GCT_VERSION);
    else
        return run_command(argv + 1);
    return gct_finish_output(GCT_EXIT_DONE);
}
