/* Chooses and words the findings of the HTML report, topic by topic. */
#include "report/page/findings.h"

#include "base/units.h"
#include "report/allocs.h"
#include "report/check.h"
#include "report/check_explanation.h"
#include "report/completeness.h"
#include "report/cpu.h"
#include "report/leaks.h"
#include "report/notice.h"
#include "report/pauses.h"
#include "report/process.h"

#include <string.h>

#define MAX_LISTED 3U /* the most leaks, sites or failed checks that get a finding each */
#define NOTABLE_SHARE 0.1
#define HIGH_COLLECTOR_SHARE 0.3
#define LONG_PAUSE_NS (100 * GCT_NS_PER_MS)

/* Says where findings go, and which topic and section of the page they belong to. */
struct writer {
    GArray *findings;
    const char *topic;
    const char *section;
};

static void add_finding(struct writer writer, enum gct_tone tone, const char *words,
                        const struct gct_cell values[GCT_FINDING_VALUES])
{
    struct gct_page_finding finding = {tone, writer.topic, writer.section,
                                       .words = g_strdup(words)};
    memcpy(finding.values, values, sizeof finding.values);
    g_array_append_val(writer.findings, finding);
}

#define ADD(writer, tone, words, ...) \
    add_finding(writer, GCT_TONE_##tone, words, (struct gct_cell[GCT_FINDING_VALUES]){__VA_ARGS__})

/* Adds a warning if `is_bad`, and otherwise a plain finding. */
#define ADD_OR_WARN(writer, is_bad, words, ...)                              \
    add_finding(writer, (is_bad) ? GCT_TONE_WARNING : GCT_TONE_PLAIN, words, \
                (struct gct_cell[GCT_FINDING_VALUES]){__VA_ARGS__})

static void add_notices(struct writer writer, bool are_warnings, const struct gct_result *result)
{
    for (guint i = 0; i < result->notices->len; i++) {
        g_autofree char *words = g_strconcat(gct_notice_at(result, i)->text, ".", NULL);
        words[0] = g_ascii_toupper(words[0]);
        ADD_OR_WARN(writer, are_warnings, words, GCT_NO_CELL);
    }
}

static void describe_gaps(struct writer writer, const struct gct_page_analyses *analyses)
{
    const struct gct_context *context = analyses->context;
    size_t damage_count = gct_reader_damage_count(context->reader);
    if (damage_count > 0) {
        const struct gct_error *first = gct_reader_damage(context->reader, 0);
        g_autofree char *words = g_strdup_printf(
            "The trace is damaged at offset {}%s: %s. This page covers what was readable.",
            damage_count > 1 ? " and further on" : "", gct_cause_text(first->cause));
        ADD(writer, FAULT, words, GCT_CELL(ID, u, first->offset));
    }
    g_autoptr(gct_result) gaps = gct_result_new();
    gct_add_completeness_notices(context, &analyses->completeness, gaps);
    add_notices(writer, true, gaps);

    struct gct_cell events = GCT_CELL(COUNT, u, analyses->info->events);
    if (context->scope.thread_count > 0)
        ADD(writer, WARNING,
            "`--thread` and any bounds leave {} events of the trace. The heap and the checks are "
            "still those of all threads.",
            events);
    else if (!gct_scope_is_everything(&context->scope))
        ADD(writer, WARNING, "`--since` and `--until` leave {} events of the trace.", events);
    else if (analyses->info->events == 0)
        ADD(writer, WARNING, "The trace has no events.", GCT_NO_CELL);
}

static void describe_check(struct writer writer, const struct gct_context *context,
                           const gct_check *check)
{
    if (!check->was_replayed || (check->rules_applied == 0 && check->cause_count == 0))
        return;
    if (check->cause_count == 0)
        ADD(writer, SOUND, "No check failed. Rules applied: {}, to {} events.",
            GCT_CELL(COUNT, u, check->rules_applied), GCT_CELL(COUNT, u, check->events_checked));
    size_t listed = MIN(check->findings->len, MAX_LISTED);
    for (size_t i = 0; i < listed; i++) {
        const struct gct_finding *finding = check->findings->pdata[i];
        /* The explanation is our own sentence, so it goes into the words and is not a value. */
        g_autofree char *explanation = gct_explain_finding(check, finding);
        g_autofree char *words = g_strdup_printf(
            "The collector broke the rule {} at entry {}, on the object {}: %s.", explanation);
        ADD(writer, FAULT, words, gct_text_cell(gct_check_rule_name(finding->rule)),
            GCT_CELL(ID, u, finding->entry), GCT_CELL(ADDRESS, u, finding->address));
    }
    if (check->cause_count > listed)
        ADD(writer, FAULT, "In all, {} checks failed.", GCT_CELL(COUNT, u, check->cause_count));
    g_autoptr(gct_result) report = gct_result_new();
    gct_report_check(context, check, report);
    add_notices(writer, false, report);
}

static void describe_leak(struct writer writer, const struct gct_leak *leak)
{
    const char *possible =
        leak->is_unproven ? "Possible leak: {} has grown by {}, which may be uncollected garbage."
                          : "Possible leak: {} has grown by {}, but may have stopped.";
    g_autoptr(GString) words = g_string_new(
        leak->trend == GCT_TREND_GROWING ? "Leak: {} keeps growing, so far by {}." : possible);
    struct gct_cell values[GCT_FINDING_VALUES] = {gct_text_cell(leak->type),
                                                  GCT_CELL(BYTES, u, (uint64_t)leak->growth)};
    size_t count = 2;
    if (gct_has_route(leak))
        g_string_append(words,
                        leak->route.root ? " It is held from {}." : " No recorded root holds it.");
    if (leak->route.root)
        values[count++] = gct_text_cell(leak->route.root);
    const struct gct_location *site = leak->site;
    const struct gct_leak_part *largest = gct_leak_part_at(leak, 0);
    if (site) {
        bool differs = largest->site && largest->site->name != site->name;
        g_string_append(words, differs ? " It is allocated in {}. Its largest part is {}, from {}."
                                       : " It is allocated in {}.");
        values[count++] = gct_text_cell(site->text);
        values[count++] = differs ? gct_text_cell(largest->type) : GCT_NO_CELL;
        values[count] = differs ? gct_text_cell(largest->site->text) : GCT_NO_CELL;
    }
    if (gct_is_mostly_ambiguous(leak))
        g_string_append(words, " Most of it is held only through doubtful references.");
    add_finding(writer, GCT_TONE_WARNING, words->str, values);
}

static void describe_leaks(struct writer writer, const gct_snapshot_results *results)
{
    const gct_leaks *leaks = results->leaks;
    for (guint i = 0; i < MIN(leaks->suspects->len, MAX_LISTED); i++)
        describe_leak(writer, gct_leak_at(leaks->suspects, i));
    if (leaks->suspects->len > MAX_LISTED)
        ADD(writer, PLAIN, "There are {} leaks or possible leaks in all.",
            GCT_CELL(COUNT, u, leaks->suspects->len));
    g_autofree char *reason = gct_doubt_has_own_notice(leaks) ? NULL : gct_explain_verdict(results);
    g_autofree char *words =
        g_strconcat("Whether the program leaks is unknown: ", reason, ".", NULL);
    if (reason)
        ADD(writer, PLAIN, words, GCT_NO_CELL);
    else if (leaks->verdict == GCT_VERDICT_CLEAN && leaks->has_samples)
        ADD(writer, SOUND, "Nothing kept growing while the program allocated {}.",
            GCT_CELL(BYTES, u, leaks->allocated));
    else if (leaks->verdict == GCT_VERDICT_CLEAN)
        ADD(writer, SOUND, "Nothing keeps growing. What is alive went from {} to {}.",
            GCT_CELL(BYTES, u, leaks->snapshots[0]->bytes),
            GCT_CELL(BYTES, u, leaks->snapshots[leaks->snapshot_count - 1]->bytes));
}

static void describe_process(struct writer writer, const gct_summary *summary)
{
    g_autoptr(gct_result) problems = gct_result_new();
    gct_add_blocked_finalizer_notice(summary->blocked_finalizer, problems);
    gct_add_process_growth_notice(summary->process_size, problems);
    add_notices(writer, true, problems);
}

/* There must be at least one pause. */
static void describe_longest_pause(struct writer writer, const GPtrArray *longest_first,
                                   const gct_snapshot_set *snapshots)
{
    static const char *const others[] = {"", " The next took {}.", " The next took {} and {}."};
    struct gct_cell durations[G_N_ELEMENTS(others)] = {0};
    size_t count = CLAMP(longest_first->len, 1, G_N_ELEMENTS(others));
    for (size_t i = 0; i < count; i++) {
        const struct gct_pause *pause = longest_first->pdata[i];
        durations[i] = GCT_CELL(DURATION, u, pause->duration_ns);
    }
    const struct gct_pause *pause = longest_first->pdata[0];
    g_autofree char *work = gct_describe_pause_work(pause);
    g_autofree char *words =
        g_strdup_printf("The longest pause took {}, at {} (%s).%s", work, others[count - 1]);
    ADD_OR_WARN(writer, pause->duration_ns >= LONG_PAUSE_NS, words, durations[0],
                GCT_CELL(TIME, u, pause->start_ns), durations[1], durations[2]);

    for (guint i = 0; i < snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
        if (snapshot->pause_entry > pause->entry &&
            snapshot->time_ns < pause->start_ns + pause->duration_ns) {
            ADD(writer, PLAIN, "That pause includes the time to record snapshot {}.",
                GCT_CELL(ID, u, snapshot->number));
            break;
        }
    }
    if (pause->stop_ns != GCT_UNKNOWN_DURATION && pause->stop_ns > pause->duration_ns / 2)
        ADD(writer, WARNING, "Of that pause, {} went on stopping the threads.",
            GCT_CELL(DURATION, u, pause->stop_ns));
    if (pause->recorder_wait_ns > pause->duration_ns / 10)
        ADD(writer, WARNING, "For {} of that pause, a thread was waiting for the recorder.",
            GCT_CELL(DURATION, u, pause->recorder_wait_ns));
}

static void describe_all_pauses(struct writer writer, const gct_pauses *pauses,
                                const gct_snapshot_set *snapshots)
{
    const struct gct_durations *durations = &pauses->statistics.durations;
    struct gct_cell total = GCT_CELL(DURATION, u, durations->total_ns);
    double share = 0;
    if (!gct_paused_share(pauses, &share))
        ADD(writer, PLAIN, "The program was paused for {} in all.", total);
    else if (durations->count == 1)
        ADD_OR_WARN(writer, share >= NOTABLE_SHARE, "That was the only pause, and {} of the time.",
                    GCT_CELL(FRACTION, f, share));
    else
        ADD_OR_WARN(writer, share >= NOTABLE_SHARE,
                    "The program was paused {} times, for {} in all: {} of the time. The median "
                    "pause took {}.",
                    GCT_CELL(COUNT, u, durations->count), total, GCT_CELL(FRACTION, f, share),
                    GCT_CELL(DURATION, u, durations->p50_ns));
    uint64_t snapshots_in_pauses = 0;
    for (guint i = 0; i < snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
        snapshots_in_pauses += snapshot->pause_entry < snapshot->first_entry;
    }
    if (snapshots_in_pauses > 1)
        ADD(writer, PLAIN, "Those figures include the time to record {} snapshots.",
            GCT_CELL(COUNT, u, snapshots_in_pauses));
}

static void describe_pauses(GArray *findings, const struct gct_context *context,
                            const gct_summary *summary)
{
    const gct_pauses *pauses = summary->pauses;
    struct writer on_timeline = {findings, "Pauses", "timeline"};
    /* The notices are warnings, because a pause that never ends may be the longest of all. */
    g_autoptr(gct_result) gaps = gct_result_new();
    gct_add_pause_notices(context, pauses, gaps);
    add_notices(on_timeline, true, gaps);
    if (!pauses->are_known || pauses->list->len == 0)
        return;
    describe_longest_pause(on_timeline, pauses->statistics.longest_first, summary->heap->snapshots);
    describe_all_pauses((struct writer){findings, "Pauses", "pauses"}, pauses,
                        summary->heap->snapshots);
}

/* A group is one type at one site, so the groups have to be added up by site first. */
static void describe_sites(struct writer writer, const struct gct_allocations *by_site)
{
    struct gct_counts sites;
    gct_counts_init(&sites);
    double all_bytes = 0;
    for (guint i = 0; i < by_site->groups->len; i++) {
        const struct gct_allocation_group *group = gct_allocation_group_at(by_site, i);
        all_bytes += (double)group->bytes;
        if (group->bytes > 0 && group->site)
            gct_counts_add(&sites,
                           (struct gct_count){.where = group->site, .amount = group->bytes});
    }
    gct_counts_sort(&sites);
    for (guint i = 0; i < MIN(sites.all->len, MAX_LISTED); i++) {
        const struct gct_count *site = sites.all->pdata[i];
        double share = (double)site->amount / all_bytes;
        g_autofree char *words =
            g_strdup_printf("%s {}, with %s{} ({}).", i == 0 ? "The top allocator is" : "Next is",
                            by_site->is_estimated ? "about " : "");
        if (i == 0 || share >= NOTABLE_SHARE)
            ADD(writer, PLAIN, words, gct_text_cell(site->where), GCT_CELL(BYTES, u, site->amount),
                GCT_CELL(FRACTION, f, share));
    }
    gct_counts_clear(&sites);
}

static void describe_allocations(struct writer writer, const gct_profile *profile)
{
    const struct gct_allocations *by_type = profile->allocations[GCT_ALLOCS_BY_TYPE];
    const struct gct_allocations *by_site = profile->allocations[GCT_ALLOCS_BY_SITE];
    if (by_type->groups->len == 0)
        return;
    const struct gct_allocation_group *top = gct_allocation_group_at(by_type, 0);
    ADD(writer, PLAIN,
        by_type->is_estimated
            ? "The program allocated about {}, judging by samples. The top type is {}, with {}."
            : "The program allocated {}. The top type is {}, with {}.",
        GCT_CELL(BYTES, u, by_type->bytes), gct_text_cell(top->type),
        gct_allocation_share(by_type, top));
    if (gct_has_allocation_sites(by_site))
        describe_sites(writer, by_site);
    if (by_type->batched_bytes > 0) {
        g_autoptr(gct_result) explanation = gct_result_new();
        GCT_ADD_NOTICE(explanation, BATCHES);
        add_notices(writer, false, explanation);
    }
}

static void describe_cpu(struct writer writer, const gct_profile *profile)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    const struct gct_cpu_time time = gct_divide_cpu_time(samples, profile->unsampled);
    double share = time.shares[GCT_ROLE_COLLECTOR];
    if (time.has_collector_share)
        ADD_OR_WARN(writer, share >= HIGH_COLLECTOR_SHARE,
                    "The collector takes {} of the CPU time.", GCT_CELL(FRACTION, f, share));
    g_autoptr(GArray) functions = gct_cpu_functions(samples, false);
    if (functions->len == 0)
        return;
    const struct gct_cpu_sum *top = &g_array_index(functions, struct gct_cpu_sum, 0);
    ADD(writer, PLAIN, "The busiest code is {}, with {} of the samples ({}).",
        gct_text_cell(top->name), GCT_CELL(COUNT, u, top->self), gct_cpu_share(samples, top->self));
}

