/* The consumers that collect a profile. They decide which events are in scope, and hand each event
 * to the parts that want it. */
#include "analyze/profile/profile.h"

#include "analyze/profile/pause_triggers.h"
#include "analyze/profile/repeated_allocations.h"
#include "analyze/profile/type_split.h"
#include "trace/times.h"

#include <assert.h>

/* What is needed only while the trace is being read. */
struct collector {
    gct_driver *driver;
    const struct gct_context *context;
    struct gct_profile_options options;
    gct_profile *profile;

    /* From the preparatory pass. */
    GArray *level_changes;         /* of struct gct_event */
    gct_sample_resolver *resolver; /* NULL unless there are CPU samples to resolve */

    bool is_scoped;
    bool has_alloc_samples;
    bool tracks_calls;
    struct gct_call_tracker tracker;
    gct_trigger_finder *triggers; /* or NULL */
    bool is_after_scope;          /* the tracker has been told that the scope has ended */
    struct gct_time_span span;    /* the ends of the scope as times */
    gct_type_split *split;        /* NULL unless stacks are weighted by allocation */
    struct gct_recent_types types;
    struct gct_repeated_allocations repeats;
};

static bool is_before(const struct gct_scope *scope, const struct gct_event *event)
{
    return event->entry < scope->first_entry || event->time_ns < scope->first_ns;
}

static bool is_after(const struct gct_scope *scope, const struct gct_event *event)
{
    return event->entry > scope->last_entry || event->time_ns > scope->last_ns;
}

static bool is_on_chosen_thread(const struct gct_scope *scope, const struct gct_event *event)
{
    for (size_t i = 0; i < scope->thread_count; i++)
        if (scope->threads[i] == event->thread)
            return true;
    return scope->thread_count == 0;
}

static const char *allocated_type(struct collector *collector, const struct gct_event *event)
{
    return gct_recent_type(&collector->types, collector->context->names, event->as.alloc.vtable,
                           event->entry);
}

static struct gct_method *type_frame(struct collector *collector, const struct gct_event *event)
{
    struct gct_methods *methods = collector->profile->stacks->methods;
    const char *name = allocated_type(collector, event);
    if (name)
        return gct_method_at(methods, name);
    g_autofree char *unnamed = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", event->as.alloc.vtable);
    return gct_method_named(methods, unnamed);
}

/* The stacks of allocations come from the samples if the trace has any, and otherwise from the
 * calls that are open at each alloc event. */
static void add_allocation_stack(struct collector *collector, const struct gct_event *event)
{
    gct_profile *profile = collector->profile;
    bool is_sample = event->kind == GCT_EV_alloc_sample;
    if (is_sample != collector->has_alloc_samples)
        return;
    struct gct_stack *stack = is_sample
                                  ? gct_stack_of_id(profile->stacks, event->as.alloc_sample.stack)
                                  : gct_open_calls_stack(&collector->tracker, event->thread);
    uint64_t size = is_sample ? event->as.alloc_sample.size : event->as.alloc.size;
    uint64_t bytes = is_sample ? event->as.alloc_sample.weight : size;
    if (collector->split && (is_sample || profile->allocation_stacks_come_from_calls)) {
        const struct gct_profile_observer *observer = &collector->options.additions;
        const struct gct_stack *with_type = gct_type_split_add_sample(
            collector->split, stack, type_frame(collector, event), size, bytes);
        if (observer->allocation_stack)
            observer->allocation_stack(observer->state, event->time_ns, with_type, size, bytes);
    } else if (!collector->split && stack) {
        gct_counts_add(&profile->bytes_by_stack,
                       (struct gct_count){allocated_type(collector, event), stack, 0, bytes});
    }
}

static bool wants_allocation_stacks(const struct gct_profile_options *options)
{
    return options->allocations[GCT_ALLOCS_BY_TYPE] &&
           (options->stacks == GCT_STACKS_OF_EVENTS || options->stacks == GCT_STACKS_BY_ALLOCATION);
}

static void add_allocation(struct collector *collector, const struct gct_event *event)
{
    const struct gct_profile_observer *observer = &collector->options.additions;
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_GROUPINGS; by++) {
        struct gct_allocations *allocations = collector->profile->allocations[by];
        if (!allocations)
            continue;
        struct gct_added_allocation added =
            gct_allocations_add(allocations, event,
                                allocations->sites_come_from_calls
                                    ? gct_open_calls_site(&collector->tracker, event->thread)
                                    : NULL);
        if (observer->allocation && added.part_number != GCT_NONE)
            observer->allocation(observer->state, event->time_ns, by, &added);
    }
    if (wants_allocation_stacks(&collector->options))
        add_allocation_stack(collector, event);
}

