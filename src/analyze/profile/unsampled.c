/* The consumer of `cpu_unsampled` and `recorder_cpu` events. */
#include "analyze/profile/unsampled.h"

static void add_time(struct gct_unsampled_time *time, const struct gct_cpu_unsampled_fields *fields)
{
    *(fields->blocked ? &time->blocked_ns : &time->missed_ns) += fields->duration_ns;
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    gct_unsampled *unsampled = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_recorder_cpu) {
            unsampled->recorder_ns += event->as.recorder_cpu.duration_ns;
            continue;
        }
        struct gct_unsampled_time *time = gct_keyed_item(&unsampled->threads, event->thread);
        time->thread = event->thread;
        add_time(time, &event->as.cpu_unsampled);
        add_time(&unsampled->total, &event->as.cpu_unsampled);
    }
    return true;
}

gct_unsampled *gct_unsampled_collect(gct_driver *driver)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_unsampled *unsampled = g_new0(gct_unsampled, 1);
    unsampled->threads = gct_keyed_array_new(sizeof(struct gct_unsampled_time));
    if (gct_trace_has(context, GCT_EV_cpu_unsampled) ||
        gct_trace_has(context, GCT_EV_recorder_cpu)) {
        gct_filter *filter = gct_scope_filter(&context->scope);
        gct_filter_add_kind(filter, GCT_EV_cpu_unsampled);
        gct_filter_add_kind(filter, GCT_EV_recorder_cpu);
        gct_driver_add(driver, (struct gct_consumer){
                                   .filter = filter, .consume = consume, .state = unsampled});
    }
    return unsampled;
}

void gct_unsampled_free(gct_unsampled *unsampled)
{
    gct_keyed_array_clear(&unsampled->threads);
    g_free(unsampled);
}
