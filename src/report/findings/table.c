/* Chooses the findings of the summary, and turns them into rows. */
#include "report/findings/table.h"

#include "report/cell_text.h"
#include "report/findings/topics.h"
#include "report/summary/sections.h"

static void add_row(struct gct_table *table, const struct gct_report_finding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gct_append_finding(text, finding, gct_append_inert, gct_append_readable);
    gct_table_add_row(table, (struct gct_cell[]){
                                 gct_text_cell(finding->topic),
                                 gct_text_cell(text->str),
                                 gct_text_cell(finding->next_step.words),
                                 gct_text_cell(finding->next_step.command),
                                 finding->pause_entry == GCT_NO_PAUSE
                                     ? GCT_NO_CELL
                                     : GCT_CELL(ID, u, finding->pause_entry),
                             });
}

void gct_report_findings(const struct gct_invocation *invocation, const gct_summary *summary,
                         struct gct_result *result)
{
    static const struct gct_column columns[] = {{"topic", NULL},
                                                {"text", NULL},
                                                {"next_step", NULL},
                                                {"command", NULL},
                                                {"pause_entry", NULL}};
    g_autoptr(GPtrArray) findings = gct_finding_list_new();
    const struct gct_finding_writer writer = {findings, invocation, "Leaks", "leaks"};
    if (gct_is_verdict_cheap(invocation->context))
        gct_find_largest_leak(writer, summary->heap);
    gct_find_pause_culprits(gct_on_topic(writer, "Pauses", "pauses"), summary);

    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"findings", "Findings"}, columns, G_N_ELEMENTS(columns));
    table->is_whole = true;
    table->command_key = "command";
    for (guint i = 0; i < findings->len; i++)
        add_row(table, findings->pdata[i]);
    g_ptr_array_insert(result->tables, 1,
                       g_ptr_array_steal_index(result->tables, result->tables->len - 1));
}
