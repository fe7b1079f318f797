/* Words what a class of pauses spent its time on, or why there were so many. */
#include "report/findings/culprit_words.h"
#include "report/findings/topics.h"
#include "report/pause_rows.h"

#define RECORD_AGAIN "To learn what survives, record again and run `gctrail report`."
#define MANY_HANDLES 10000U
#define MAX_NS_PER_HANDLE 100.0

/* The kinds of weak handle, as `handle_created` numbers them. */
enum { WEAK_HANDLE, TRACKING_HANDLE };

static const char *const class_words[GCT_PAUSE_CLASSES] = {
    [GCT_MINOR_PAUSES] = "minor pause time",
    [GCT_FULL_PAUSES] = "the pause time of full collections",
    [GCT_PARTIAL_PAUSES] = "the pause time of concurrent or incremental collections"};

static struct gct_cell bytes_cell(double bytes)
{
    return GCT_CELL(BYTES, u, gct_rounded(bytes));
}

/* Begins the sentence "80.0% of minor pause time (8 ms)". */
static void say_share(struct gct_report_finding *finding, const struct gct_culprit *culprit)
{
    g_autofree char *words = g_strdup_printf("{} of %s ({})", class_words[culprit->pause_class]);
    GCT_SAY(finding, words, GCT_CELL(FRACTION, f, culprit->share),
            gct_estimated_duration(culprit->time_ns));
}

/* A collector that knows no types names them after their sites, which need not be said twice. */
static void say_objects(struct gct_report_finding *finding, const gct_names *names,
                        const struct gct_blamed *blamed)
{
    GCT_SAY(finding, "{}", gct_text_cell(blamed->type ? blamed->type : "objects"));
    if (blamed->site && (!blamed->type || !gct_site_of_type(names, blamed->type).site))
        GCT_SAY(finding, " from {}", gct_text_cell(blamed->site));
}

/* `advice` says what to change, once the objects are known. */
static struct gct_next_step step_to_survivors(struct gct_finding_writer writer, const char *advice,
                                              const gct_summary *summary, enum gct_scope_use scope)
{
    const gct_survivors *survivors = summary->survivors;
    if (survivors->source != GCT_SURVIVORS_UNKNOWN) {
        g_autofree char *words =
            g_strconcat(advice, *advice ? " " : "", "See what survives, and for how long.", NULL);
        return GCT_STEP(writer, words, "survivors", survivors->has_sites ? "--by site" : NULL, NULL,
                        scope);
    }
    if (survivors->skips_objects)
        return GCT_STEP(writer, "Have the report follow every object, which takes longer.",
                        "report", "--survivors", .scope = scope);
    const char *options = gct_record_options(writer.invocation->context, GCT_NEED_ALLOCATIONS);
    if (options)
        return gct_record_step(writer, RECORD_AGAIN, options);
    return GCT_STEP(writer, "See what the trace has of the longest pauses.", "pauses", "--top 5");
}

static struct gct_next_step step_to_live_heap(struct gct_finding_writer writer,
                                              const struct gct_culprit *culprit,
                                              const gct_summary *summary)
{
    const struct gct_traits *traits = &writer.invocation->context->traits;
    const struct gct_blamed *first = &culprit->blamed[0];
    if (traits->begins_after_fork && !culprit->knows_types &&
        summary->survivors->source != GCT_SURVIVORS_UNKNOWN)
        return GCT_STEP(writer,
                        "The parent's trace shows what this process inherited. See what it has "
                        "added itself.",
                        "survivors", .scope = GCT_IN_WHOLE_TRACE);
    if (culprit->are_unsampled)
        return GCT_STEP(writer,
                        "Look for many weak references or finalizers, which the collector keeps in "
                        "tables of its own. See how the heap grew.",
                        "pauses", "--top all");
    g_autoptr(GString) advice = g_string_new(
        first->are_large ? "The collector reads the whole of those large objects, so keep fewer or "
                           "smaller ones."
                         : "Keep fewer objects alive, or fewer and larger ones.");
    if (first->are_large && first->type && traits->pointer_free_allocator &&
        traits->scanning_of(first->type) == GCT_SCANNED_WHOLE)
        g_string_append_printf(advice, " If they hold no pointers, allocate them with %s.",
                               traits->pointer_free_allocator);
    return step_to_survivors(writer, advice->str, summary, GCT_IN_WHOLE_TRACE);
}

