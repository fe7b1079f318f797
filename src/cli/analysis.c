/* Parses the options that all analysing commands share, opens the trace, and prints the result. */
#include "cli/analysis.h"

#include "cli/terminal.h"
#include "cli/values.h"
#include "report/advice.h"
#include "report/completeness.h"
#include "report/missing_names.h"
#include "report/notice.h"
#include "runtime/runtime.h"

#define DEFAULT_TEXT_ROWS 20
#define DEFAULT_JOBS 2
#define MAX_JOBS 64

static const char *const formats[] = {"text", "json", "csv", NULL};

static bool set_format(gct_analysis *analysis, const char *name)
{
    static const struct gct_presenter *const presenters[] = {
        &gct_text_presenter, &gct_json_presenter, &gct_csv_presenter};
    unsigned index = 0;
    bool is_known = gct_parse_keyword(analysis->command, "--format", name, formats, &index);
    analysis->presenter = presenters[index];
    return is_known;
}

static bool set_top(gct_analysis *analysis, const char *text)
{
    analysis->top_given = text != NULL;
    analysis->top = UINT64_MAX;
    return gct_parse_top(analysis->command, text, &analysis->top);
}

static bool set_jobs(gct_analysis *analysis, const char *text)
{
    uint64_t jobs = DEFAULT_JOBS;
    bool is_valid = !text || (gct_parse_count(text, &jobs) && jobs >= 1 && jobs <= MAX_JOBS);
    analysis->jobs = (unsigned)jobs;
    return is_valid || gct_refuse(analysis->command,
                                  "--jobs takes a number from 1 to %d, not \"%s\"", MAX_JOBS, text);
}

static bool set_bound(const gct_analysis *analysis, const char *option, const char *text,
                      uint64_t *entry, uint64_t *time_ns)
{
    return !text || gct_parse_count(text, entry) || gct_parse_duration(text, time_ns) ||
           gct_refuse(analysis->command,
                      "%s takes an entry, or a time with a unit such as 1.5s or 200ms, not \"%s\"",
                      option, text);
}

static bool set_scope(gct_analysis *analysis, const char *since, const char *until)
{
    struct gct_scope *scope = &analysis->context.scope;
    *scope = GCT_WHOLE_TRACE;
    if (!set_bound(analysis, "--since", since, &scope->first_entry, &scope->first_ns) ||
        !set_bound(analysis, "--until", until, &scope->last_entry, &scope->last_ns))
        return false;
    return (scope->first_entry <= scope->last_entry && scope->first_ns <= scope->last_ns) ||
           gct_refuse(analysis->command, "--since %s comes after --until %s", since, until);
}

static bool refuse_argument(const struct gct_command *command, const char *argument)
{
    return gct_refuse(command, "unexpected argument \"%s\"%s", argument,
                      g_file_test(argument, G_FILE_TEST_EXISTS)
                          ? ": it is one trace too many. " GCT_COMMANDS_FOR_MANY
                          : "");
}

bool gct_analysis_parse(gct_analysis *analysis, const struct gct_command *command,
                        const GOptionEntry *own, char **arguments, unsigned max_more)
{
    g_autofree char *format = NULL;
    g_autofree char *top = NULL;
    g_autofree char *since = NULL;
    g_autofree char *until = NULL;
    g_autofree char *jobs = NULL;
    const GOptionEntry for_many[] = {
        GCT_OPTION("jobs", 'j', &jobs, "N", "Read N traces at a time (default: 2)"),
        G_OPTION_ENTRY_NULL};
    const GOptionEntry for_tables[] = {
        GCT_OPTION("format", 0, &format, "text|json|csv", "How to print the result"),
        GCT_OPTION("top", 0, &top, "N|all", "Print only N rows"), G_OPTION_ENTRY_NULL};
    GOptionEntry thread = GCT_REPEATED_OPTION("thread", 0, &analysis->threads, "ID|NAME",
                                              "Only this thread's events; repeatable");
    if (analysis->needs_all_threads)
        thread.flags |= G_OPTION_FLAG_HIDDEN;
    const GOptionEntry common[] = {
        GCT_OPTION("since", 0, &since, "ENTRY|TIME", "Start at this entry, or a time such as 1.5s"),
        GCT_OPTION("until", 0, &until, "ENTRY|TIME", "End at this entry or time, inclusive"),
        thread,
        GCT_SKIP_FRAME_OPTION(&analysis->skipped_frames),
        GCT_CHOICE_OPTIONS(&analysis->choice),
        G_OPTION_ENTRY_NULL};
    g_autoptr(GOptionContext) options = gct_options_new(command);
    if (own)
        g_option_context_add_main_entries(options, own, NULL);
    if (!analysis->prints_no_table)
        g_option_context_add_main_entries(options, for_tables, NULL);
    g_option_context_add_main_entries(options, common, NULL);
    if (analysis->takes_many)
        g_option_context_add_main_entries(options, for_many, NULL);
    analysis->command = command;
    analysis->output = (struct gct_output){
        .file = stdout, .colour = gct_output_takes_colour(), .pending = g_string_new(NULL)};
    analysis->arguments = gct_options_parse(command, options, arguments);
    if (!analysis->arguments)
        return false;
    guint count = g_strv_length(analysis->arguments);
    if (count == 0)
        return gct_refuse(command, "name a trace, or - for standard input");
    if (!analysis->takes_many && count - 1 > max_more)
        return refuse_argument(command, analysis->arguments[max_more + 1]);
    return set_format(analysis, format) && set_top(analysis, top) &&
           set_scope(analysis, since, until) && set_jobs(analysis, jobs) &&
           (!analysis->needs_all_threads || gct_analysis_needs_all_threads(analysis));
}

