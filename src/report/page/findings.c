/* Puts the topics of the findings in the order in which the page shows them. */
#include "report/page/findings.h"

#include "report/findings/topics.h"

GPtrArray *gct_page_findings(const struct gct_invocation *invocation,
                             const struct gct_page_analyses *analyses)
{
    const gct_summary *summary = analyses->summary;
    const struct gct_finding_writer writer = {gct_finding_list_new(), invocation, "Trace", "trace"};
    gct_find_gaps(writer, analyses->info, &analyses->completeness);
    bool has_gaps = writer.findings->len > 0;
    gct_find_failed_checks(gct_on_topic(writer, "Checks", "checks"), analyses->check);
    if (gct_page_can_show_leaks(analyses)) {
        gct_find_leaks(gct_on_topic(writer, "Leaks", "leaks"), summary->heap);
        gct_find_leak_verdict(gct_on_topic(writer, "Leaks", "leaks"), summary->heap);
    }
    gct_find_process_problems(gct_on_topic(writer, "Process", "leaks"), summary);
    gct_find_pause_culprits(gct_on_topic(writer, "Pauses", "pauses"), summary);
    gct_find_pause_figures(gct_on_topic(writer, "Pauses", "pauses"), summary);
    gct_find_allocators(gct_on_topic(writer, "Allocations", "allocations"), summary);
    gct_find_busy_code(gct_on_topic(writer, "CPU", "cpu"), summary->profile);
    gct_find_heap_contents(gct_on_topic(writer, "Heap", "heap"), summary->heap);
    if (!has_gaps)
        gct_find_no_gaps(writer, analyses->info);
    return writer.findings;
}
