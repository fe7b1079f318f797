/* Runs the passes of `check`, and hands each step of the replay to the rules that it concerns. */
#include "analyze/replay/check/check.h"

#include "analyze/replay/check/diagnosis/address_history.h"
#include "analyze/replay/check/diagnosis/diagnosis.h"
#include "analyze/replay/check/rule_set.h"
#include "analyze/replay/check/steps/object_rules.h"

/* The state of a check until its result is complete. */
struct checker {
    gct_check *result;
    gct_driver *driver;
    struct gct_context context;
    struct gct_replay replay;
    struct gct_findings findings;
    struct gct_rule_set rules;
    bool seen[GCT_KIND_LIMIT];
    bool watches_threads; /* see frees_are_unordered */
    uint64_t first_thread;
};

/* A thread that was suspended in the middle of logging an event finishes it after the pause. The
 * rules did not see that event in time, so what they found about its addresses may be false. */
static void withdraw_for_late_event(struct checker *checker, const struct gct_step *step)
{
    const struct gct_event *event = step->event;
    struct gct_address_range range =
        step->role == GCT_EVENT_ROLE_ALLOCATION || step->role == GCT_EVENT_ROLE_FREE
            ? step->extent
            : (struct gct_address_range){event->as.values[0].u, 1};
    gct_findings_withdraw(&checker->findings, range, event->time_ns);
}

static bool consume_past_the_scope(void *state, const struct gct_event *events, size_t count)
{
    struct checker *checker = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        struct gct_step step;
        gct_model_resolve(&checker->replay.model, event, gct_roles[event->kind], &step);
        if (step.is_late)
            withdraw_for_late_event(checker, &step);
    }
    return true;
}

/* A late event may have an entry past the end of the scope, although its time is within it. */
static void look_for_late_events(struct checker *checker)
{
    uint64_t last_entry = checker->context.scope.last_entry;
    if (checker->findings.causes == 0 || last_entry == UINT64_MAX)
        return;
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, last_entry + 1, UINT64_MAX);
    gct_filter_set_times(filter, 0, checker->replay.model.collector.stopped_ns);
    gct_run_pass(&checker->context, (struct gct_consumer){.filter = filter,
                                                          .consume = consume_past_the_scope,
                                                          .state = checker});
}

/* The replay can put off a use that is listed before its allocation, but not a free that is listed
 * before the last use. Only the phase events of a collection keep those in order across threads. */
static bool frees_are_unordered(const struct gct_guarantees *guarantees)
{
    return guarantees->design.is_declared && !guarantees->has_exact_order &&
           (guarantees->design.frees_without_tracing ||
            (!guarantees->logs_collections && !guarantees->logs_pauses));
}

static void note_thread(struct checker *checker, const struct gct_step *step)
{
    if (step->extent.start == 0 || step->role == GCT_EVENT_ROLE_SPACE)
        return;
    if (checker->first_thread == 0)
        checker->first_thread = step->event->thread;
    checker->findings.is_order_too_coarse |= step->event->thread != checker->first_thread;
}

static void __attribute__((noinline))
inspect_fully(struct checker *checker, const struct gct_step *step)
{
    if (step->role == GCT_EVENT_ROLE_GAP) {
        gct_rule_set_forget(&checker->rules);
        gct_suspicions_forget(checker->findings.suspicions);
    } else if (checker->replay.is_in_gap) {
        return;
    } else if (step->role == GCT_EVENT_ROLE_END_OF_TRACING) {
        gct_rule_set_end_tracing(&checker->rules);
    } else {
        checker->seen[step->event->kind] = true;
        if (checker->watches_threads)
            note_thread(checker, step);
        if (step->is_late)
            withdraw_for_late_event(checker, step);
        if (step->violation != GCT_ADDRESS_IS_VALID)
            gct_rule_set_explain(&checker->rules, step);
        if (!gct_step_is_valid(step))
            gct_check_invalid_step(&checker->findings, step);
        gct_rule_set_inspect(&checker->rules, step);
        if (step->role == GCT_EVENT_ROLE_PHASE)
            gct_suspicions_note_phase(checker->findings.suspicions, step->event);
        if (step->role == GCT_EVENT_ROLE_MOVE && checker->findings.causes > 0)
            gct_findings_follow_move(&checker->findings, step->extent.start, step->target.start);
        checker->result->collections += step->event->kind == GCT_EV_collection_end;
    }
}

