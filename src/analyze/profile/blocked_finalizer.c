/* Follows the finalizer that is running. A runtime with a queue runs one at a time, so the start or
 * the end of any finalizer shows that the queue has moved on. */
#include "analyze/profile/blocked_finalizer.h"

#include "base/units.h"
#include "event/vocabulary.h"
#include "trace/times.h"

#define BLOCKED_AFTER_NS GCT_NS_PER_S

struct collector {
    const struct gct_context *context;
    gct_blocked_finalizer *result;
    bool is_running;
    bool is_torn_down;
    gct_blocked_finalizer running; /* `is_found` once an event has called it blocked */
    uint64_t flushed_ns;           /* the time of the last `sync_point` */
    uint64_t lost_until_ns;        /* the end of a finalizer may be missing up to this time */
};

static void end_running(struct collector *collector, const struct gct_event *event)
{
    gct_blocked_finalizer *running = &collector->running;
    const struct gct_scope *scope = &collector->context->scope;
    running->duration_ns = gct_time_between(running->since_ns, event->time_ns);
    if (running->is_found && event->entry >= scope->first_entry &&
        event->time_ns >= scope->first_ns && running->duration_ns >= collector->result->duration_ns)
        *collector->result = *running;
    collector->is_running = false;
    *running = (gct_blocked_finalizer){0};
}

static void mark_blocked(struct collector *collector, const struct gct_event *event)
{
    const struct gct_finalizer_blocked_fields *fields = &event->as.finalizer_blocked;
    gct_blocked_finalizer *running = &collector->running;
    /* A size limit may have removed the finalizer's beginning. */
    if (!collector->is_running)
        running->since_ns = gct_time_between(fields->duration_ns, event->time_ns);
    collector->is_running = running->is_found = true;
    running->type =
        gct_names_find(collector->context->names, GCT_NAMES_TYPE, fields->vtable, event->entry)
            .text;
}

static void add_event(struct collector *collector, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_finalizer_begin:
        end_running(collector, event);
        collector->is_running = true;
        collector->running.since_ns = event->time_ns;
        collector->running.follows_teardown = collector->is_torn_down;
        break;
    case GCT_EV_teardown:
        collector->is_torn_down = true;
        break;
    case GCT_EV_finalizer_blocked:
        mark_blocked(collector, event);
        break;
    case GCT_EV_sync_point:
        collector->flushed_ns = event->time_ns;
        break;
    case GCT_EV_lost:
        if (gct_marks_loss_of(event, GCT_FAMILY_BIT(RUNTIME)))
            collector->lost_until_ns = MAX(collector->lost_until_ns, event->as.lost.until_ns);
        break;
    default:
        end_running(collector, event);
        break;
    }
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct collector *collector = state;
    const struct gct_scope *scope = &collector->context->scope;
    for (const struct gct_event *event = events; event < events + count; event++)
        if (event->entry <= scope->last_entry && event->time_ns <= scope->last_ns)
            add_event(collector, event);
    return true;
}

/* Returns the time up to which the end of a finalizer would be in the trace and in scope. */
static uint64_t known_until_ns(const struct collector *collector)
{
    const struct gct_context *context = collector->context;
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    if (!context->traits.survives_kill && info->ending != GCT_ENDING_CLOSED)
        return collector->flushed_ns;
    uint64_t last_ns = gct_scope_last_ns(context);
    return MIN(last_ns, info->end_ns);
}

static void finish(void *state)
{
    g_autofree struct collector *collector = state;
    if (!collector->is_running)
        return;
    gct_blocked_finalizer last = collector->running;
    last.duration_ns = gct_time_between(last.since_ns, known_until_ns(collector));
    bool may_have_lost_end =
        collector->lost_until_ns > 0 && collector->lost_until_ns >= last.since_ns;
    last.is_found |= last.duration_ns > BLOCKED_AFTER_NS && !may_have_lost_end;
    last.lasts_to_end = true;
    if (last.is_found)
        *collector->result = last;
}

gct_blocked_finalizer *gct_blocked_finalizer_collect(gct_driver *driver)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_blocked_finalizer *result = g_new0(gct_blocked_finalizer, 1);
    if (!gct_trace_has(context, GCT_EV_finalizer_begin) &&
        !gct_trace_has(context, GCT_EV_finalizer_blocked))
        return result;
    struct collector *collector = g_new(struct collector, 1);
    *collector = (struct collector){.context = context, .result = result};
    /* The pass ignores the scope, because the finalizer may have begun before it. */
    static const enum gct_kind kinds[] = {
        GCT_EV_finalizer_begin, GCT_EV_finalizer_end, GCT_EV_finalizer_blocked,
        GCT_EV_sync_point,      GCT_EV_lost,          GCT_EV_teardown};
    gct_driver_add(driver,
                   (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                         .consume = consume,
                                         .finish = finish,
                                         .state = collector});
    return result;
}
