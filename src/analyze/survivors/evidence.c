/* Finds the pauses, the teardown and the last check of the samples, in one pass. */
#include "analyze/survivors/evidence.h"

#include "base/sorted.h"
#include "trace/completeness.h"
#include "trace/teardown.h"

struct finder {
    gct_survival_evidence *evidence;
    struct gct_teardown_finder teardown;
    GArray *checks; /* of struct gct_check_place */
    /* Events are not written in order, so a cut file may end with checks whose changes it lacks. */
    bool is_damaged;
    uint64_t changes;    /* since the last check; counted only in a damaged trace */
    guint usable_checks; /* up to the last one that has all its changes */
};

static void add_check(struct finder *finder, const struct gct_event *event)
{
    const struct gct_sample_check_fields *fields = &event->as.sample_check;
    g_array_append_vals(finder->checks,
                        &(struct gct_check_place){event->entry, fields->proven != 0}, 1);
    if (!finder->is_damaged || (fields->changes > 0 && fields->changes == finder->changes))
        finder->usable_checks = finder->checks->len;
    finder->changes = 0;
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct finder *finder = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        /* Events without a thread only repeat earlier ones, in a `sample_table`. */
        if (event->kind == GCT_EV_sample_check && event->thread != 0)
            add_check(finder, event);
        else if (event->kind == GCT_EV_followed_sample)
            finder->changes += event->thread != 0;
        else
            gct_teardown_finder_add(&finder->teardown, event);
    }
    return true;
}

static void ignore(void *state)
{
    (void)state;
}

static size_t count_pauses_before(const GArray *pauses, uint64_t entry)
{
    G_STATIC_ASSERT(offsetof(struct gct_pause, entry) == 0);
    return entry == 0 ? 0
                      : gct_count_keys_up_to(pauses->data, pauses->len, sizeof(struct gct_pause),
                                             entry - 1);
}

static uint64_t find_survival_end(const struct gct_survival_evidence *evidence)
{
    const GArray *pauses = evidence->pauses->list;
    uint64_t end = evidence->teardown;
    for (size_t i = count_pauses_before(pauses, end); i-- > 0;) {
        const struct gct_pause *pause = gct_pause_at(pauses, i);
        if (pause->work && !gct_is_recorders_pause(pause) && pause->cause != GCT_PAUSE_FOR_SHUTDOWN)
            break;
        if (pause->work)
            end = pause->entry;
    }
    return end;
}

uint64_t gct_find_shutdown(const GArray *pauses)
{
    uint64_t entry = UINT64_MAX;
    for (guint i = pauses->len;
         i-- > 0 && gct_pause_at(pauses, i)->cause == GCT_PAUSE_FOR_SHUTDOWN;)
        entry = gct_pause_at(pauses, i)->entry;
    return entry;
}

void gct_choose_checks(struct gct_survival_evidence *evidence, const struct gct_check_place *checks,
                       size_t count)
{
    size_t at_work = gct_count_keys_up_to(checks, count, sizeof *checks, evidence->teardown);
    evidence->has_check_of_survival = count > 0 && checks[0].entry < evidence->survival_end;
    evidence->last_check = at_work > 0 ? checks[at_work - 1].entry : 0;
    if (at_work > 0 && checks[at_work - 1].is_full)
        return;
    for (size_t i = at_work; i < count; i++) {
        const struct gct_pause *pause = gct_pause_before(evidence, checks[i].entry);
        if (checks[i].is_full && pause && gct_is_recorders_pause(pause))
            evidence->last_check = checks[i].entry;
        if (checks[i].is_full)
            return;
    }
}

static void finish(void *state)
{
    g_autofree struct finder *finder = state;
    g_autoptr(GArray) checks = finder->checks;
    gct_survival_evidence *evidence = finder->evidence;
    evidence->teardown = gct_teardown_found(&finder->teardown).entry;
    if (evidence->teardown == UINT64_MAX)
        evidence->teardown = gct_find_shutdown(evidence->pauses->list);
    evidence->survival_end = find_survival_end(evidence);
    gct_choose_checks(evidence, (const void *)checks->data, finder->usable_checks);
}

static void add_consumers(gct_driver *driver, gct_survival_evidence *evidence)
{
    gct_filter *filter = gct_kind_filter((const enum gct_kind[]){GCT_EV_sample_check}, 1);
    struct finder *finder = g_new(struct finder, 1);
    *finder = (struct finder){.evidence = evidence,
                              .teardown = gct_teardown_finder_start(&evidence->whole, filter),
                              .checks = g_array_new(FALSE, FALSE, sizeof(struct gct_check_place)),
                              .is_damaged = gct_completeness_of(&evidence->whole).is_damaged};
    if (finder->is_damaged)
        gct_filter_add_kind(filter, GCT_EV_followed_sample);
    gct_driver_add(driver,
                   (struct gct_consumer){
                       .filter = filter, .consume = consume, .finish = finish, .state = finder});
    if (evidence->has_guarantees)
        gct_guarantees_collect(driver, &evidence->guarantees, ignore, NULL);
}

gct_survival_evidence *gct_survival_evidence_collect(gct_driver *driver, const gct_pauses *pauses,
                                                     bool only_samples)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_survival_evidence *evidence = g_new(gct_survival_evidence, 1);
    *evidence = (gct_survival_evidence){.whole = *context,
                                        .pauses = pauses,
                                        .only_samples = only_samples,
                                        .has_guarantees =
                                            !only_samples && gct_trace_has_alloc_events(context)};
    evidence->whole.scope = GCT_WHOLE_TRACE;
    if (pauses && gct_scope_is_everything(&context->scope)) {
        add_consumers(driver, evidence);
        return evidence;
    }
    g_autoptr(gct_driver) own = gct_driver_new(&evidence->whole);
    evidence->pauses = evidence->own_pauses = gct_pauses_collect(own);
    add_consumers(own, evidence);
    gct_driver_run(own);
    return evidence;
}

void gct_survival_evidence_free(struct gct_survival_evidence *evidence)
{
    if (evidence->has_guarantees)
        gct_guarantees_clear(&evidence->guarantees);
    g_clear_pointer(&evidence->own_pauses, gct_pauses_free);
    g_free(evidence);
}

const struct gct_pause *gct_pause_before(const struct gct_survival_evidence *evidence,
                                         uint64_t entry)
{
    size_t count = count_pauses_before(evidence->pauses->list, entry);
    return count > 0 ? gct_pause_at(evidence->pauses->list, count - 1) : NULL;
}