/* Adds a sentence, without its full stop, if the shares are not of all the class's time. */
static void say_omissions(struct gct_report_finding *finding, const struct gct_culprit *culprit)
{
    if (culprit->omits_threads)
        GCT_SAY(finding, ". That leaves out the time to stop and restart the threads");
    if (culprit->outlier_count == 0)
        return;
    GCT_SAY(finding, culprit->omits_threads ? ", and " : ". That leaves out ");
    GCT_SAY(finding, culprit->outlier_count == 1 ? "{} pause ({})" : "{} pauses ({} in all)",
            GCT_CELL(COUNT, u, culprit->outlier_count),
            gct_estimated_duration(culprit->outlier_ns));
    GCT_SAY(finding, " that took far longer than the survivors explain, as on a busy machine");
}

static void find_survivors(struct gct_finding_writer writer, enum gct_tone tone,
                           const struct gct_culprit *culprit, const gct_summary *summary)
{
    const gct_names *names = writer.invocation->context->names;
    bool is_minor = culprit->pause_class == GCT_MINOR_PAUSES;
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone,
        is_minor
            ? step_to_survivors(
                  writer,
                  culprit->blamed[0].are_finalizable
                      ? "Dispose of the objects that have finalizers, so that those need not run."
                      : "Let those objects die sooner, keep fewer, or reuse them.",
                  summary, GCT_IN_BOUNDS)
            : step_to_live_heap(writer, culprit, summary));
    double named_share = 0;
    for (unsigned i = 0; i < culprit->blamed_count; i++) {
        const struct gct_blamed *blamed = &culprit->blamed[i];
        named_share += blamed->share;
        g_autofree char *first =
            g_strdup_printf("{} of %s goes with ", class_words[culprit->pause_class]);
        GCT_SAY(finding,
                i == 0                          ? first
                : i + 1 < culprit->blamed_count ? ", {} with "
                                                : ", and {} with ",
                GCT_CELL(FRACTION, f, blamed->share));
        say_objects(finding, names, blamed);
        GCT_SAY(finding, i > 0 ? "" : is_minor ? " surviving" : " staying alive");
    }
    if (culprit->blamed_count == 0) {
        say_share(finding, culprit);
        GCT_SAY(finding, is_minor ? " goes with objects surviving" : " goes with the live heap");
        if (culprit->knows_types)
            GCT_SAY(finding, ", among which no type and site stands out");
        else if (culprit->are_unsampled)
            GCT_SAY(
                finding,
                ", most of which is not among the objects that the program was seen to allocate");
        else if (!is_minor && writer.invocation->context->traits.begins_after_fork)
            GCT_SAY(finding, ", which includes what the process inherited in a fork");
    }
    if (culprit->blamed_count > 0 && culprit->share > named_share + GCT_NOTABLE_SHARE)
        GCT_SAY(finding, ". All survivors together account for {}",
                GCT_CELL(FRACTION, f, culprit->share));
    say_omissions(finding, culprit);
    if (culprit->blamed[0].are_finalizable)
        GCT_SAY(finding, ". Many of the survivors are garbage that is kept only for a finalizer");
    if (is_minor)
        GCT_SAY(
            finding,
            ". A minor collection has to keep about {} on average, and the median one takes {}.",
            bytes_cell(culprit->bytes), gct_estimated_duration(culprit->median_ns));
    else
        GCT_SAY(finding, ". One such pause took {}, for a live heap of about {}.",
                GCT_CELL(DURATION, u, culprit->longest->duration_ns), bytes_cell(culprit->bytes));
}