static void add_cpu_sample(const struct collector *collector, const struct gct_event *event)
{
    const struct gct_profile_observer *observer = &collector->options.additions;
    const struct gct_count *tally = gct_cpu_samples_add(&collector->profile->cpu, event);
    if (observer->cpu_sample)
        observer->cpu_sample(observer->state, event->time_ns, tally);
}

static bool looks_for_idle_threads(const struct collector *collector)
{
    return collector->resolver && collector->context->traits.samples_idle_threads;
}

/* `stack` is the id of the event's own stack. If it is 0, the thread's open calls are used. */
static struct gct_call_site call_site_of(const struct collector *collector,
                                         const struct gct_event *event, uint64_t stack)
{
    gct_profile *profile = collector->profile;
    struct gct_call_site call_site = {0};
    if (collector->options.runtime_sites) {
        const gct_names *names = collector->context->names;
        const char *open = stack ? NULL : gct_open_calls_site(&collector->tracker, event->thread);
        call_site.site =
            open ? gct_names_location_named(names, open) : gct_site_location(names, stack);
    }
    if (collector->options.stacks == GCT_STACKS_OF_EVENTS)
        call_site.stack = stack ? gct_stack_of_id(profile->stacks, stack)
                                : gct_open_calls_stack(&collector->tracker, event->thread);
    return call_site;
}

static void add_runtime_event(const struct collector *collector, const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    struct gct_call_site call_site = {0};
    if (event->kind == GCT_EV_exception_throw)
        call_site = call_site_of(collector, event, as->exception_throw.stack);
    else if (event->kind == GCT_EV_handle_created)
        call_site = call_site_of(collector, event, as->handle_created.stack);
    else if (event->kind == GCT_EV_handle_freed)
        call_site = call_site_of(collector, event, as->handle_freed.stack);
    else if (event->kind == GCT_EV_monitor_contended)
        call_site = call_site_of(collector, event, as->monitor_contended.stack);
    gct_runtime_events_add(&collector->profile->events, event, call_site);
}

/* An event is in range if it is within the scope's entries and times, on whichever thread. */
static void add_to_runtime_parts(const struct collector *collector, const struct gct_event *event,
                                 bool is_in_range, bool is_in_scope)
{
    gct_profile *profile = collector->profile;
    if (event->kind == GCT_EV_copy) {
        gct_runtime_events_follow_move(&profile->events, &event->as.copy);
        profile->heap.moves++;
    } else if (event->kind == GCT_EV_heap_size) {
        profile->heap.resizes++;
        profile->heap.max_bytes = MAX(profile->heap.max_bytes, event->as.heap_size.size);
    } else if (event->kind == GCT_EV_counter_name) {
        gct_runtime_counters_define(&profile->counters, event);
    } else if (gct_is_counter_reading(event)) {
        if (is_in_range)
            gct_runtime_counters_read(&profile->counters, event);
    } else if (gct_is_coverage_event(event)) {
        gct_coverage_add(&profile->coverage, collector->context->reader, event);
    } else {
        gct_inventory_add(&profile->inventory, event, is_in_range);
        if (is_in_scope)
            add_runtime_event(collector, event);
    }
}

/* Takes any event but a call event. */
static void add_event(struct collector *collector, const struct gct_event *event)
{
    const struct gct_scope *scope = &collector->context->scope;
    gct_profile *profile = collector->profile;
    if (collector->triggers)
        gct_trigger_finder_take(collector->triggers, event);
    if (gct_repeated_allocations_take(&collector->repeats, event))
        return;
    bool is_in_range =
        !collector->is_scoped || !(is_before(scope, event) || is_after(scope, event));
    bool is_in_scope = is_in_range && is_on_chosen_thread(scope, event);
    if (gct_is_alloc_event(event) || event->kind == GCT_EV_alloc_sample) {
        if (collector->options.runtime && event->kind != GCT_EV_alloc_sample)
            gct_runtime_events_follow_alloc(
                &profile->events, event->as.alloc.obj,
                profile->events.object_types ? allocated_type(collector, event) : NULL);
        if (is_in_scope)
            add_allocation(collector, event);
    } else if (event->kind == GCT_EV_cpu_sample) {
        if (is_in_scope)
            add_cpu_sample(collector, event);
        else if (looks_for_idle_threads(collector) && is_on_chosen_thread(scope, event))
            gct_cpu_samples_note(&profile->cpu, event);
    } else {
        if (event->kind == GCT_EV_thread_unregister)
            gct_call_tracker_end_thread(&collector->tracker, event->thread, event->time_ns);
        if (collector->options.runtime)
            add_to_runtime_parts(collector, event, is_in_range, is_in_scope);
    }
}