/* Every argument of such a command is a trace, so a keyword without its option would be skipped as
 * a missing file, and the user would get another table than the one that was meant. */
static bool has_no_stray_keyword(const gct_analysis *analysis, const char *option,
                                 const char *const *words)
{
    for (char **argument = analysis->arguments; *argument; argument++) {
        g_autofree char *word = g_ascii_strdown(*argument, -1);
        if (g_strv_contains(words, word) && !g_file_test(*argument, G_FILE_TEST_EXISTS))
            return gct_refuse(analysis->command, "there is no file \"%s\"; did you mean `%s %s`?",
                              *argument, option, word);
    }
    return true;
}

bool gct_parse_grouping(gct_analysis *analysis, char **values, const char *const *words,
                        unsigned *index)
{
    unsigned count = g_strv_length((char **)words);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add(builder, "process");
    g_auto(GStrv) choices = g_strv_builder_end(builder);
    if (!has_no_stray_keyword(analysis, "--by", (const char *const *)choices) ||
        (!analysis->prints_no_table && !has_no_stray_keyword(analysis, "--format", formats)))
        return false;
    for (; values && *values; values++) {
        /* As with any other option, a later grouping replaces an earlier one. */
        bool has_grouping = false;
        g_auto(GStrv) list = g_strsplit(**values ? *values : " ", ",", 0);
        for (char **word = list; *word; word++) {
            unsigned found = 0;
            if (!gct_parse_keyword(analysis->command, "--by", g_strstrip(*word),
                                   (const char *const *)choices, &found))
                return false;
            if (found < count && has_grouping && found != *index)
                return gct_refuse(analysis->command,
                                  "--by can combine only process with another word, not \"%s\"",
                                  *values);
            analysis->by_process |= found == count;
            has_grouping |= found < count;
            *index = found < count ? found : *index;
        }
    }
    return true;
}

bool gct_analysis_needs_all_threads(const gct_analysis *analysis)
{
    return !analysis->threads ||
           gct_refuse(analysis->command,
                      "--thread cannot apply: this analysis needs the events of every thread");
}

static bool find_threads(const gct_analysis *analysis, const char *wanted, GArray *ids)
{
    uint64_t id = 0;
    if (gct_parse_count(wanted, &id)) {
        g_array_append_val(ids, id);
        return true;
    }
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    return gct_names_search(analysis->context.names, GCT_NAMES_THREAD, wanted, names, ids);
}

bool gct_analysis_has_thread(const gct_analysis *analysis, const char *wanted)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return find_threads(analysis, wanted, ids);
}

bool gct_analysis_match_threads(gct_analysis *analysis)
{
    g_clear_pointer(&analysis->thread_ids, g_array_unref);
    GArray *ids = analysis->thread_ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (char **wanted = analysis->threads; *wanted; wanted++)
        find_threads(analysis, *wanted, ids);
    analysis->context.scope.threads = (const void *)ids->data;
    analysis->context.scope.thread_count = ids->len;
    return ids->len > 0;
}

enum gct_scope_fit gct_analysis_attach(gct_analysis *analysis, gct_reader *reader)
{
    struct gct_context *context = &analysis->context;
    struct gct_context before = *context;
    *context = gct_context_of(reader);
    context->scope = before.scope;
    context->progress = before.progress;
    if (!context->traits.has_clock &&
        (context->scope.first_ns > 0 || context->scope.last_ns < UINT64_MAX))
        return GCT_LACKS_CLOCK;
    if (analysis->threads && !context->traits.has_threads)
        return GCT_LACKS_THREADS;
    context->traits.naming.skipped = analysis->skipped_frames;
    context->traits.naming.binaries = analysis->binaries;
    context->names = gct_names_load(reader, &context->traits.naming);
    analysis->driver = gct_driver_new(context);
    analysis->result = gct_result_new();
    gct_add_unusable_file_notices(context->names, analysis->result);
    if (analysis->threads && !gct_analysis_match_threads(analysis))
        return GCT_LACKS_NAMED_THREADS;
    /* This may find damage, so it comes before any result notes how complete the trace is. */
    analysis->scope_is_empty = gct_scope_is_empty(context);
    return GCT_SCOPE_FITS;
}

