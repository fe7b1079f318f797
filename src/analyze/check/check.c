/* Replays a trace, hands each step to the rules, and reports what they find. */
#include "analyze/check/check.h"

#include "analyze/check/gray.h"
#include "analyze/check/object_rules.h"
#include "analyze/check/reached.h"
#include "analyze/check/remembered.h"
#include "analyze/check/updates.h"
#include "analyze/check/weak_links.h"
#include "analyze/model/replay.h"

#include <inttypes.h>
#include <string.h>

struct check {
    struct gct_replay replay;
    struct gct_findings findings;
    struct gct_reached reached;
    struct gct_updates updates;
    struct gct_gray gray;
    struct gct_remembered remembered;
    struct gct_weak_links weak_links;
    bool seen[GCT_KIND_LIMIT];
    uint64_t collections;
};

static void forget(struct check *check)
{
    gct_reached_forget(&check->reached);
    gct_updates_forget(&check->updates);
    gct_gray_forget(&check->gray);
    gct_remembered_forget(&check->remembered);
    gct_weak_links_forget(&check->weak_links);
}

static void end_tracing(struct check *check)
{
    gct_gray_end_tracing(&check->gray);
    gct_remembered_end_tracing(&check->remembered);
    gct_reached_end_tracing(&check->reached);
    gct_updates_end_tracing(&check->updates);
    gct_check_swept(&check->findings, &check->replay.heap);
}

static void inspect_value(struct check *check, const struct gct_step *step, uint64_t holder)
{
    if (step->extent.start == 0)
        return;
    gct_reached_note_scan(&check->reached, step, holder);
    gct_updates_note_scan(&check->updates, step);
}

static void inspect_scan(struct check *check, const struct gct_step *step)
{
    uint64_t address = step->event->as.scan_process_reference.obj;
    const struct gct_object *holder = gct_map_at(&check->replay.heap.objects, address);
    if (holder && !gct_extent_has(holder->extent, step->slot))
        gct_check_slot(&check->findings, step, holder);
    gct_remembered_note_scan(&check->remembered, step, holder);
    inspect_value(check, step, address);
}

/* A frozen thread's event may turn up after a pause that went wrong for want of it. */
static void allow_for_stray(struct check *check, const struct gct_step *step)
{
    const struct gct_event *event = step->event;
    struct gct_extent range = step->role == GCT_ROLE_BIRTH || step->role == GCT_ROLE_FREE
                                  ? step->extent
                                  : (struct gct_extent){event->as.values[0].u, 1};
    gct_findings_withdraw(&check->findings, range, event->time_ns);
}

static void allow_for_strays_past_the_end(struct check *check, const struct gct_subject *subject)
{
    if (check->findings.causes == 0 || subject->scope.last_entry == UINT64_MAX)
        return;
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, subject->scope.last_entry + 1, UINT64_MAX);
    gct_filter_set_times(filter, 0, check->replay.heap.cycle.stopped_ns);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        struct gct_step step;
        gct_heap_resolve(&check->replay.heap, event, gct_roles[event->kind], &step);
        if (step.is_stray)
            allow_for_stray(check, &step);
    }
    gct_scan_end(&scan);
}

