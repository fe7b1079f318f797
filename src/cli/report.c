/* The `report` command, which shows what stands out in a trace, as text or as a page. */
#include "analyze/report/report.h"

#include "cli/analysis.h"
#include "cli/arguments.h"
#include "cli/output_file.h"
#include "present/html/html.h"

#include <string.h>

static void show_nothing(struct gct_output *output, const struct gct_result *result)
{
    (void)output;
    (void)result;
}

/* The page takes the place of the text. JSON and CSV are for programs, and are still printed. */
static bool write_page(gct_analysis *analysis, const char *path)
{
    static const struct gct_presenter no_text = {.show = show_nothing};
    FILE *file = gct_output_file_begin(path, analysis->subject.reader);
    if (!file)
        return false;
    const char *trace = analysis->arguments[0];
    g_autofree char *title = g_path_get_basename(strcmp(trace, "-") ? trace : "standard input");
    struct gct_page page = gct_analyze_page(&analysis->subject, analysis->result);
    gct_write_html(file, &page, title, (size_t)MIN(analysis->top, SIZE_MAX));
    gct_page_clear(&page);
    if (analysis->presenter == &gct_text_presenter)
        analysis->presenter = &no_text;
    return gct_output_file_end(file, 0);
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *html = NULL;
    gboolean with_arguments = FALSE;
    const GOptionEntry options[] = {
        GCT_OPTION("html", 0, &html, "FILE", "Write a page with charts, in place of the text"),
        GCT_ARGUMENTS_OPTION(&with_arguments), G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    if (html && !with_arguments)
        gct_hide_arguments(analysis.subject.reader);
    if (!html)
        gct_analyze_report(&analysis.subject, analysis.result);
    else if (!write_page(&analysis, html))
        return GCT_EXIT_UNUSABLE;
    return gct_analysis_show(&analysis, GCT_EXIT_DONE);
}

const struct gct_command gct_report_command = {
    "report", "TRACE", "Sum a trace up, as text or as a page with charts",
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