void gct_analysis_detach(gct_analysis *analysis)
{
    g_clear_pointer(&analysis->result, gct_result_free);
    g_clear_pointer(&analysis->context.names, gct_names_free);
    g_clear_pointer(&analysis->thread_ids, g_array_unref);
    g_clear_pointer(&analysis->driver, gct_driver_free);
}

bool gct_analysis_open(gct_analysis *analysis)
{
    gct_reader *reader =
        gct_open_trace(analysis->arguments[0], &analysis->choice, (struct gct_read_options){0});
    return reader && gct_analysis_use_reader(analysis, reader);
}

bool gct_analysis_use_reader(gct_analysis *analysis, gct_reader *reader)
{
    analysis->path = analysis->arguments[0];
    analysis->context.progress = gct_show_progress;
    enum gct_scope_fit fit = gct_analysis_attach(analysis, reader);
    if (fit == GCT_LACKS_CLOCK) {
        gct_tell("the trace has no times; give --since and --until an entry");
        return false;
    }
    if (fit == GCT_LACKS_THREADS) {
        gct_tell("--thread cannot apply: SGen does not say which thread wrote an entry");
        return false;
    }
    for (char **wanted = analysis->threads; wanted && *wanted; wanted++) {
        if (!gct_analysis_has_thread(analysis, *wanted)) {
            gct_tell("no thread is named \"%s\"; `gctrail info` lists them", *wanted);
            return false;
        }
    }
    gct_add_unmatched_skip_notices(&analysis->context, analysis->result);
    return true;
}

size_t gct_analysis_most_rows(const gct_analysis *analysis)
{
    bool has_default = !analysis->top_given && analysis->presenter == &gct_text_presenter;
    return has_default ? DEFAULT_TEXT_ROWS : (size_t)MIN(analysis->top, SIZE_MAX);
}

/* Applies --top to the first table. The text output also shortens the other tables that are
 * rankings, and has a default for --top. */
static void cut_tables(const gct_analysis *analysis)
{
    bool is_text = analysis->presenter == &gct_text_presenter;
    const GPtrArray *tables = analysis->result->tables;
    for (guint i = 0; i < tables->len; i++) {
        struct gct_table *table = tables->pdata[i];
        if (i > 0 && !(is_text && (table->worst_key || table->text_rows)))
            continue;
        if (analysis->top_given)
            gct_table_keep_top(table, (size_t)MIN(analysis->top, SIZE_MAX));
        else if (is_text && !table->is_whole)
            gct_table_keep_top(table, table->text_rows ? table->text_rows : DEFAULT_TEXT_ROWS);
    }
}

bool gct_analysis_print(gct_analysis *analysis)
{
    struct gct_result *result = analysis->result;
    cut_tables(analysis);
    if (analysis->context.reader)
        gct_add_missing_names_notice(&analysis->context, result);
    if (!analysis->prints_no_table)
        analysis->presenter->show(&analysis->output, result);
    if (gct_finish_output(GCT_EXIT_DONE) != GCT_EXIT_DONE)
        return false;
    gct_tell_notices(result);
    return true;
}

/* Otherwise a mistyped thread or bound would give totals of 0, as if that were the answer. */
void gct_analysis_note_empty_scope(gct_analysis *analysis)
{
    if (!analysis->scope_is_empty)
        return;
    unsigned count = 0;
    struct gct_cell options = gct_scope_options(&analysis->context.scope, &count);
    GCT_ADD_NOTICE(analysis->result, EMPTY_SCOPE, options, GCT_CELL(COUNT, u, count));
}

int gct_analysis_show(gct_analysis *analysis, struct gct_completeness completeness, int status)
{
    gct_analysis_note_empty_scope(analysis);
    gct_add_completeness_facts(&completeness, analysis->result);
    gct_add_completeness_notices(&analysis->context, &completeness, analysis->result);
    return gct_analysis_print(analysis)
               ? gct_report_damage(analysis->context.reader, analysis->arguments[0], status)
               : GCT_EXIT_UNUSABLE;
}

void gct_analysis_clear(gct_analysis *analysis)
{
    if (analysis->output.pending)
        g_string_free(analysis->output.pending, TRUE);
    g_clear_pointer(&analysis->output.keys, g_ptr_array_unref);
    gct_analysis_detach(analysis);
    gct_reader_close(analysis->context.reader);
    gct_trace_choice_clear(&analysis->choice);
    g_strfreev(analysis->threads);
    g_strfreev(analysis->skipped_frames);
    g_strfreev(analysis->arguments);
}