static void inspect_event(struct check *check, const struct gct_step *step)
{
    struct gct_findings *findings = &check->findings;
    const struct gct_event *event = step->event;
    switch (event->kind) {
    case GCT_EV_alloc:
    case GCT_EV_alloc_pinned:
    case GCT_EV_alloc_degraded:
        gct_check_birth(findings, step);
        break;
    case GCT_EV_wbarrier:
    case GCT_EV_global_remset:
        gct_remembered_note_store(&check->remembered, step);
        break;
    case GCT_EV_scan_process_reference:
        inspect_scan(check, step);
        break;
    case GCT_EV_scan_root:
        inspect_value(check, step, 0);
        break;
    case GCT_EV_ptr_update:
        gct_updates_note_update(&check->updates, event);
        break;
    case GCT_EV_copy:
        gct_check_move(findings, step);
        gct_reached_note_move(&check->reached, step);
        if (findings->causes > 0)
            gct_findings_follow_move(findings, step->extent.start, step->target.start);
        break;
    case GCT_EV_mark:
        gct_check_mark(findings, step);
        gct_reached_note_kept(&check->reached, step->extent.start);
        break;
    case GCT_EV_pin_stage:
        gct_reached_note_stage(&check->reached, event);
        break;
    case GCT_EV_gray_enqueue:
        if (findings->applies[GCT_GRAY_SCANNED])
            gct_gray_enqueue(&check->gray, event);
        break;
    case GCT_EV_gray_dequeue:
        if (findings->applies[GCT_GRAY_SCANNED])
            gct_gray_dequeue(&check->gray, event);
        break;
    case GCT_EV_scan_begin:
        gct_gray_begin_scan(&check->gray, event);
        break;
    case GCT_EV_dislink_add:
    case GCT_EV_dislink_update:
    case GCT_EV_dislink_remove:
        gct_weak_links_note(&check->weak_links, step);
        break;
    case GCT_EV_missing_remset:
        gct_check_missing_remset(findings, event);
        break;
    case GCT_EV_collection_end:
        gct_updates_end_collection(&check->updates);
        gct_weak_links_end_collection(&check->weak_links);
        check->collections++;
        break;
    case GCT_EV_collection_begin:
        gct_gray_begin_collection(&check->gray);
        gct_reached_forget(&check->reached);
        break;
    case GCT_EV_concurrent_finish:
    case GCT_EV_world_restarting:
    case GCT_EV_world_restarted:
        gct_updates_forget(&check->updates);
        gct_reached_forget(&check->reached);
        break;
    default:
        break;
    }
}

static void inspect(void *context, const struct gct_step *step)
{
    struct check *check = context;
    check->findings.step = step;
    if (step->role == GCT_ROLE_GAP) {
        forget(check);
    } else if (check->replay.is_blind) {
        return;
    } else if (step->role == GCT_ROLE_TRACED) {
        end_tracing(check);
    } else {
        check->seen[step->event->kind] = true;
        if (step->is_stray)
            allow_for_stray(check, step);
        if (!gct_step_fits(step))
            gct_check_misfit(&check->findings, step);
        inspect_event(check, step);
    }
}

static void note_change(void *context, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct check *check = context;
    if (change == GCT_REMOVED && step->role == GCT_ROLE_FREE && !check->replay.is_blind)
        gct_check_freed(&check->findings, step, object);
}

static struct gct_cell type_cell(const struct gct_subject *subject,
                                 const struct gct_finding *finding)
{
    return gct_text_cell(
        gct_names_find(subject->names, GCT_NAMES_TYPE, finding->vtable, finding->entry).text);
}

static void add_row(struct gct_table *table, const struct gct_subject *subject,
                    struct gct_finding *finding)
{
    qsort(finding->evidence.entries, finding->evidence.count, sizeof(uint64_t),
          gct_compare_entries);
    const struct gct_u64_list evidence = {finding->evidence.entries, finding->evidence.count};
    gct_table_add_row(table,
                      (struct gct_cell[]){
                          GCT_CELL(ID, u, finding->entry),
                          gct_text_cell(gct_invariant_name(finding->rule)),
                          GCT_CELL(ADDRESS, u, finding->address),
                          type_cell(subject, finding),
                          gct_text_cell(*finding->moment.text ? finding->moment.text : NULL),
                          finding->cause ? GCT_NO_CELL : GCT_CELL(COUNT, u, finding->consequences),
                          finding->cause ? GCT_CELL(ID, u, finding->cause->entry) : GCT_NO_CELL,
                          GCT_CELL(ID_LIST, list, &evidence),
                          gct_text_cell(finding->explanation->str),
                      });
}

static int compare_findings(const void *left, const void *right)
{
    const struct gct_finding *a = *(const struct gct_finding *const *)left;
    const struct gct_finding *b = *(const struct gct_finding *const *)right;
    return !a->cause != !b->cause ? !b->cause - !a->cause
                                  : gct_compare_entries(&a->entry, &b->entry);
}

