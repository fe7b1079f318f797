#include "analyze/profile/profile.h"

#include "event/vocabulary.h"
#include "format/hurry.h"
#include "format/mlpd/mlpd.h"

#include <inttypes.h>

enum window { BEFORE_SCOPE, IN_SCOPE, AFTER_SCOPE };

struct pass {
    const struct gct_subject *subject;
    const struct gct_profile_plan *plan;
    struct gct_profile *profile;
    struct gct_recent_types *types;
    bool is_scoped;
    bool follows_calls;
    bool sites_from_calls;
    bool has_samples;
    enum window window;
    uint64_t first_ns; /* the ends of the scope as times, even where it gives entries */
    uint64_t last_ns;
};

static bool is_before(const struct gct_scope *scope, const struct gct_event *event)
{
    return event->entry < scope->first_entry || event->time_ns < scope->first_ns;
}

static bool is_after(const struct gct_scope *scope, const struct gct_event *event)
{
    return event->entry > scope->last_entry || event->time_ns > scope->last_ns;
}

static bool is_on_thread(const struct gct_scope *scope, const struct gct_event *event)
{
    for (guint i = 0; i < scope->threads->len; i++)
        if (g_array_index(scope->threads, uint64_t, i) == event->thread)
            return true;
    return scope->threads->len == 0;
}

static void set_window(struct pass *pass)
{
    const struct gct_subject *subject = pass->subject;
    const struct gct_scope *scope = &subject->scope;
    pass->window = pass->is_scoped ? BEFORE_SCOPE : IN_SCOPE;
    pass->first_ns =
        scope->first_entry > 0 ? gct_time_of_entry(subject, scope->first_entry) : scope->first_ns;
    pass->last_ns = scope->last_entry < UINT64_MAX ? gct_time_of_entry(subject, scope->last_entry)
                                                   : scope->last_ns;
}

/* Calls are followed from the start, since those that are open as the scope begins lie in it too.
 */
static void move_window(struct pass *pass, const struct gct_event *event)
{
    const struct gct_scope *scope = &pass->subject->scope;
    struct gct_call_stacks *calls = &pass->profile->calls;
    if (pass->window == BEFORE_SCOPE && !is_before(scope, event)) {
        gct_call_stacks_start_counting(calls, pass->first_ns);
        pass->window = IN_SCOPE;
    }
    if (pass->window == IN_SCOPE && is_after(scope, event)) {
        gct_call_stacks_end_all(calls, pass->last_ns);
        pass->window = AFTER_SCOPE;
    }
}

static const char *type_name(const struct pass *pass, const struct gct_event *event)
{
    return gct_recent_type(pass->types, pass->subject->names, event->as.alloc.vtable, event->entry);
}

static void add_alloc_stack(const struct pass *pass, const struct gct_event *event)
{
    struct gct_profile *profile = pass->profile;
    bool is_sample = event->kind == GCT_EV_alloc_sample;
    if (is_sample != pass->has_samples)
        return;
    const struct gct_stack *stack =
        is_sample ? gct_stack_of_id(profile->stacks, event->as.alloc_sample.stack)
                  : gct_call_stacks_stack(&profile->calls, event->thread);
    if (stack)
        gct_counts_add(
            &profile->alloc_stacks,
            (struct gct_count){type_name(pass, event), stack, 0,
                               is_sample ? event->as.alloc_sample.weight : event->as.alloc.size});
}

static void add_allocation(const struct pass *pass, const struct gct_event *event)
{
    struct gct_profile *profile = pass->profile;
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_BYS; by++)
        if (profile->allocs[by])
            gct_alloc_tally_add(profile->allocs[by], event,
                                by == GCT_ALLOCS_BY_SITE && pass->sites_from_calls
                                    ? gct_call_stacks_site(&profile->calls, event->thread)
                                    : NULL);
    if (pass->plan->stack_frames > 0 && profile->allocs[GCT_ALLOCS_BY_TYPE])
        add_alloc_stack(pass, event);
}

