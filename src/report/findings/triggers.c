/* Words the code that caused pauses, and the threads that held them up. */
#include "report/findings/culprit_words.h"

#include <string.h>

/* Ends a sentence that has named the cause. */
static void say_caused(struct gct_report_finding *finding, const struct gct_culprit *culprit,
                       const struct gct_context *context)
{
    if (culprit->site)
        GCT_SAY(finding, " in {}", gct_text_cell(culprit->site->text));
    bool are_major = culprit->major_count == culprit->pause_count &&
                     culprit->longest->work != GCT_WORK_COLLECTION &&
                     context->traits.has_generations;
    GCT_SAY(finding, are_major ? " caused {} major" : " caused {}",
            GCT_CELL(COUNT, u, culprit->pause_count));
    GCT_SAY(finding, culprit->pause_count == 1 ? " pause, of {}." : " pauses, of {} in all.",
            gct_estimated_duration(culprit->time_ns));
    /* The tables by generation have those among the minor pauses. */
    if (are_major && culprit->start_count > 0)
        GCT_SAY(finding, " Of those, {} only started a concurrent collection.",
                GCT_CELL(COUNT, u, culprit->start_count));
    if (!culprit->site)
        GCT_SAY(finding, " The trace does not say which code that was.");
    if (culprit->pause_count == 1)
        finding->pause_entry = culprit->longest->entry;
}

/* Turns "System.GC:Collect" into "GC.Collect", as it is written in a program. */
static const char *as_called(const struct gct_location *function)
{
    const char *colon = strchr(function->stem, ':');
    if (!colon || colon[1] == ':')
        return function->stem;
    const char *dot = memrchr(function->stem, '.', (size_t)(colon - function->stem));
    g_autofree char *name = g_strdelimit(g_strdup(dot ? dot + 1 : function->stem), ":", '.');
    return g_intern_string(name);
}

static void find_request(struct gct_finding_writer writer, enum gct_tone tone,
                         const struct gct_culprit *culprit)
{
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone,
        GCT_STEP(writer,
                 "Remove the call, or make it only where a pause does no harm. Its pauses are "
                 "listed as explicit.",
                 "pauses", "--top all"));
    if (culprit->function)
        GCT_SAY(finding, "{}", gct_text_cell(as_called(culprit->function)));
    else
        GCT_SAY(finding, culprit->pause_count == 1 ? "An explicit request to collect"
                                                   : "Explicit requests to collect");
    say_caused(finding, culprit, writer.invocation->context);
}

static void find_large_objects(struct gct_finding_writer writer, enum gct_tone tone,
                               const struct gct_culprit *culprit, const gct_summary *summary)
{
    bool has_sites = gct_has_allocation_sites(summary->profile->allocations[GCT_ALLOCS_BY_SITE]);
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone,
        has_sites ? GCT_STEP(writer,
                             "Reuse those objects, or make them smaller. See what each site "
                             "allocates.",
                             "allocs", "--by site")
                  : GCT_STEP(writer,
                             "Reuse those objects, or make them smaller. See the cause of each "
                             "pause.",
                             "pauses", "--top all"));
    GCT_SAY(finding, "Allocating large objects");
    say_caused(finding, culprit, writer.invocation->context);
}

static void find_slow_thread(struct gct_finding_writer writer, enum gct_tone tone,
                             const struct gct_culprit *culprit)
{
    const struct gct_pause_details *details = gct_details_of(culprit->longest);
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone,
        gct_step_to_pause(
            writer,
            "Look for native code that blocks signals or waits for a disk, and for a machine "
            "that is short of processors. See the pause with the longest wait.",
            culprit->longest));
    finding->pause_entry = culprit->longest->entry;
    if (details->slowest_thread_name)
        GCT_SAY(finding, "The thread {}", gct_text_cell(details->slowest_thread_name));
    else if (details->slowest_thread)
        GCT_SAY(finding, "Thread {}", GCT_CELL(ID, u, details->slowest_thread));
    else
        GCT_SAY(finding, "A thread");
    GCT_SAY(finding, " was slow to stop: the collector waited {}",
            gct_estimated_duration(culprit->time_ns));
    if (culprit->pause_count == 1)
        GCT_SAY(finding, " in the pause at {}.", GCT_CELL(TIME, u, culprit->longest->start_ns));
    else
        GCT_SAY(finding, " in {} pauses, and {} in the worst.",
                GCT_CELL(COUNT, u, culprit->pause_count),
                gct_estimated_duration(culprit->longest_ns));
    if (!details->slowest_thread_name && !details->slowest_thread)
        GCT_SAY(finding, " The trace cannot tell which thread it was.");
}

void gct_word_trigger(struct gct_finding_writer writer, enum gct_tone tone,
                      const struct gct_culprit *culprit, const gct_summary *summary)
{
    switch (culprit->kind) {
    case GCT_CULPRIT_REQUEST:
        find_request(writer, tone, culprit);
        break;
    case GCT_CULPRIT_LARGE_OBJECTS:
        find_large_objects(writer, tone, culprit, summary);
        break;
    case GCT_CULPRIT_SLOW_THREAD:
        find_slow_thread(writer, tone, culprit);
        break;
    default:
        break;
    }
}