/* Most steps are valid and about one object that stays in place, so they only go to the rules. */
static void inspect(void *user_data, const struct gct_step *step)
{
    struct checker *checker = user_data;
    checker->findings.step = step;
    if (step->role >= GCT_EVENT_ROLE_PHASE || step->role == GCT_EVENT_ROLE_MOVE || step->is_late ||
        !gct_step_is_valid(step) || checker->replay.is_in_gap || checker->watches_threads) {
        inspect_fully(checker, step);
        return;
    }
    checker->seen[step->event->kind] = true;
    gct_rule_set_inspect(&checker->rules, step);
}

static void note_change(void *user_data, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct checker *checker = user_data;
    if (change == GCT_REMOVED && step->role != GCT_EVENT_ROLE_GAP && !checker->replay.is_in_gap)
        gct_rule_set_removed(&checker->rules, object, step);
}

/* Sets the coverage of each rule, for a trace with the kinds of event in `has_kind`. */
static void assess_rules(gct_check *result, const bool has_kind[GCT_KIND_LIMIT])
{
    result->has_object_events = has_kind[GCT_EV_alloc] || has_kind[GCT_EV_copy] ||
                                has_kind[GCT_EV_mark] || result->guarantees.promised[GCT_EV_alloc];
    result->rules_applied = 0;
    for (enum gct_check_rule rule = 0; rule < GCT_CHECK_RULES; rule++) {
        result->coverage[rule] = result->options.skipped[rule]
                                     ? (struct gct_rule_coverage){.status = GCT_RULE_IS_SKIPPED}
                                     : gct_coverage_of_rule(rule, &result->guarantees, has_kind);
        result->rules_applied += result->coverage[rule].status == GCT_RULE_APPLIES;
    }
}

/* A rule has been applied only if it has judged something. */
static void count_judged(gct_check *result, const struct gct_findings *findings)
{
    result->rules_applied = 0;
    for (enum gct_check_rule rule = 0; rule < GCT_CHECK_RULES; rule++) {
        struct gct_rule_coverage *coverage = &result->coverage[rule];
        uint64_t judged = MAX(findings->judged[rule], findings->latest[rule] != NULL);
        if (findings->applies[rule] && judged > 0)
            *coverage = (struct gct_rule_coverage){GCT_RULE_APPLIES, .judged = judged};
        else if (coverage->status == GCT_RULE_APPLIES)
            coverage->status = GCT_RULE_JUDGED_NOTHING;
        result->rules_applied += coverage->status == GCT_RULE_APPLIES;
    }
}

static int compare_findings(const void *left, const void *right)
{
    const struct gct_finding *a = *(const struct gct_finding *const *)left;
    const struct gct_finding *b = *(const struct gct_finding *const *)right;
    int order = gct_order(a->cause != NULL, b->cause != NULL);
    return order != 0 ? order : gct_order(a->entry, b->entry);
}

/* Moves the findings that are to be listed into the result. */
static void list_findings(gct_check *result, struct gct_findings *findings)
{
    result->cause_count = result->unlisted_causes = findings->unlisted_causes;
    for (guint i = 0; i < findings->all->len; i++) {
        const struct gct_finding *finding = findings->all->pdata[i];
        if (finding->is_withdrawn || (finding->cause && !result->options.lists_consequences))
            continue;
        result->cause_count += !finding->cause;
        result->consequence_count += finding->consequences;
        g_ptr_array_add(result->findings, g_steal_pointer(&findings->all->pdata[i]));
    }
    g_ptr_array_sort(result->findings, compare_findings);
}

static void finish_check(struct checker *checker)
{
    checker->result->completeness = gct_completeness_of(&checker->context);
    g_free(checker);
}