static bool add_findings(struct check *check, const struct gct_subject *subject,
                         const struct gct_check_options *options, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"entry", "Entry"},     {"rule", "Rule"},       {"address", "Object"},
        {"type", "Type"},       {"collection", "When"}, {"consequences", "Consequences"},
        {"cause", "Caused at"}, {"evidence", NULL},     {"explanation", NULL},
    };
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Findings"},
                                                   columns, G_N_ELEMENTS(columns));
    table->note_key = "explanation";
    table->hides_empty_columns = true;
    GPtrArray *all = check->findings.all;
    g_ptr_array_sort(all, compare_findings);
    uint64_t causes = check->findings.uncounted;
    uint64_t consequences = 0;
    for (guint i = 0; i < all->len; i++) {
        struct gct_finding *finding = all->pdata[i];
        if (finding->is_withdrawn || (finding->cause && !options->lists_consequences))
            continue;
        add_row(table, subject, finding);
        causes += !finding->cause;
        consequences += finding->consequences;
    }
    gct_result_add_fact(result, "findings", "Findings", GCT_CELL(COUNT, u, causes));
    gct_result_add_fact(result, "consequences", consequences ? "Consequences" : NULL,
                        GCT_CELL(COUNT, u, consequences));
    if (check->findings.uncounted > 0)
        gct_result_add_notice(result, "only the first %u findings are listed", GCT_MAX_CAUSES);
    if (options->lists_consequences && consequences > GCT_MAX_CONSEQUENCES)
        gct_result_add_notice(result, "only the first %u consequences are listed",
                              GCT_MAX_CONSEQUENCES);
    return causes > 0;
}

/* Returns how many rules were applied. */
static uint64_t add_unapplied(const struct check *check, const struct gct_subject *subject,
                              const struct gct_check_options *options, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"rule", "Rule"}, {"reason", "Why not"}};
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"not_applied", "Rules not applied"},
                             columns, G_N_ELEMENTS(columns));
    for (enum gct_invariant rule = 0; rule < GCT_INVARIANTS; rule++) {
        g_autofree char *reason =
            options->skipped[rule] ? g_strdup("--skip says so")
            : check->findings.applies[rule]
                ? gct_invariant_idled(rule, check->seen, subject->reader)
                : gct_invariant_lacks(rule, check->replay.heap.terms, subject->reader);
        if (reason)
            gct_table_add_row(table, (struct gct_cell[]){gct_text_cell(gct_invariant_name(rule)),
                                                         gct_text_cell(reason)});
    }
    return GCT_INVARIANTS - gct_table_row_count(table);
}

static void add_notices(const struct check *check, bool has_findings, uint64_t applied,
                        struct gct_result *result)
{
    const struct gct_replay *replay = &check->replay;
    const struct gct_terms *terms = replay->heap.terms;
    gct_replay_add_notices(replay, result);
    if (!check->seen[GCT_EV_alloc] && !check->seen[GCT_EV_copy] && !check->seen[GCT_EV_mark] &&
        !terms->promised[GCT_EV_alloc]) {
        gct_result_add_notice(result, "there are no per-object events to check; %s", terms->advice);
        return;
    }
    if (applied == 0)
        gct_result_add_notice(result, "no rule could be applied, so this says nothing about the "
                                      "collector");
    if (replay->gaps > 0 || replay->blind_events > 0)
        gct_result_add_notice(result,
                              "events are missing in places, so %" PRIu64
                              " others were not checked; after each gap a generation is checked "
                              "in full only from its next collection on",
                              replay->blind_events);
    else if (!terms->starts_empty && applied > 0)
        gct_result_add_notice(result, "objects may be older than the first entry, so a generation "
                                      "is checked in full only from its first collection on");
    if (replay->unsettled > 0)
        gct_result_add_notice(result,
                              "%" PRIu64 " events were not checked, since events of other threads "
                              "that they depend on may have been cut off",
                              replay->unsettled);
    if (has_findings && terms->caveat)
        gct_result_add_notice(result, "%s", terms->caveat);
}