/* From the event's own stack or, if it has none, from its thread's open calls. */
static struct gct_whereabouts whereabouts_of(const struct pass *pass, const struct gct_event *event,
                                             uint64_t stack)
{
    struct gct_profile *profile = pass->profile;
    struct gct_whereabouts whereabouts = {0};
    if (pass->plan->sites && stack == 0)
        whereabouts.site = gct_call_stacks_site(&profile->calls, event->thread);
    const char *site = pass->plan->sites ? gct_site_of(pass->subject->names, stack) : NULL;
    if (site)
        whereabouts.site = gct_method_named(profile->methods, site)->name;
    if (pass->plan->stack_frames > 0)
        whereabouts.stack = stack ? gct_stack_of_id(profile->stacks, stack)
                                  : gct_call_stacks_stack(&profile->calls, event->thread);
    return whereabouts;
}

static void add_incident(const struct pass *pass, const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    struct gct_whereabouts whereabouts = {0};
    if (event->kind == GCT_EV_exception_throw)
        whereabouts = whereabouts_of(pass, event, as->exception_throw.stack);
    else if (event->kind == GCT_EV_handle_created)
        whereabouts = whereabouts_of(pass, event, as->handle_created.stack);
    else if (event->kind == GCT_EV_handle_freed)
        whereabouts = whereabouts_of(pass, event, as->handle_freed.stack);
    else if (event->kind == GCT_EV_monitor_contended)
        whereabouts = whereabouts_of(pass, event, as->monitor_contended.stack);
    gct_incidents_add(&pass->profile->incidents, event, whereabouts);
}

static bool is_counter_reading(const struct gct_event *event)
{
    return event->kind == GCT_EV_counter_int || event->kind == GCT_EV_counter_uint ||
           event->kind == GCT_EV_counter_float || event->kind == GCT_EV_counter_text;
}

static bool is_allocation(const struct gct_event *event)
{
    return event->kind == GCT_EV_alloc || event->kind == GCT_EV_alloc_pinned ||
           event->kind == GCT_EV_alloc_degraded || event->kind == GCT_EV_alloc_sample;
}

static void add_to_runtime(const struct pass *pass, const struct gct_event *event, bool is_in_time,
                           bool is_in_scope)
{
    struct gct_profile *profile = pass->profile;
    if (event->kind == GCT_EV_copy) {
        gct_incidents_note_move(&profile->incidents, &event->as.copy);
        gct_collections_add(&profile->collections, event);
    } else if (event->kind == GCT_EV_counter_name) {
        gct_counters_define(&profile->counters, event);
    } else if (is_counter_reading(event)) {
        if (is_in_time)
            gct_counters_read(&profile->counters, event);
    } else if (gct_family_of(event->kind) == GCT_FAMILY_COUNTER) {
        gct_coverage_add(&profile->coverage, pass->subject->reader, event);
    } else {
        gct_collections_add(&profile->collections, event);
        gct_inventory_add(&profile->inventory, event, is_in_time);
        if (is_in_scope)
            add_incident(pass, event);
    }
}

static void add_event(const struct pass *pass, const struct gct_event *event)
{
    const struct gct_scope *scope = &pass->subject->scope;
    struct gct_profile *profile = pass->profile;
    bool is_in_time = !pass->is_scoped || !(is_before(scope, event) || is_after(scope, event));
    bool is_in_scope = is_in_time && is_on_thread(scope, event);
    if (is_allocation(event)) {
        if (pass->plan->runtime && event->kind != GCT_EV_alloc_sample)
            gct_incidents_note_birth(&profile->incidents, event->as.alloc.obj,
                                     profile->incidents.types ? type_name(pass, event) : NULL);
        if (is_in_scope)
            add_allocation(pass, event);
    } else if (event->kind == GCT_EV_cpu_sample) {
        if (is_in_scope && pass->plan->samples)
            gct_samples_add(&profile->samples, event);
    } else if (event->kind == GCT_EV_cpu_unsampled) {
        if (is_in_scope)
            gct_unsampled_add(profile->unsampled, event);
    } else {
        if (event->kind == GCT_EV_thread_unregister)
            gct_call_stacks_end_thread(&profile->calls, event->thread, event->time_ns);
        if (pass->plan->runtime)
            add_to_runtime(pass, event, is_in_time, is_in_scope);
    }
}