/* Whether the replay has seen the program's last events. */
static bool has_reached_end_of_run(const struct checker *checker)
{
    const struct gct_context *context = &checker->context;
    const struct gct_replay *replay = &checker->replay;
    return gct_reader_info(context->reader)->ending == GCT_ENDING_CLOSED &&
           context->scope.last_entry == UINT64_MAX && context->scope.last_ns == UINT64_MAX &&
           gct_reader_damage_count(context->reader) == 0 && !replay->is_done &&
           replay->totals.dropped_events == 0;
}

static void finish_replay(void *state)
{
    struct checker *checker = state;
    gct_check *result = checker->result;
    if (!checker->replay.is_in_gap)
        gct_rule_set_finish(&checker->rules, has_reached_end_of_run(checker));
    look_for_late_events(checker);
    list_findings(result, &checker->findings);
    assess_rules(result, checker->seen);
    count_judged(result, &checker->findings);
    result->needs_exact_order = checker->findings.unproven > 0;
    result->has_too_deep_spaces = checker->replay.model.spaces.is_too_deep;
    const struct gct_replay_totals *totals = &checker->replay.totals;
    result->replay = *totals;
    result->events_checked = totals->events - totals->events_in_gaps - totals->dropped_events;
    result->peak_objects = checker->replay.model.objects.peak_count;

    gct_rule_set_clear(&checker->rules);
    gct_findings_clear(&checker->findings);
    gct_model_clear(&checker->replay.model);

    struct gct_context replayed = checker->context;
    if (totals->next_process_entry > 0)
        replayed.scope.last_entry = totals->next_process_entry;
    gct_look_up_histories(&replayed, &result->guarantees, result->findings);
    gct_diagnose(&replayed, &result->guarantees, result->findings);
    finish_check(checker);
}

static void start_replay(struct checker *checker)
{
    struct gct_replay *replay = &checker->replay;
    *replay = (struct gct_replay){
        .model = {&checker->result->guarantees, .discovers_values = true, .changed = note_change,
                  .user_data = checker},
        .inspect = inspect,
        .finish = finish_replay,
        .resolves_uses = true,
        .drops_deferred_at_cut = true,
    };
    gct_model_init(&replay->model);
    gct_findings_init(&checker->findings, &replay->model);
    for (enum gct_check_rule rule = 0; rule < GCT_CHECK_RULES; rule++) {
        /* Only the replay shows for certain which events there are. */
        enum gct_rule_status status = checker->result->coverage[rule].status;
        checker->findings.applies[rule] =
            status == GCT_RULE_APPLIES || status == GCT_RULE_LACKS_EVENTS;
        checker->findings.expects_events[rule] = status == GCT_RULE_APPLIES;
    }
    checker->watches_threads = frees_are_unordered(&checker->result->guarantees);
    gct_rule_set_init(&checker->rules, &checker->findings);
    gct_driver_add(checker->driver, gct_replay_consumer(replay, &checker->context, NULL));
}

static void choose_rules(void *state)
{
    struct checker *checker = state;
    bool may_have_kind[GCT_KIND_LIMIT];
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        may_have_kind[kind] = gct_trace_has(&checker->context, kind);
    assess_rules(checker->result, may_have_kind);
    checker->result->was_replayed = checker->result->rules_applied > 0;
    if (checker->result->was_replayed)
        start_replay(checker);
    else
        finish_check(checker);
}

gct_check *gct_check_collect(gct_driver *driver, struct gct_check_options options)
{
    gct_check *result = g_new(gct_check, 1);
    *result = (gct_check){.options = options, .findings = g_ptr_array_new_with_free_func(g_free)};
    struct checker *checker = g_new0(struct checker, 1);
    checker->result = result;
    checker->driver = driver;
    checker->context = *gct_driver_context(driver);
    checker->context.scope.thread_count = 0;
    gct_guarantees_collect(driver, &result->guarantees, choose_rules, checker);
    return result;
}

void gct_check_free(gct_check *check)
{
    g_ptr_array_unref(check->findings);
    gct_guarantees_clear(&check->guarantees);
    g_free(check);
}