static void find_weak_table(struct gct_finding_writer writer, enum gct_tone tone,
                            const struct gct_culprit *culprit)
{
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone,
        culprit->weak_slots
            ? GCT_STEP(writer,
                       "Keep fewer entries, or put the values in fields of their keys. See the "
                       "arrays that the table has grown into.",
                       "allocs", "--by site --top all", NULL, GCT_IN_WHOLE_TRACE)
            : GCT_STEP(writer,
                       "Keep fewer entries, or put the values in fields of their keys. See what "
                       "the heap holds.",
                       "heap", .scope = GCT_IN_WHOLE_TRACE));
    const char *kind = writer.invocation->context->traits.weak_table_name;
    GCT_SAY(finding,
            "{} of the pause time while the program worked ({}) goes with a large weak table",
            GCT_CELL(FRACTION, f, culprit->share), gct_estimated_duration(culprit->time_ns));
    if (kind)
        GCT_SAY(finding, " ({})", gct_text_cell(kind));
    GCT_SAY(finding, ", all of which the collector has to scan each time.");
    if (culprit->weak_slots) {
        GCT_SAY(finding, " It grew to about {} slots", GCT_CELL(COUNT, u, culprit->weak_slots));
        if (culprit->site)
            GCT_SAY(finding, " in {}", gct_text_cell(culprit->site->text));
        GCT_SAY(finding, ".");
    }
    if (culprit->weak_entries)
        GCT_SAY(finding, " A snapshot has {} entries in weak tables.",
                GCT_CELL(COUNT, u, culprit->weak_entries));
    GCT_SAY(finding, " Too little survives to explain that time.");
}

/* Names the weak handles if there were enough of them to account for the median pause. */
static void say_weak_handles(struct gct_report_finding *finding, const struct gct_culprit *culprit,
                             const gct_summary *summary)
{
    const struct gct_handle_counts *handles = summary->profile->events.handles;
    uint64_t count = MAX(handles[WEAK_HANDLE].max_live, handles[TRACKING_HANDLE].max_live);
    if (count >= MANY_HANDLES && (double)count * MAX_NS_PER_HANDLE >= culprit->median_ns)
        GCT_SAY(finding,
                " The program had {} weak references at once, and every collection goes through "
                "all of them.",
                GCT_CELL(COUNT, u, count));
}

static void find_phase(struct gct_finding_writer writer, enum gct_tone tone,
                       const struct gct_culprit *culprit, const gct_summary *summary)
{
    static const struct {
        const char *meaning;
        const char *advice;
    } phases[GCT_PHASE_WORKS] = {
        [GCT_TRACING] = {" Too little survives to explain that.",
                         "Look for many or large roots, such as static arrays, for many weak "
                         "references or finalizers, and for a large weak table."},
        [GCT_SCANNING_ROOTS] = {" It grows with the number of static fields and handles.",
                                "Free the handles that are no longer needed."},
        [GCT_SCANNING_REMEMBERED_SET] =
            {" It scans the old objects that were written to since the last collection, and "
             "copies the young objects that they refer to.",
             "Look for scattered writes to large old arrays or tables of references."},
        [GCT_PINNING] = {" It grows with the threads' stacks and the pinned objects.",
                         "Look for many threads, deep stacks and pinned handles."},
        [GCT_RESETTING_NURSERY] = {" It grows with the size of the nursery and its pinned objects.",
                                   "Pin fewer objects, or use a smaller nursery."},
        [GCT_SWEEPING] = {" It grows with the size of the heap, live or not.",
                          "Allocate fewer large objects, or keep the heap smaller."},
    };
    enum gct_phase_work work = gct_work_of_phase(&culprit->phase);
    g_autofree char *words =
        g_strconcat(phases[work].advice ? phases[work].advice : "", phases[work].advice ? " " : "",
                    "See the pause in which it took longest.", NULL);
    const struct gct_context *context = writer.invocation->context;
    const char *options =
        work == GCT_TRACING && context->traits.weak_array_type && gct_is_at_gc_level(context)
            ? gct_record_options(context, GCT_NEED_ALLOCATIONS)
            : NULL;
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone,
        options ? gct_record_step(writer,
                                  "A large weak table is one reason for that. To find one, record "
                                  "with samples and run `gctrail report`.",
                                  options)
                : gct_step_to_pause(writer, words, culprit->longest));
    if (culprit->pause_count == 1)
        finding->pause_entry = culprit->longest->entry;
    say_share(finding, culprit);
    GCT_SAY(finding, " is in the phase {}.", gct_text_cell(gct_describe_phase(&culprit->phase)));
    GCT_SAY(finding, phases[work].meaning ? phases[work].meaning : "");
    if (culprit->blamed_count > 0) {
        GCT_SAY(finding, " Those may be the cause: about {} survives a pause, above all ",
                bytes_cell(culprit->bytes));
        say_objects(finding, context->names, &culprit->blamed[0]);
        GCT_SAY(finding, ".");
    }
    if (work == GCT_TRACING)
        say_weak_handles(finding, culprit, summary);
}

