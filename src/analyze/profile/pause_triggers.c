/* Looks at the open calls as each pause begins; see pause_triggers.h. */
#include "analyze/profile/pause_triggers.h"

#include "base/numbering.h"
#include "trace/pause_catalogue.h"

struct trigger {
    uint64_t entry; /* that of the pause */
    uint64_t thread;
    enum gct_pause_cause cause;
    const struct gct_location *site;
    guint earlier_unsized; /* as in `unsized`, for the same thread */
};

struct gct_trigger_finder {
    const struct gct_context *context;
    const struct gct_call_tracker *tracker;
    bool is_after_gap; /* so nothing says which calls are open */
    GArray *triggers;  /* of struct trigger */
    /* For each thread, one more than the index of its latest trigger whose allocation has not been
     * logged yet, or 0. It is logged after the pause, and only its size tells if it is large. */
    gct_keyed_array unsized;
};

static void begin_pause(gct_trigger_finder *finder, const struct gct_event *event)
{
    const struct gct_context *context = finder->context;
    const char *method = gct_innermost_open_call(finder->tracker, event->thread);
    struct trigger trigger = {
        event->entry, event->thread,
        method ? context->traits.pauses->cause_of_call(method) : GCT_PAUSE_FOR_UNKNOWN, NULL, 0};
    if (trigger.cause == GCT_PAUSE_FOR_UNKNOWN)
        return;
    trigger.site = gct_names_location_named(context->names,
                                            gct_open_calls_site(finder->tracker, event->thread));
    /* A large object never asks for a collection of the nursery alone. */
    if (trigger.cause == GCT_PAUSE_FOR_ALLOCATION && event->as.world_stopping.generation > 0) {
        trigger.cause = GCT_PAUSE_FOR_UNKNOWN;
        guint *latest = gct_keyed_item(&finder->unsized, event->thread);
        trigger.earlier_unsized = *latest;
        *latest = finder->triggers->len + 1;
    }
    g_array_append_val(finder->triggers, trigger);
}

static void add_allocation(gct_trigger_finder *finder, const struct gct_event *event)
{
    bool is_large = event->as.alloc.size > finder->context->traits.large_object_bytes;
    guint *latest = gct_keyed_find(&finder->unsized, event->thread);
    while (latest && *latest > 0) {
        struct trigger *trigger = &g_array_index(finder->triggers, struct trigger, *latest - 1);
        trigger->cause = is_large ? GCT_PAUSE_FOR_LARGE_OBJECT : GCT_PAUSE_FOR_ALLOCATION;
        *latest = trigger->earlier_unsized;
    }
}

static bool may_show_triggers(const struct gct_context *context)
{
    const struct gct_pause_catalogue *known = context->traits.pauses;
    return known && known->cause_of_call && gct_trace_has(context, GCT_EV_method_enter);
}

gct_trigger_finder *gct_trigger_finder_new(const struct gct_context *context,
                                           const struct gct_call_tracker *tracker,
                                           gct_filter *filter)
{
    if (!may_show_triggers(context))
        return NULL;
    gct_filter_add_kind(filter, GCT_EV_world_stopping);
    gct_filter_add_kind(filter, GCT_EV_alloc);
    gct_filter_add_kind(filter, GCT_EV_lost);
    gct_trigger_finder finder = {.context = context,
                                 .tracker = tracker,
                                 .triggers = g_array_new(FALSE, FALSE, sizeof(struct trigger)),
                                 .unsized = gct_keyed_array_new(sizeof(guint))};
    return g_memdup2(&finder, sizeof finder);
}

void gct_trigger_finder_take(gct_trigger_finder *finder, const struct gct_event *event)
{
    finder->is_after_gap |= event->kind == GCT_EV_lost;
    if (finder->is_after_gap)
        return;
    if (event->kind == GCT_EV_world_stopping)
        begin_pause(finder, event);
    else if (event->kind == GCT_EV_alloc)
        add_allocation(finder, event);
}

void gct_trigger_finder_end(gct_trigger_finder *finder, gct_pauses *pauses)
{
    for (guint i = 0; i < finder->triggers->len; i++) {
        const struct trigger *trigger = &g_array_index(finder->triggers, struct trigger, i);
        gct_pauses_add_trigger(pauses, trigger->entry, trigger->cause, trigger->site);
    }
    g_array_unref(finder->triggers);
    gct_keyed_array_clear(&finder->unsized);
    g_free(finder);
}

/* A consumer with a tracker of its own. */
struct collector {
    gct_pauses *pauses;
    struct gct_call_tracker tracker;
    gct_trigger_finder *finder;
};

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct collector *collector = state;
    for (const struct gct_event *event = events, *end = events + count; event < end;) {
        if (gct_is_call_event(event)) {
            event = gct_call_tracker_take(&collector->tracker, event, end);
            continue;
        }
        if (event->kind == GCT_EV_thread_unregister)
            gct_call_tracker_end_thread(&collector->tracker, event->thread, event->time_ns);
        gct_trigger_finder_take(collector->finder, event++);
    }
    return !collector->finder->is_after_gap;
}

static void consume_calls(void *state, const struct gct_call_run *run)
{
    gct_call_tracker_take_run(&((struct collector *)state)->tracker, run);
}

static void finish(void *state)
{
    g_autofree struct collector *collector = state;
    gct_trigger_finder_end(collector->finder, collector->pauses);
    struct gct_methods *methods = collector->tracker.methods;
    gct_call_tracker_clear(&collector->tracker);
    gct_methods_free(methods);
}

void gct_pause_triggers_collect(gct_driver *driver, gct_pauses *pauses)
{
    static const enum gct_kind kinds[] = {GCT_EV_method_enter, GCT_EV_method_leave,
                                          GCT_EV_method_unwind, GCT_EV_thread_unregister};
    const struct gct_context *context = gct_driver_context(driver);
    if (!may_show_triggers(context))
        return;
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    struct collector *collector = g_new(struct collector, 1);
    *collector =
        (struct collector){.pauses = pauses,
                           .tracker = {.methods = gct_methods_new(context->names, false)},
                           .finder = gct_trigger_finder_new(context, &collector->tracker, filter)};
    gct_call_tracker_init(&collector->tracker);
    gct_driver_add(driver, (struct gct_consumer){.filter = filter,
                                                 .consume = consume,
                                                 .consume_calls = consume_calls,
                                                 .finish = finish,
                                                 .state = collector});
}
