/* Builds the tables, facts and notices of `check`. */
#include "report/check.h"

#include "report/absence.h"
#include "report/check_coverage.h"
#include "report/check_diagnosis.h"
#include "report/check_explanation.h"
#include "report/notice.h"
#include "report/replay.h"

#include <inttypes.h>

static void add_row(struct gct_table *table, const struct gct_context *context,
                    const gct_check *check, const struct gct_finding *finding)
{
    struct gct_evidence sorted = finding->evidence;
    qsort(sorted.entries, sorted.count, sizeof *sorted.entries, gct_compare_keys);
    const struct gct_u64_list evidence = {sorted.entries, sorted.count};
    struct gct_name type =
        gct_names_find(context->names, GCT_NAMES_TYPE, finding->vtable, finding->entry);
    g_autofree char *position = gct_name_position(&check->guarantees, finding->position);
    g_autofree char *violation = gct_explain_finding(check, finding);
    g_autofree char *diagnosis = gct_explain_diagnosis(context, check, finding);
    g_autofree char *explanation = g_strjoin(". Diagnosis: ", violation, diagnosis, NULL);
    gct_table_add_row(table,
                      (struct gct_cell[]){
                          GCT_CELL(ID, u, finding->entry),
                          gct_text_cell(gct_check_rule_name(finding->rule)),
                          GCT_CELL(ADDRESS, u, finding->address),
                          gct_text_cell(type.text),
                          gct_text_cell(position),
                          finding->cause ? GCT_NO_CELL : GCT_CELL(COUNT, u, finding->consequences),
                          finding->cause ? GCT_CELL(ID, u, finding->cause->entry) : GCT_NO_CELL,
                          GCT_CELL(ID_LIST, list, &evidence),
                          gct_text_cell(explanation),
                          gct_text_cell(gct_diagnosis_keyword(finding)),
                      });
}

static void add_findings(const struct gct_context *context, const gct_check *check,
                         struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"entry", "Entry"},     {"rule", "Rule"},       {"address", "Object"},
        {"type", "Type"},       {"collection", "When"}, {"consequences", "Consequences"},
        {"cause", "Caused at"}, {"evidence", NULL},     {"explanation", NULL},
        {"diagnosis", NULL},
    };
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Findings"},
                                                   columns, G_N_ELEMENTS(columns));
    table->notes[0].key = "explanation";
    table->hides_empty_columns = true;
    for (guint i = 0; i < check->findings->len; i++)
        add_row(table, context, check, check->findings->pdata[i]);
}

/* The text leaves the count out unless `is_shown` is true. */
static void add_count(struct gct_result *result, const char *key, const char *label, bool is_shown,
                      uint64_t count)
{
    gct_result_add_fact(result, key, is_shown ? label : NULL, GCT_CELL(COUNT, u, count));
}

static void add_summary(const gct_check *check, struct gct_result *result)
{
    g_autofree char *share =
        g_strdup_printf("%" PRIu64 " of %d", check->rules_applied, GCT_CHECK_RULES);
    add_count(result, "findings", "Findings", true, check->cause_count);
    add_count(result, "consequences", "Consequences", check->consequence_count > 0,
              check->consequence_count);
    gct_result_add_fact(result, NULL, "Rules applied", gct_text_cell(share));
    gct_result_add_fact(result, "rules_applied", NULL, GCT_CELL(COUNT, u, check->rules_applied));
    add_count(result, "events", "Events checked", check->was_replayed, check->events_checked);
    add_count(result, "collections", "Collections", check->was_replayed, check->collections);
    add_count(result, "peak_objects", "Objects at the peak", check->was_replayed,
              check->peak_objects);
}

static void add_notices(const struct gct_context *context, const gct_check *check,
                        struct gct_result *result)
{
    const struct gct_replay_totals *replay = &check->replay;
    if (check->unlisted_causes > 0)
        GCT_ADD_NOTICE(result, TOO_MANY_FINDINGS, GCT_CELL(COUNT, u, GCT_MAX_CAUSES));
    if (check->options.lists_consequences && check->consequence_count > GCT_MAX_CONSEQUENCES)
        GCT_ADD_NOTICE(result, TOO_MANY_CONSEQUENCES, GCT_CELL(COUNT, u, GCT_MAX_CONSEQUENCES));
    gct_add_replay_notices(replay, result);
    gct_add_declaration_notices(check, result);
    if (!check->has_object_events) {
        gct_add_absence_notice(context, GCT_NEED_COLLECTOR_STEPS, GCT_NOTICE_NOTHING_TO_CHECK,
                               result);
        return;
    }
    gct_add_coverage_notices(check, result);
    if (replay->events_in_gaps > 0)
        GCT_ADD_NOTICE(result, CHECK_SKIPPED_GAPS, GCT_CELL(COUNT, u, replay->events_in_gaps));
    else if (replay->gaps > 0)
        GCT_ADD_NOTICE(result, CHECK_HAS_GAPS);
    else if (!check->guarantees.starts_empty && check->rules_applied > 0)
        GCT_ADD_NOTICE(result, CHECK_BEGINS_MIDWAY);
    if (replay->dropped_events > 0)
        GCT_ADD_NOTICE(result, CHECK_IS_CUT, GCT_CELL(COUNT, u, replay->dropped_events));
    const struct gct_known_collector *known = context->traits.collector;
    if (check->cause_count > 0 && check->guarantees.is_untested_release)
        GCT_ADD_NOTICE(result, UNTESTED_RELEASE, gct_text_cell(known->name),
                       gct_text_cell(known->tested_release));
}

void gct_report_check(const struct gct_context *context, const gct_check *check,
                      struct gct_result *result)
{
    add_findings(context, check, result);
    gct_add_coverage(context, check, result);
    add_summary(check, result);
    add_notices(context, check, result);
}