/* Tells the tracker when the scope begins and ends. The tracker gets the calls before the scope
 * too, because some of them are still open in it. */
static void mark_scope_ends(struct collector *collector, const struct gct_event *event)
{
    const struct gct_scope *scope = &collector->context->scope;
    struct gct_call_tracker *tracker = &collector->tracker;
    if (tracker->is_before_scope && !is_before(scope, event))
        gct_call_tracker_begin_scope(tracker, collector->span.first_ns);
    if (!tracker->is_before_scope && !collector->is_after_scope && is_after(scope, event)) {
        gct_call_tracker_end_scope(tracker, collector->span.last_ns);
        collector->is_after_scope = true;
    }
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct collector *collector = state;
    for (const struct gct_event *event = events, *end = events + count; event < end;) {
        if (collector->is_scoped && collector->tracks_calls)
            mark_scope_ends(collector, event);
        if (!gct_is_call_event(event))
            add_event(collector, event++);
        else if (!collector->is_scoped)
            event = gct_call_tracker_take(&collector->tracker, event, end);
        else if (!collector->is_after_scope &&
                 is_on_chosen_thread(&collector->context->scope, event))
            event = gct_call_tracker_take(&collector->tracker, event, event + 1);
        else
            event++;
    }
    return true;
}

static void consume_calls(void *state, const struct gct_call_run *run)
{
    gct_call_tracker_take_run(&((struct collector *)state)->tracker, run);
}

static void finish_calls(struct collector *collector, uint64_t end_ns)
{
    struct gct_call_tracker *tracker = &collector->tracker;
    if (tracker->is_before_scope)
        gct_call_tracker_begin_scope(tracker, collector->span.first_ns);
    gct_call_tracker_end_scope(tracker, end_ns);
    struct gct_call_totals totals = {
        .is_known = gct_trace_has(collector->context, GCT_EV_method_enter),
        .unmatched = tracker->unmatched,
        .unfinished = tracker->unfinished,
    };
    for (guint i = 0; i < tracker->methods->all->len; i++) {
        const struct gct_method *method = tracker->methods->all->pdata[i];
        totals.count += method->calls;
        totals.methods += gct_was_called(method);
        totals.time_ns += method->self_ns;
    }
    collector->profile->calls = totals;
}

static void finish_allocations(struct collector *collector)
{
    gct_profile *profile = collector->profile;
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_GROUPINGS; by++)
        if (profile->allocations[by])
            gct_allocations_finish(profile->allocations[by]);
    gct_counts_sort(&profile->bytes_by_stack);
    if (!collector->split)
        return;
    const struct gct_allocations *by_type = profile->allocations[GCT_ALLOCS_BY_TYPE];
    for (guint i = 0; i < by_type->groups->len; i++) {
        const struct gct_allocation_group *group = gct_allocation_group_at(by_type, i);
        gct_type_split_add_total(collector->split, group->type, group->count, group->bytes);
    }
    profile->allocation_stacks_are_estimated =
        gct_type_split_finish(g_steal_pointer(&collector->split));
}

static void free_collector(void *state)
{
    struct collector *collector = state;
    g_clear_pointer(&collector->split, gct_type_split_free);
    gct_call_tracker_clear(&collector->tracker);
    gct_repeated_allocations_clear(&collector->repeats);
    g_array_unref(collector->level_changes);
    g_free(collector);
}

static void finish(void *state)
{
    struct collector *collector = state;
    gct_profile *profile = collector->profile;
    uint64_t end_ns =
        MIN(gct_reader_info(collector->context->reader)->end_ns, collector->span.last_ns);
    if (collector->triggers)
        gct_trigger_finder_end(collector->triggers, collector->options.triggered);
    finish_calls(collector, end_ns);
    finish_allocations(collector);
    gct_cpu_samples_finish(&profile->cpu);
    gct_runtime_events_finish(&profile->events, end_ns);
    profile->completeness = gct_completeness_of(collector->context);
    g_clear_pointer(&profile->collector, free_collector);
}

/* An object's type can be told from its address only if no allocation or move is missing. Following
 * all objects is expensive, so it is done only if some event will need a type. */
static bool should_follow_types(const struct gct_context *context)
{
    return gct_trace_has_alloc_events(context) && gct_trace_has(context, GCT_EV_copy) &&
           !(gct_reader_info(context->reader)->lost_families & GCT_FAMILY_BIT(OBJECT)) &&
           !gct_trace_has(context, GCT_EV_level_change) &&
           gct_reader_damage_count(context->reader) == 0 &&
           (gct_trace_has(context, GCT_EV_exception_throw) ||
            gct_trace_has(context, GCT_EV_finalizer_begin) ||
            gct_trace_has(context, GCT_EV_monitor_contended));
}