static void start(struct check *check, const struct gct_terms *terms, const gct_reader *reader,
                  const struct gct_check_options *options)
{
    struct gct_heap *heap = &check->replay.heap;
    gct_heap_init(heap, terms);
    heap->adopts_values = check->replay.resolves_uses = check->replay.drops_unsettled = true;
    heap->changed = note_change;
    heap->context = check;
    check->replay.inspect = inspect;
    gct_findings_init(&check->findings, heap);
    for (enum gct_invariant rule = 0; rule < GCT_INVARIANTS; rule++) {
        g_autofree char *lack = gct_invariant_lacks(rule, terms, reader);
        check->findings.applies[rule] = !lack && !options->skipped[rule];
    }
    gct_reached_init(&check->reached, &check->findings, heap);
    gct_updates_init(&check->updates, &check->findings);
    gct_gray_init(&check->gray, &check->findings);
    gct_remembered_init(&check->remembered, &check->findings, heap);
    gct_weak_links_init(&check->weak_links, &check->findings);
}

static void finish(struct check *check)
{
    gct_weak_links_clear(&check->weak_links);
    gct_remembered_clear(&check->remembered);
    gct_gray_clear(&check->gray);
    gct_updates_clear(&check->updates);
    gct_reached_clear(&check->reached);
    gct_findings_clear(&check->findings);
    gct_heap_clear(&check->replay.heap);
}

/* Whether any rule is wanted, can be trusted and has events to look at. Sets `has_kind` to the
 * kinds that the trace may have. */
static bool has_work(const struct gct_subject *subject, const struct gct_terms *terms,
                     const struct gct_check_options *options, bool has_kind[GCT_KIND_LIMIT])
{
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        has_kind[kind] = gct_trace_has(subject, kind);
    bool any = false;
    for (enum gct_invariant rule = 0; rule < GCT_INVARIANTS; rule++) {
        g_autofree char *lack = gct_invariant_lacks(rule, terms, subject->reader);
        g_autofree char *idleness = gct_invariant_idled(rule, has_kind, subject->reader);
        any |= !options->skipped[rule] && !lack && !idleness;
    }
    return any;
}

bool gct_can_check(const struct gct_subject *subject)
{
    bool has_kind[GCT_KIND_LIMIT];
    struct gct_terms terms;
    gct_terms_find(&terms, subject);
    bool can = has_work(subject, &terms, &(struct gct_check_options){0}, has_kind);
    gct_terms_clear(&terms);
    return can;
}

bool gct_analyze_check(const struct gct_subject *subject, const struct gct_check_options *options,
                       struct gct_result *result)
{
    struct gct_terms terms;
    gct_terms_find(&terms, subject);
    g_autofree struct check *check = g_new0(struct check, 1);
    start(check, &terms, subject->reader, options);
    bool replays = has_work(subject, &terms, options, check->seen);
    if (replays) {
        memset(check->seen, 0, sizeof check->seen);
        gct_replay_run(&check->replay, subject, NULL);
    }
    allow_for_strays_past_the_end(check, subject);
    struct gct_subject process = *subject;
    if (check->replay.joined_entry > 0)
        process.scope.last_entry = check->replay.joined_entry;
    gct_findings_add_history(&check->findings, &process);

    bool has_findings = add_findings(check, subject, options, result);
    uint64_t applied = add_unapplied(check, subject, options, result);
    g_autofree char *share = g_strdup_printf("%" PRIu64 " of %d", applied, GCT_INVARIANTS);
    gct_result_add_fact(result, NULL, "Rules applied", gct_text_cell(share));
    gct_result_add_fact(result, "rules_applied", NULL, GCT_CELL(COUNT, u, applied));
    gct_result_add_fact(
        result, "events", replays ? "Events checked" : NULL,
        GCT_CELL(COUNT, u,
                 check->replay.events - check->replay.blind_events - check->replay.unsettled));
    gct_result_add_fact(result, "collections", replays ? "Collections" : NULL,
                        GCT_CELL(COUNT, u, check->collections));
    gct_result_add_fact(result, "peak_objects", replays ? "Objects at the peak" : NULL,
                        GCT_CELL(COUNT, u, check->replay.heap.objects.peak_count));
    add_notices(check, has_findings, applied, result);
    finish(check);
    gct_terms_clear(&terms);
    return has_findings;
}