static void find_threads(struct gct_finding_writer writer, enum gct_tone tone,
                         const struct gct_culprit *culprit)
{
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone,
        GCT_STEP(writer, "Use fewer threads, or more processors. See which threads there are.",
                 "info", .scope = GCT_IN_BOUNDS));
    say_share(finding, culprit);
    GCT_SAY(finding, " goes on stopping and restarting the threads.");
}

static void find_allocation(struct gct_finding_writer writer, enum gct_tone tone,
                            const struct gct_culprit *culprit, const gct_summary *summary)
{
    bool has_sites = gct_has_allocation_sites(summary->profile->allocations[GCT_ALLOCS_BY_SITE]);
    const char *setting = writer.invocation->context->traits.room_setting;
    g_autofree char *words = g_strconcat(
        "To have fewer pauses, allocate less, or give the collector more room",
        setting ? " with " : "", setting ? setting : "", ". See what is allocated.", NULL);
    struct gct_report_finding *finding = gct_begin_finding(
        writer, tone, GCT_STEP(writer, words, "allocs", has_sites ? "--by site" : NULL));
    GCT_SAY(finding,
            "Allocating {} caused {} short pauses, of {} in all. The median one takes only {}, so "
            "it is their number that counts.",
            bytes_cell(culprit->bytes), GCT_CELL(COUNT, u, culprit->pause_count),
            gct_estimated_duration(culprit->time_ns), gct_estimated_duration(culprit->median_ns));
    if (culprit->blamed_count > 0)
        GCT_SAY(finding, " {} allocates {} of the bytes.", gct_text_cell(culprit->blamed[0].site),
                GCT_CELL(FRACTION, f, culprit->blamed[0].share));
}

/* Mono's own files show what a full collection keeps only in their marks or their heap shots. */
static bool hides_live_heap(const struct gct_context *context)
{
    return !gct_is_from_adapter(context) && !gct_is_from_own_collector(context) &&
           !gct_trace_has(context, GCT_EV_mark) && !gct_trace_has(context, GCT_EV_snapshot_object);
}

static void find_gap(struct gct_finding_writer writer, const struct gct_culprit *culprit,
                     const gct_summary *summary)
{
    bool is_hidden =
        culprit->pause_class == GCT_FULL_PAUSES && hides_live_heap(writer.invocation->context);
    struct gct_report_finding *finding = gct_begin_finding(
        writer, GCT_TONE_PLAIN,
        culprit->knows_survivors
            ? GCT_STEP(writer,
                       "Look for a large weak table, many handles or finalizers, and writes to "
                       "large old arrays. See the longest pauses.",
                       "pauses", "--top 5")
        : is_hidden ? gct_record_step(writer, RECORD_AGAIN, "")
                    : step_to_survivors(writer, "", summary, GCT_IN_BOUNDS));
    say_share(finding, culprit);
    if (culprit->knows_survivors)
        GCT_SAY(finding, " is unexplained. Only about {} survives a pause, which is too little.",
                bytes_cell(culprit->bytes));
    else
        GCT_SAY(finding, summary->survivors->skips_objects && !is_hidden
                             ? " is unexplained, because this report has not followed the objects."
                             : " is unexplained, because the trace does not show what survived.");
}

void gct_word_workload(struct gct_finding_writer writer, enum gct_tone tone,
                       const struct gct_culprit *culprit, const gct_summary *summary)
{
    switch (culprit->kind) {
    case GCT_CULPRIT_ALLOCATION:
        find_allocation(writer, tone, culprit, summary);
        break;
    case GCT_CULPRIT_SURVIVORS:
        find_survivors(writer, tone, culprit, summary);
        break;
    case GCT_CULPRIT_WEAK_TABLE:
        find_weak_table(writer, tone, culprit);
        break;
    case GCT_CULPRIT_PHASE:
        find_phase(writer, tone, culprit, summary);
        break;
    case GCT_CULPRIT_THREADS:
        find_threads(writer, tone, culprit);
        break;
    case GCT_CULPRIT_NOT_SURVIVORS:
    case GCT_CULPRIT_UNKNOWN_SURVIVORS:
        find_gap(writer, culprit, summary);
        break;
    default:
        break;
    }
}