/* Makes the profile's tree of stacks, and returns what the tracker must record in it. */
static enum gct_call_detail make_stacks(struct collector *collector)
{
    const struct gct_context *context = collector->context;
    const struct gct_profile_options *options = &collector->options;
    gct_profile *profile = collector->profile;
    size_t max_frames = GCT_ALL_FRAMES;
    enum gct_call_detail detail = GCT_CALLS_BY_METHOD;
    switch (options->stacks) {
    case GCT_NO_STACKS:
        break;
    case GCT_STACKS_OF_EVENTS:
        assert(options->max_frames > 0);
        max_frames = options->max_frames;
        detail = GCT_CALLS_BY_CALLER;
        break;
    case GCT_STACKS_OF_CALLERS:
        max_frames = 1;
        detail = GCT_CALLS_TIMED_BY_CALLER;
        break;
    case GCT_STACKS_BY_CALL_TIME:
        detail = GCT_CALLS_WEIGHTED;
        break;
    case GCT_STACKS_BY_ALLOCATION:
        assert(options->allocations[GCT_ALLOCS_BY_TYPE]);
        profile->allocation_stacks_come_from_calls = !collector->has_alloc_samples &&
                                                     gct_trace_has_alloc_events(context) &&
                                                     gct_trace_has(context, GCT_EV_method_enter);
        detail = profile->allocation_stacks_come_from_calls ? GCT_CALLS_BY_CALLER : detail;
        break;
    }
    /* Unless the tracker needs the tree, it gets its own methods. The frames of allocations then do
     * not affect the order of the profile's methods, which breaks ties in reports. */
    profile->stacks = detail == GCT_CALLS_BY_METHOD
                          ? gct_stack_tree_new(context->names)
                          : gct_stack_tree_sharing(profile->methods, max_frames);
    if (options->stacks == GCT_STACKS_BY_ALLOCATION)
        collector->split = gct_type_split_new(profile->stacks);
    return detail;
}

static void init_parts(struct collector *collector)
{
    const struct gct_context *context = collector->context;
    const struct gct_profile_options *options = &collector->options;
    gct_profile *profile = collector->profile;
    profile->methods = gct_methods_new(context->names, options->keeps_ids_apart);
    enum gct_call_detail detail = make_stacks(collector);
    collector->tracker = (struct gct_call_tracker){.methods = profile->methods,
                                                   .detail = detail,
                                                   .tree = profile->stacks,
                                                   .observer = options->observer,
                                                   .is_before_scope = collector->is_scoped};
    gct_call_tracker_init(&collector->tracker);
    collector->tracks_calls =
        options->calls || options->runtime_sites || detail != GCT_CALLS_BY_METHOD;
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_GROUPINGS; by++) {
        if (!options->allocations[by])
            continue;
        profile->allocations[by] = gct_allocations_new(context, by, collector->level_changes,
                                                       options->separates_generated_code);
        collector->tracks_calls |= profile->allocations[by]->sites_come_from_calls;
    }
    gct_counts_init(&profile->bytes_by_stack);
    gct_cpu_samples_init(&profile->cpu, context);
    gct_runtime_events_init(&profile->events, profile->methods);
    gct_inventory_init(&profile->inventory);
    gct_runtime_counters_init(&profile->counters, context, options->counter_readings);
    gct_coverage_init(&profile->coverage);
}

void gct_profile_free(gct_profile *profile)
{
    g_clear_pointer(&profile->collector, free_collector);
    gct_coverage_clear(&profile->coverage);
    gct_runtime_counters_clear(&profile->counters);
    gct_inventory_clear(&profile->inventory);
    gct_runtime_events_clear(&profile->events);
    g_clear_pointer(&profile->unsampled, gct_unsampled_free);
    gct_cpu_samples_clear(&profile->cpu);
    gct_counts_clear(&profile->bytes_by_stack);
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_GROUPINGS; by++)
        g_clear_pointer(&profile->allocations[by], gct_allocations_free);
    gct_stack_tree_free(profile->stacks);
    gct_methods_free(profile->methods);
    g_free(profile);
}