static void add_batch(struct pass *pass, const struct gct_event *event, const struct gct_event *end)
{
    struct gct_call_stacks *calls = &pass->profile->calls;
    while (event < end) {
        if (pass->is_scoped && pass->follows_calls)
            move_window(pass, event);
        if (event->kind == GCT_CALL_RUN)
            gct_call_stacks_take_run(calls, event++);
        else if (!gct_is_call_event(event))
            add_event(pass, event++);
        else if (!pass->is_scoped)
            event = gct_call_stacks_take(calls, event, end);
        else if (pass->window != AFTER_SCOPE && is_on_thread(&pass->subject->scope, event))
            event = gct_call_stacks_take(calls, event, event + 1);
        else
            event++;
    }
}

static gct_filter *make_filter(const struct pass *pass)
{
    const struct gct_profile *profile = pass->profile;
    gct_filter *filter = pass->follows_calls || pass->plan->runtime
                             ? gct_filter_new()
                             : gct_scope_filter(&pass->subject->scope);
    gct_filter_add_kind(filter,
                        GCT_EV_NONE); /* so that a plan with nothing to read reads nothing */
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_BYS; by++)
        if (profile->allocs[by])
            gct_alloc_tally_add_kinds(profile->allocs[by], filter);
    if (pass->plan->stack_frames > 0 && profile->allocs[GCT_ALLOCS_BY_TYPE])
        gct_filter_add_kind(filter, GCT_EV_alloc_sample);
    if (pass->follows_calls) {
        gct_filter_add_families(filter, GCT_FAMILY_BIT(CALL));
        gct_filter_add_kind(filter, GCT_EV_thread_unregister);
    }
    if (pass->plan->samples)
        gct_filter_add_families(filter, GCT_FAMILY_BIT(CPU));
    if (pass->plan->runtime) {
        gct_filter_add_families(filter, GCT_FAMILY_BIT(COLLECTION) | GCT_FAMILY_BIT(RUNTIME) |
                                            GCT_FAMILY_BIT(NAME) | GCT_FAMILY_BIT(COUNTER));
        gct_filter_add_kind(filter, GCT_EV_alloc);
        gct_filter_add_kind(filter, GCT_EV_alloc_pinned);
        gct_filter_add_kind(filter, GCT_EV_alloc_degraded);
        gct_filter_add_kind(filter, GCT_EV_copy);
    }
    return filter;
}

/* An object's type is known from its birth only if no birth or move is missing. */
static bool can_follow_types(const struct gct_subject *subject)
{
    const struct gct_trace_info *info = gct_reader_info(subject->reader);
    return gct_trace_has_births(subject) && gct_trace_has(subject, GCT_EV_copy) &&
           !(info->lost_families & GCT_FAMILY_BIT(OBJECT)) &&
           !gct_trace_has(subject, GCT_EV_level_change) &&
           gct_reader_damage_count(subject->reader) == 0 &&
           (gct_trace_has(subject, GCT_EV_exception_throw) ||
            gct_trace_has(subject, GCT_EV_finalizer_begin) ||
            gct_trace_has(subject, GCT_EV_monitor_contended));
}

static struct gct_profile *new_profile(const struct gct_subject *subject,
                                       const struct gct_profile_plan *plan)
{
    struct gct_profile *profile = g_new0(struct gct_profile, 1);
    profile->methods = gct_methods_new(subject->names, !plan->keeps_namesakes_apart);
    profile->stacks = gct_stack_tree_new(profile->methods, plan->stack_frames);
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_BYS; by++)
        profile->allocs[by] = plan->allocs[by] ? gct_alloc_tally_new(subject, by) : NULL;
    gct_counts_init(&profile->alloc_stacks);
    gct_call_stacks_init(&profile->calls, profile->methods,
                         plan->stack_frames > 0 ? profile->stacks : NULL);
    profile->calls.times_stacks = plan->times_stacks;
    gct_samples_init(&profile->samples, profile->methods, gct_is_from_mlpd(subject->reader),
                     plan->samples && gct_trace_has(subject, GCT_EV_cpu_sample)
                         ? gct_code_map_load(subject)
                         : NULL);
    profile->unsampled = gct_unsampled_new();
    gct_incidents_init(&profile->incidents, profile->methods,
                       plan->sites && can_follow_types(subject));
    gct_inventory_init(&profile->inventory);
    gct_counters_init(&profile->counters, plan->counter_readings);
    gct_coverage_init(&profile->coverage);
    return profile;
}

