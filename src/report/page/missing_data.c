/* Decides which topics the HTML report lacks data for, and words the advice on each. */
#include "report/page/missing_data.h"

#include "event/vocabulary.h"
#include "report/absence.h"
#include "report/heap_snapshot.h"
#include "report/leaks.h"

struct topic {
    const char *key;
    const char *problem; /* a sentence, and the start of the one that gives the advice */
    enum gct_need need;
    bool is_missing;
};

/* `words` are those of a notice. */
static void add_sentence(const char *key, const char *words, struct gct_result *result)
{
    g_autoptr(GString) text = g_string_append_c(g_string_new(words), '.');
    text->str[0] = g_ascii_toupper(text->str[0]);
    /* A page is often read by someone who has not run gctrail, so it names the whole command. */
    g_string_replace(text, "`record", "`gctrail record", 0);
    gct_result_add_fact(result, key, NULL, gct_text_cell(text->str));
}

/* Returns NULL if the topic's own words are all that there is to say. */
static char *find_reason(const struct gct_page_analyses *analyses, enum gct_need need)
{
    const struct gct_context *context = analyses->context;
    const gct_snapshot_results *heap = analyses->summary->heap;
    if (need == GCT_NEED_LIFETIMES) {
        bool sees_all = gct_scope_is_everything(&context->scope) &&
                        !gct_describe_gap(context, GCT_ALL_FAMILIES);
        return sees_all && !gct_is_from_adapter(context) ? NULL : gct_explain_verdict(heap);
    }
    if (need == GCT_NEED_SNAPSHOTS && heap->snapshots->list->len > 0) {
        g_autoptr(gct_result) reasons = gct_result_new();
        gct_explain_missing_graph(heap, reasons);
        return g_strdup(gct_notice_at(reasons, 0)->text);
    }
    return gct_explain_absence(context, need);
}

static void add_topic(const struct gct_page_analyses *analyses, const struct topic *topic,
                      struct gct_result *result)
{
    g_autofree char *words = find_reason(analyses, topic->need);
    if (!words)
        words = g_strdup_printf("%s, use %s", topic->problem,
                                gct_advice(analyses->context, topic->need).value.text);
    add_sentence(topic->key, words, result);
}

static void add_caveats(const struct gct_page_analyses *analyses, struct gct_result *result)
{
    const char *gap = gct_describe_gap(analyses->context, GCT_ALL_FAMILIES);
    if (gap) {
        g_autofree char *words = g_strdup_printf(
            "the trace %s, so this section has only what is in its readable part", gap);
        add_sentence("gap", words, result);
    }
    const gct_snapshot_results *heap = analyses->summary->heap;
    if (gct_has_chosen_graph(heap) && heap->chosen->flaw) {
        g_autofree char *words = g_strdup_printf(
            "no snapshot is whole, and this one is incomplete: %s. Some of its objects, references "
            "and roots are missing from the readable part of the trace, so counts are too low, and "
            "objects under `%s` may well be held by a root",
            gct_snapshot_flaw_text(heap->chosen), gct_no_root_text(heap->chosen));
        add_sentence("incomplete_snapshot", words, result);
    }
}

void gct_report_missing_data(const struct gct_page_analyses *analyses, struct gct_result *result)
{
    const struct gct_context *context = analyses->context;
    const gct_summary *summary = analyses->summary;
    const gct_profile *profile = summary->profile;
    bool has_allocations = profile->allocations[GCT_ALLOCS_BY_TYPE]->groups->len > 0;
    bool has_sites = gct_has_allocation_sites(profile->allocations[GCT_ALLOCS_BY_SITE]);
    const struct topic topics[] = {
        {"times", "The events cannot be placed in time. To get a timeline", GCT_NEED_TIMES,
         analyses->timeline->bin_count == 0},
        {"pauses", "The trace has no whole pause. To get the pauses", GCT_NEED_PAUSES,
         !summary->pauses->are_known || summary->pauses->list->len == 0},
        {"heap_size", "The size of the heap was not recorded. To get it", GCT_NEED_HEAP_SIZE,
         !gct_trace_has(context, GCT_EV_heap_size)},
        {"allocations", "No allocations were recorded. To get them", GCT_NEED_ALLOCATIONS,
         !has_allocations},
        {"stacks", "The allocations have no stacks. To get them", GCT_NEED_EVERY_STACK,
         has_allocations && !has_sites},
        {"survivors", "The trace does not show what survived a collection. To see that",
         GCT_NEED_SURVIVORS,
         analyses->survivors_by_site.sums->groups->len == 0 &&
             analyses->survivors_by_type.sums->groups->len == 0},
        {"cpu", "No CPU samples were recorded. To get them", GCT_NEED_CPU_SAMPLES,
         profile->cpu.count == 0},
        {"calls", "No calls were recorded. To get them", GCT_NEED_CALLS,
         context->traits.requests.calls && !profile->calls.is_known},
        {"snapshots", "No heap snapshot was recorded. To get some", GCT_NEED_SNAPSHOTS,
         !gct_has_chosen_graph(summary->heap)},
        {"leaks", "Neither samples nor enough snapshots show what stays alive. To find leaks",
         GCT_NEED_LIFETIMES, !gct_page_can_show_leaks(analyses)},
        {"check",
         "The collector was not checked, because the trace lacks its steps on each object. To get "
         "them",
         GCT_NEED_COLLECTOR_STEPS, analyses->check->rules_applied == 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++)
        if (topics[i].is_missing)
            add_topic(analyses, &topics[i], result);
    add_caveats(analyses, result);
}
