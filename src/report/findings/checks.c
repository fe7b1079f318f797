/* The findings of `check`: the first rules that the collector broke, or that it broke none. */
#include "report/check.h"
#include "report/check_explanation.h"
#include "report/findings/topics.h"
#include "report/notice.h"

#include <inttypes.h>

/* Not every rule is about an object, and `life` can follow only one that the replay knew. */
static struct gct_next_step step_after_failure(struct gct_finding_writer writer,
                                               const struct gct_finding *failure)
{
    if (failure->address == 0)
        return GCT_STEP(writer, "See the diagnosis and its evidence.", "check",
                        .scope = GCT_IN_BOUNDS);
    if (failure->object_size == 0 && failure->vtable == 0) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, failure->address);
        g_autofree char *until = g_strdup_printf("--until %" PRIu64, failure->entry);
        return GCT_STEP(writer, "List the events about that address, up to the failure.", "grep",
                        until, address, GCT_IN_WHOLE_TRACE);
    }
    g_autofree char *object =
        g_strdup_printf("0x%" PRIx64 "@%" PRIu64, failure->address, failure->entry);
    return GCT_STEP(writer, "Follow that object from its allocation on.", "life",
                    .argument = object, .scope = GCT_IN_WHOLE_TRACE);
}

static struct gct_next_step see_coverage(struct gct_finding_writer writer)
{
    return GCT_STEP(writer, "See how much each rule could judge.", "check", .scope = GCT_IN_BOUNDS);
}

void gct_find_failed_checks(struct gct_finding_writer writer, const gct_check *check)
{
    if (!check->was_replayed || (check->rules_applied == 0 && check->cause_count == 0))
        return;
    if (check->cause_count == 0)
        GCT_ADD_FINDING(writer, GCT_TONE_SOUND, see_coverage(writer),
                        "No check failed. Rules applied: {}, to {} events.",
                        GCT_CELL(COUNT, u, check->rules_applied),
                        GCT_CELL(COUNT, u, check->events_checked));
    size_t listed = MIN(check->findings->len, GCT_MAX_LISTED);
    for (size_t i = 0; i < listed; i++) {
        const struct gct_finding *failure = check->findings->pdata[i];
        /* The explanation is our own sentence, so it goes into the words and is not a value. */
        g_autofree char *explanation = gct_explain_finding(check, failure);
        g_autofree char *words = g_strdup_printf(
            "The collector broke the rule {} at entry {}, on the object {}: %s.", explanation);
        GCT_ADD_FINDING(writer, GCT_TONE_FAULT, step_after_failure(writer, failure), words,
                        gct_text_cell(gct_check_rule_name(failure->rule)),
                        GCT_CELL(ID, u, failure->entry), GCT_CELL(ADDRESS, u, failure->address));
    }
    if (check->cause_count > listed)
        GCT_ADD_FINDING(writer, GCT_TONE_FAULT,
                        GCT_STEP(writer, "List them with their diagnoses.", "check", "--top all",
                                 NULL, GCT_IN_BOUNDS),
                        "In all, {} checks failed.", GCT_CELL(COUNT, u, check->cause_count));
    g_autoptr(gct_result) report = gct_result_new();
    gct_report_check(writer.invocation->context, check, report);
    for (guint i = 0; i < report->notices->len; i++)
        gct_add_notice_finding(writer, GCT_TONE_PLAIN, see_coverage(writer),
                               gct_notice_at(report, i)->text);
}
