/* Decides which topics the HTML report lacks data for, and words the advice on each. */
#include "report/page/missing_data.h"

#include "report/advice.h"

struct topic {
    const char *key;
    const char *problem; /* a sentence, and the start of the one that gives the advice */
    enum gct_need need;
    bool is_missing;
};

static void add_topic(const struct gct_context *context, const struct topic *topic,
                      struct gct_result *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!gct_scope_is_everything(&context->scope))
        g_string_append(text, "This page covers only part of the trace. ");
    g_string_append_printf(text, "%s, use %s.", topic->problem,
                           gct_advice(context, topic->need).value.text);
    /* A page is often read by someone who has not run gctrail, so it names the whole command. */
    g_string_replace(text, "`record", "`gctrail record", 0);
    gct_result_add_fact(result, topic->key, NULL, gct_text_cell(text->str));
}

void gct_report_missing_data(const struct gct_page_analyses *analyses, struct gct_result *result)
{
    const gct_summary *summary = analyses->summary;
    const gct_profile *profile = summary->profile;
    bool has_allocations = profile->allocations[GCT_ALLOCS_BY_TYPE]->groups->len > 0;
    bool has_sites = gct_has_allocation_sites(profile->allocations[GCT_ALLOCS_BY_SITE]);
    const struct topic topics[] = {
        {"times", "The events cannot be placed in time. To get a timeline", GCT_NEED_TIMES,
         analyses->timeline->bin_count == 0},
        {"pauses", "No whole pause was recorded. To get the pauses", GCT_NEED_PAUSES,
         !summary->pauses->are_known || summary->pauses->list->len == 0},
        {"heap_size", "The size of the heap was not recorded. To get it", GCT_NEED_HEAP_SIZE,
         !gct_trace_has(analyses->context, GCT_EV_heap_size)},
        {"allocations", "No allocations were recorded. To get them", GCT_NEED_ALLOCATIONS,
         !has_allocations},
        {"stacks", "The allocations have no stacks. To get them", GCT_NEED_EVERY_STACK,
         has_allocations && !has_sites},
        {"cpu", "No CPU samples were recorded. To get them", GCT_NEED_CPU_SAMPLES,
         profile->cpu.count == 0},
        {"snapshots", "No heap snapshot was recorded. To get some", GCT_NEED_SNAPSHOTS,
         summary->heap->snapshots->list->len == 0},
        {"leaks", "Neither samples nor enough snapshots show what stays alive. To find leaks",
         GCT_NEED_LIFETIMES, !gct_page_can_show_leaks(analyses)},
        {"check",
         "The collector was not checked, because the trace lacks its steps on each object. To get "
         "them",
         GCT_NEED_COLLECTOR_STEPS, analyses->check->rules_applied == 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++)
        if (topics[i].is_missing)
            add_topic(analyses->context, &topics[i], result);
}
