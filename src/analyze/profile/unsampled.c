/* The consumer of `cpu_unsampled` and `recorder_cpu` events. */
#include "analyze/profile/unsampled.h"

/* Adds the time of one thread, under `key`, and to the total. */
static void add_time(gct_unsampled *unsampled, uint64_t key, struct gct_unsampled_time added)
{
    unsampled->total.blocked_ns += added.blocked_ns;
    unsampled->total.missed_ns += added.missed_ns;
    struct gct_unsampled_time *time = gct_keyed_item(&unsampled->threads, key);
    added.blocked_ns += time->blocked_ns;
    added.missed_ns += time->missed_ns;
    *time = added;
}

void gct_unsampled_add_by_name(gct_unsampled *unsampled, const gct_unsampled *added,
                               GStringChunk *texts)
{
    unsampled->recorder_ns += added->recorder_ns;
    const GArray *times = added->threads.items;
    for (guint i = 0; i < times->len; i++) {
        struct gct_unsampled_time time = g_array_index(times, struct gct_unsampled_time, i);
        time.thread = 0;
        if (time.thread_name)
            time.thread_name = g_string_chunk_insert_const(texts, time.thread_name);
        add_time(unsampled, time.thread_name ? (uintptr_t)time.thread_name : time.is_of_thread,
                 time);
    }
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    gct_unsampled *unsampled = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_recorder_cpu) {
            unsampled->recorder_ns += event->as.recorder_cpu.duration_ns;
            continue;
        }
        const struct gct_cpu_unsampled_fields *fields = &event->as.cpu_unsampled;
        struct gct_unsampled_time time = {
            .thread = event->thread,
            .thread_name =
                gct_names_find(unsampled->names, GCT_NAMES_THREAD, event->thread, UINT64_MAX).text,
            .is_of_thread = event->thread != 0};
        *(fields->blocked ? &time.blocked_ns : &time.missed_ns) = fields->duration_ns;
        add_time(unsampled, event->thread, time);
    }
    return true;
}

gct_unsampled *gct_unsampled_new(void)
{
    gct_unsampled *unsampled = g_new0(gct_unsampled, 1);
    unsampled->threads = gct_keyed_array_new(sizeof(struct gct_unsampled_time));
    return unsampled;
}

gct_unsampled *gct_unsampled_collect(gct_driver *driver)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_unsampled *unsampled = gct_unsampled_new();
    unsampled->names = context->names;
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