void gct_profile_free(struct gct_profile *profile)
{
    gct_coverage_clear(&profile->coverage);
    gct_counters_clear(&profile->counters);
    gct_inventory_clear(&profile->inventory);
    gct_incidents_clear(&profile->incidents);
    gct_unsampled_free(profile->unsampled);
    gct_samples_clear(&profile->samples);
    gct_call_stacks_clear(&profile->calls);
    gct_counts_clear(&profile->alloc_stacks);
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_BYS; by++)
        g_clear_pointer(&profile->allocs[by], gct_alloc_tally_free);
    gct_stack_tree_free(profile->stacks);
    gct_methods_free(profile->methods);
    g_free(profile);
}

struct gct_profile *gct_profile_take(const struct gct_subject *subject,
                                     const struct gct_profile_plan *plan)
{
    const struct gct_scope *scope = &subject->scope;
    struct gct_profile *profile = new_profile(subject, plan);
    const gct_alloc_tally *by_site = profile->allocs[GCT_ALLOCS_BY_SITE];
    struct pass pass = {
        .types = g_new0(struct gct_recent_types, 1),
        .subject = subject,
        .plan = plan,
        .profile = profile,
        .is_scoped = !gct_scope_is_everything(scope),
        .sites_from_calls = by_site && gct_alloc_tally_needs_calls(by_site),
        .has_samples = gct_trace_has(subject, GCT_EV_alloc_sample),
    };
    pass.follows_calls =
        plan->calls || plan->sites || plan->stack_frames > 0 || pass.sites_from_calls;
    set_window(&pass);
    struct gct_scan scan = gct_scan_begin(subject, make_filter(&pass));
    /* Calls that are not packed cost as much to hand over as to decode. */
    if (pass.follows_calls && !pass.is_scoped && gct_is_from_mlpd(subject->reader) &&
        gct_trace_has(subject, GCT_EV_method_enter))
        gct_reader_hurry(subject->reader, GCT_CALLS_AS_RUNS);
    while (gct_scan_refill(&scan))
        add_batch(&pass, scan.next, scan.next + scan.left);
    gct_scan_end(&scan);
    g_free(pass.types);

    uint64_t end_ns = MIN(gct_reader_info(subject->reader)->end_ns, pass.last_ns);
    if (pass.window == BEFORE_SCOPE)
        gct_call_stacks_start_counting(&profile->calls, pass.first_ns);
    gct_call_stacks_end_all(&profile->calls, end_ns);
    gct_samples_end(&profile->samples);
    gct_incidents_end(&profile->incidents, end_ns);
    gct_counts_sort(&profile->alloc_stacks);
    return profile;
}

void gct_profile_add_notices(const struct gct_profile *profile, const struct gct_subject *subject,
                             struct gct_result *result)
{
    if (profile->calls.unmatched > 0)
        gct_result_add_notice(result,
                              "%" PRIu64 " enters and leaves do not pair up, so some calls are "
                              "missing or too long",
                              profile->calls.unmatched);
    if (profile->samples.waiting > 0)
        gct_result_add_notice(result,
                              "Mono's log profiler samples sleeping threads too; %" PRIu64
                              " samples that stayed on one native instruction are taken for those, "
                              "and left out",
                              profile->samples.waiting);
    if (profile->incidents.monitors->len > 1 && !gct_trace_has(subject, GCT_EV_copy) &&
        gct_trace_has(subject, GCT_EV_collection_begin))
        gct_result_add_notice(
            result, "one lock may be listed as several, as the trace does not follow moves; %s",
            gct_objects_advice(subject));
}