static gct_filter *make_filter(const struct collector *collector)
{
    const struct gct_profile_options *options = &collector->options;
    gct_filter *filter =
        collector->tracks_calls || options->runtime || looks_for_idle_threads(collector)
            ? gct_filter_new()
            : gct_scope_filter(&collector->context->scope);
    gct_filter_add_kind(filter, GCT_EV_NONE); /* a filter without kinds would pass everything */
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_GROUPINGS; by++)
        if (options->allocations[by])
            gct_allocations_add_kinds(collector->profile->allocations[by], filter);
    if (wants_allocation_stacks(options))
        gct_filter_add_kind(filter, GCT_EV_alloc_sample);
    if (collector->tracks_calls) {
        gct_filter_add_families(filter, GCT_FAMILY_BIT(CALL));
        gct_filter_add_kind(filter, GCT_EV_thread_unregister);
    }
    if (collector->resolver)
        gct_filter_add_kind(filter, GCT_EV_cpu_sample);
    if (options->runtime) {
        gct_filter_add_families(filter, GCT_FAMILY_BIT(RUNTIME) | GCT_FAMILY_BIT(NAME) |
                                            GCT_FAMILY_BIT(COUNTER));
        gct_filter_add_alloc_events(filter);
        gct_filter_add_kind(filter, GCT_EV_copy);
        gct_filter_add_kind(filter, GCT_EV_heap_size);
    }
    return filter;
}

/* The pass is made even if the trace has none of the wanted kinds. In some formats only reading
 * finds damage and how the trace ends, and the profile's completeness must state both. */
static void begin_main_pass(void *state)
{
    struct collector *collector = state;
    if (collector->resolver)
        gct_sample_resolver_finish(collector->resolver);
    if (collector->options.cpu)
        collector->profile->unsampled = gct_unsampled_collect(collector->driver);
    /* This is decided late, because the preparatory pass may have found damage. */
    if (collector->options.runtime_sites && should_follow_types(collector->context))
        gct_runtime_events_follow_types(&collector->profile->events);
    if (collector->tracks_calls || collector->options.runtime)
        collector->span = gct_scope_times(collector->context);
    /* A run of packed calls could cross an end of the scope. */
    bool takes_runs = collector->tracks_calls && !collector->is_scoped;
    gct_filter *filter = make_filter(collector);
    /* With a scope, the tracker misses some of the calls. */
    if (collector->options.triggered && collector->is_scoped)
        gct_pause_triggers_collect(collector->driver, collector->options.triggered);
    else if (collector->options.triggered)
        collector->triggers =
            gct_trigger_finder_new(collector->context, &collector->tracker, filter);
    collector->repeats = gct_repeated_allocations_start(collector->context, filter);
    gct_driver_add(collector->driver,
                   (struct gct_consumer){.filter = filter,
                                         .consume = consume,
                                         .consume_calls = takes_runs ? consume_calls : NULL,
                                         .finish = finish,
                                         .state = collector});
}

static bool consume_preparation(void *state, const struct gct_event *events, size_t count)
{
    struct collector *collector = state;
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == GCT_EV_level_change)
            g_array_append_val(collector->level_changes, events[i]);
        else
            gct_sample_resolver_note(collector->resolver, &events[i]);
    }
    return true;
}

gct_profile *gct_profile_collect(gct_driver *driver, const struct gct_profile_options *options)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_profile *profile = g_new0(gct_profile, 1);
    struct collector *collector = g_new0(struct collector, 1);
    collector->driver = driver;
    collector->context = context;
    collector->options = *options;
    collector->profile = profile;
    collector->level_changes = g_array_new(FALSE, FALSE, sizeof(struct gct_event));
    collector->is_scoped = !gct_scope_is_everything(&context->scope);
    collector->has_alloc_samples = gct_trace_has(context, GCT_EV_alloc_sample);
    profile->collector = collector;
    init_parts(collector);

    bool needs_code = options->cpu && gct_trace_has(context, GCT_EV_cpu_sample);
    bool needs_levels = false;
    for (enum gct_allocs_by by = 0; by < GCT_ALLOCS_GROUPINGS; by++)
        needs_levels |= options->allocations[by] && gct_trace_has(context, GCT_EV_level_change);
    if (!needs_code && !needs_levels) {
        begin_main_pass(collector);
        return profile;
    }
    /* This pass ignores the scope, because a name or a level from outside it may hold inside it. */
    gct_filter *filter = gct_kind_filter((enum gct_kind[]){GCT_EV_level_change}, 1);
    if (needs_code)
        collector->resolver =
            gct_cpu_samples_prepare(&profile->cpu, options->raw_cpu_stacks, filter);
    gct_driver_add(driver, (struct gct_consumer){.filter = filter,
                                                 .consume = consume_preparation,
                                                 .finish = begin_main_pass,
                                                 .state = collector});
    return profile;
}
