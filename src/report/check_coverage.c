/* Words the coverage of each rule of `check`. */
#include "report/check_coverage.h"

#include "base/word_list.h"
#include "report/check_rule_names.h"
#include "report/notice.h"

/* Returns the missing kinds as a list in words, which the caller frees. */
static char *list_missing(const gct_reader *reader, const struct gct_guarantees *guarantees,
                          const struct gct_rule_coverage *coverage, const char *conjunction)
{
    const char *names[GCT_MAX_RULE_KINDS + 1] = {NULL};
    for (size_t i = 0; i < coverage->missing_count; i++) {
        /* Either promise will do, and the guide teaches `free`. */
        bool means_frees = coverage->missing[i] == GCT_EV_empty && guarantees->design.is_declared &&
                           coverage->status == GCT_RULE_LACKS_GUARANTEES;
        names[i] =
            gct_reader_event_type(reader, means_frees ? GCT_EV_free : coverage->missing[i])->name;
    }
    return gct_list_words(names, conjunction);
}

static char *explain_lack_of_guarantees(const gct_reader *reader,
                                        const struct gct_guarantees *guarantees,
                                        const struct gct_rule_coverage *coverage)
{
    if (coverage->missing_count == 0)
        return g_strdup(coverage->lacks_spaces
                            ? "the collector declares neither its design nor a heap_space"
                            : "the collector does not promise to log every overwrite");
    g_autofree char *kinds = list_missing(reader, guarantees, coverage, "and");
    return g_strdup_printf(
        "the collector does not promise to log every %s event%s%s", kinds,
        coverage->lacks_overwrites ? ", or every overwrite" : "",
        coverage->lacks_spaces ? "; it also declares neither its design nor a heap_space" : "");
}

/* What a trace must show for the rule to judge something, beyond events of the right kinds. */
static const char *subject_of(enum gct_check_rule rule)
{
    static const char *const subjects[GCT_CHECK_RULES] = {
        [GCT_STAGED_PINNED] = "pin_stage into a young object",
        [GCT_LIVE_NOT_FREED] = "freed object whose liveness is known",
        [GCT_REACHED_SURVIVES] = "scanned reference into a generation that was being collected",
        [GCT_GRAY_SCANNED] = "work list in a whole collection",
        [GCT_REMEMBERED_SCANNED] = "old object that pointed to a young one at a minor collection",
        [GCT_WEAK_FOLLOWS] = "weak link that outlasted a collection",
        [GCT_MARKED_ONCE] =
            "marking by one thread without a break, in which a second mark is a fault",
        [GCT_SWEPT_IN_TIME] = "garbage that had to be freed before the next full collection",
        [GCT_BARRIER_HONOURED] = "store during marking whose barrier can be judged",
        [GCT_SLOT_CURRENT] = "known slot that outlasted a collection",
        [GCT_ROOT_HOLDS] = "registered root whose value is known",
        [GCT_HANDLE_HOLDS] = "strong handle whose target could have died",
        [GCT_EPHEMERON_HOLDS] = "ephemeron whose key survived",
    };
    return subjects[rule] ? subjects[rule] : "event that could have broken it";
}

/* Returns why a rule was not applied, which the caller frees. */
static char *explain_coverage(const gct_reader *reader, const gct_check *check,
                              enum gct_check_rule rule)
{
    const struct gct_rule_coverage *coverage = &check->coverage[rule];
    g_autofree char *kinds = NULL;
    switch (coverage->status) {
    case GCT_RULE_IS_SKIPPED:
        return g_strdup("it was left out with --skip");
    case GCT_RULE_LACKS_GUARANTEES:
        return explain_lack_of_guarantees(reader, &check->guarantees, coverage);
    case GCT_RULE_LACKS_BARRIER:
        return g_strdup("the declared design has no such barrier");
    case GCT_RULE_LACKS_EVENTS:
        kinds = list_missing(reader, &check->guarantees, coverage, "or");
        return g_strdup_printf("the trace has no %s event to check", kinds);
    default:
        return g_strconcat("the trace shows no ", subject_of(rule), NULL);
    }
}

void gct_add_coverage(const struct gct_context *context, const gct_check *check,
                      struct gct_result *result)
{
    static const struct gct_column counts[] = {
        {"rule", "Rule"}, {"judged", "Judged"}, {"reason", "Not applied, because"}};
    static const struct gct_column reasons[] = {{"rule", "Rule"}, {"reason", "Why not"}};
    struct gct_table *coverage = gct_result_add_table(
        result, (struct gct_column){"coverage", "Coverage"}, counts, G_N_ELEMENTS(counts));
    struct gct_table *not_applied = gct_result_add_table(
        result, (struct gct_column){"not_applied", NULL}, reasons, G_N_ELEMENTS(reasons));
    coverage->is_whole = true;
    for (enum gct_check_rule rule = 0; rule < GCT_CHECK_RULES; rule++) {
        struct gct_cell name = gct_text_cell(gct_check_rule_name(rule));
        g_autofree char *reason = check->coverage[rule].status == GCT_RULE_APPLIES
                                      ? NULL
                                      : explain_coverage(context->reader, check, rule);
        gct_table_add_row(
            coverage, (struct gct_cell[]){name, GCT_CELL(COUNT, u, check->coverage[rule].judged),
                                          gct_text_cell(reason)});
        if (reason)
            gct_table_add_row(not_applied, (struct gct_cell[]){name, gct_text_cell(reason)});
    }
    gct_table_sort(coverage, "judged");
}

void gct_add_coverage_notices(const gct_check *check, struct gct_result *result)
{
    /* Only these rules can notice that an object was lost while the program still referred to it.
     */
    static const enum gct_check_rule about_references[] = {GCT_REACHABLE_ALIVE, GCT_NO_DANGLING,
                                                           GCT_REACHED_SURVIVES, GCT_SLOT_CURRENT};
    bool has_judged_references = false;
    for (size_t i = 0; i < G_N_ELEMENTS(about_references); i++)
        has_judged_references |= check->coverage[about_references[i]].status == GCT_RULE_APPLIES;
    if (check->needs_exact_order)
        GCT_ADD_NOTICE(result, NEEDS_EXACT_ORDER);
    else if (check->rules_applied == 0)
        GCT_ADD_NOTICE(result, NO_RULE_APPLIED);
    else if (!has_judged_references && check->cause_count == 0)
        GCT_ADD_NOTICE(result, NO_REFERENCE_JUDGED);
}

void gct_add_declaration_notices(const gct_check *check, struct gct_result *result)
{
    const struct gct_guarantees *guarantees = &check->guarantees;
    for (guint i = 0; i < guarantees->unknown_promises->len; i++)
        GCT_ADD_NOTICE(result, UNKNOWN_PROMISE,
                       gct_text_cell(guarantees->unknown_promises->pdata[i]));
    if (guarantees->has_unknown_design)
        GCT_ADD_NOTICE(result, UNKNOWN_DESIGN);
    if (guarantees->has_second_design)
        GCT_ADD_NOTICE(result, SECOND_DESIGN);
    if (check->has_too_deep_spaces)
        GCT_ADD_NOTICE(result, SPACES_TOO_DEEP, GCT_CELL(COUNT, u, GCT_MAX_SPACE_DEPTH));
}
