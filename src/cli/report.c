/* The `report` command, which shows what stands out in a trace, as text or as a page. */
#include "cli/analysis.h"
#include "cli/arguments.h"
#include "cli/output_file.h"
#include "output/html/html.h"
#include "report/findings/table.h"
#include "report/shell.h"

#include <string.h>

/* Returns the path if a command that is typed later could open the same trace by it, or else NULL.
 */
static const char *lasting_path(const char *path)
{
    bool names_descriptor = g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin") ||
                            g_str_has_prefix(path, "/dev/fd/") ||
                            g_str_has_prefix(path, "/proc/self/");
    bool is_stream =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return names_descriptor || is_stream || !gct_is_quotable(path) ? NULL : path;
}

static int show_summary(gct_analysis *analysis, const struct gct_invocation *invocation,
                        bool follows_objects)
{
    g_autoptr(gct_summary) summary = gct_run_summary(analysis->driver, follows_objects);
    gct_report_summary(&analysis->context, summary, analysis->result);
    gct_report_findings(invocation, summary, analysis->result);
    return gct_analysis_show(analysis, gct_completeness_of(&analysis->context), GCT_EXIT_DONE);
}

/* The page takes the place of the text. JSON and CSV are for programs, and are still printed. */
static int write_page(gct_analysis *analysis, const struct gct_invocation *invocation,
                      bool follows_objects, const char *path)
{
    FILE *file = gct_output_file_begin(path, analysis->context.reader);
    if (!file)
        return GCT_EXIT_UNUSABLE;
    const char *trace = analysis->arguments[0];
    g_autofree char *title = g_path_get_basename(strcmp(trace, "-") ? trace : "standard input");
    struct gct_page_analyses analyses = gct_run_page_analyses(analysis->driver, follows_objects);
    struct gct_page page = gct_build_page(&analyses, invocation, analysis->result);
    gct_write_html(file, &page, title, (size_t)MIN(analysis->top, SIZE_MAX));
    gct_page_clear(&page);

    gct_report_summary(&analysis->context, analyses.summary, analysis->result);
    gct_report_findings(invocation, analyses.summary, analysis->result);
    analysis->prints_no_table = analysis->presenter == &gct_text_presenter;
    int status = gct_output_file_end(file, 0)
                     ? gct_analysis_show(analysis, analyses.completeness, GCT_EXIT_DONE)
                     : GCT_EXIT_UNUSABLE;
    gct_page_analyses_clear(&analyses);
    return status;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *html = NULL;
    gboolean with_arguments = FALSE;
    gboolean wants_survivors = FALSE;
    const GOptionEntry options[] = {
        GCT_OPTION("html", 0, &html, "FILE", "Write a page with charts, in place of the text"),
        GCT_FLAG("survivors", 0, &wants_survivors,
                 "Count what survived, even in a long trace of every object"),
        GCT_ARGUMENTS_OPTION(&with_arguments), G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    gct_reader *reader = analysis.context.reader;
    g_autofree char *whole_command = g_strdup(gct_text_property(reader, "command"));
    if (html && !with_arguments)
        gct_hide_arguments(reader);
    const struct gct_invocation invocation = {
        .context = &analysis.context,
        .path = lasting_path(analysis.arguments[0]),
        .dialect = analysis.choice.dialect,
        .layout = analysis.choice.layout,
        .hides_arguments = g_strcmp0(whole_command, gct_text_property(reader, "command")) != 0};
    bool follows_objects = wants_survivors || gct_is_survival_cheap(&analysis.context);
    return html ? write_page(&analysis, &invocation, follows_objects, html)
                : show_summary(&analysis, &invocation, follows_objects);
}

const struct gct_command gct_report_command = {
    "report", "TRACE", "Sum a trace up, as text or as a page with charts",
    "The findings say what to change in the program, each with a command for the next step.\n"
    "Sections that the trace has nothing for are left out of the text. JSON has them all, as\n"
    "arrays in the summary. The page is one file that works offline; it adds a timeline, flame\n"
    "graphs, retention paths, leaks and checks. It names the program and its script or\n"
    "assembly, and leaves the other arguments out unless --arguments is given.\n"
    "\n"
    "Examples:\n"
    "  gctrail report trace.gct\n"
    "  gctrail report trace.gct --html report.html\n"
    "  gctrail report trace.gct --since 10ms --top 5",
    run};