static void describe_heap(struct writer writer, const gct_snapshot_results *heap)
{
    const struct gct_snapshot *snapshot = heap->chosen;
    if (!gct_has_chosen_graph(heap) || snapshot->objects == 0)
        return;
    struct gct_cell number = GCT_CELL(ID, u, snapshot->number);
    struct gct_cell bytes = GCT_CELL(BYTES, u, snapshot->bytes);
    const struct gct_heap_type *top =
        &g_array_index(heap->contents->types, struct gct_heap_type, 0);
    double share = (double)top->objects.bytes / (double)MAX(snapshot->bytes, 1);
    if (snapshot->flaw)
        ADD(writer, WARNING, "No snapshot is whole. Snapshot {} holds at least {}.", number, bytes);
    else
        ADD(writer, PLAIN, "Snapshot {} holds {}. The top type is {}, with {}.", number, bytes,
            gct_text_cell(top->name), GCT_CELL(FRACTION, f, share));
}

static void clear_finding(void *finding)
{
    g_free(((struct gct_page_finding *)finding)->words);
}

GArray *gct_page_findings(const struct gct_page_analyses *analyses)
{
    const struct gct_context *context = analyses->context;
    const gct_summary *summary = analyses->summary;
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct gct_page_finding));
    g_array_set_clear_func(findings, clear_finding);

    struct writer on_trace = {findings, "Trace", "trace"};
    describe_gaps(on_trace, analyses);
    bool has_gaps = findings->len > 0;
    describe_check((struct writer){findings, "Checks", "checks"}, context, analyses->check);
    if (gct_page_can_show_leaks(analyses))
        describe_leaks((struct writer){findings, "Leaks", "leaks"}, summary->heap);
    describe_process((struct writer){findings, "Process", "leaks"}, summary);
    describe_pauses(findings, context, summary);
    describe_allocations((struct writer){findings, "Allocations", "allocations"}, summary->profile);
    describe_cpu((struct writer){findings, "CPU", "cpu"}, summary->profile);
    describe_heap((struct writer){findings, "Heap", "heap"}, summary->heap);
    if (!has_gaps)
        ADD(on_trace, SOUND, "No loss or damage was found. Events read: {}.",
            GCT_CELL(COUNT, u, analyses->info->events));
    return findings;
}
