/* Counts the events of a trace. */
#include "analyze/search/info.h"

struct tally {
    const struct gct_context *context;
    gct_info *result;
    GHashTable *threads;              /* the set of result->threads, by id */
    struct gct_thread_events *recent; /* the thread of the previous event, or NULL */
};

static struct gct_thread_events *find_thread(const struct tally *tally, uint64_t id)
{
    struct gct_thread_events *thread = g_hash_table_lookup(tally->threads, &id);
    if (!thread) {
        thread = g_new0(struct gct_thread_events, 1);
        thread->thread = id;
        g_hash_table_add(tally->threads, thread);
        g_ptr_array_add(tally->result->threads, thread);
    }
    return thread;
}

static inline void count_for_thread(struct tally *tally, uint64_t id, size_t events,
                                    uint64_t last_entry)
{
    if (id == 0)
        return;
    if (!tally->recent || tally->recent->thread != id)
        tally->recent = find_thread(tally, id);
    tally->recent->events += events;
    tally->recent->last_entry = last_entry;
}

static void count_loss(gct_info *info, const struct gct_lost_fields *lost)
{
    uint64_t family = lost->family < GCT_FAMILY_LIMIT ? lost->family : GCT_FAMILY_UNKNOWN;
    info->lost_by_family[family] += lost->count;
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct tally *tally = state;
    gct_info *info = tally->result;
    info->events += count;
    for (const struct gct_event *event = events; event < events + count; event++) {
        info->events_by_kind[event->kind]++;
        info->late_events += (event->flags & GCT_EVENT_LATE) != 0;
        if (event->kind == GCT_EV_heap_size)
            info->peak_heap_bytes = MAX(info->peak_heap_bytes, event->as.heap_size.size);
        else if (event->kind == GCT_EV_lost)
            count_loss(info, &event->as.lost);
        count_for_thread(tally, event->thread, 1, event->entry);
    }
    return true;
}

static void consume_calls(void *state, const struct gct_call_run *run)
{
    struct tally *tally = state;
    tally->result->events += run->count;
    for (size_t i = 0; i < run->count; i++)
        tally->result->events_by_kind[gct_call_kind(run->calls[i])]++;
    if (run->count > 0)
        count_for_thread(tally, run->thread, run->count, run->first_entry + run->count - 1);
}

static void finish(void *state)
{
    g_autofree struct tally *tally = state;
    tally->result->completeness = gct_completeness_of(tally->context);
    g_hash_table_unref(tally->threads);
}

gct_info *gct_info_collect(gct_driver *driver)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_info *result = g_new0(gct_info, 1);
    result->threads = g_ptr_array_new_with_free_func(g_free);
    struct tally *tally = g_new(struct tally, 1);
    *tally = (struct tally){.context = context,
                            .result = result,
                            .threads = g_hash_table_new(g_int64_hash, g_int64_equal)};
    gct_driver_add(driver, (struct gct_consumer){.filter = gct_scope_filter(&context->scope),
                                                 .consume = consume,
                                                 .consume_calls = consume_calls,
                                                 .finish = finish,
                                                 .state = tally});
    return result;
}

void gct_info_free(gct_info *info)
{
    g_ptr_array_unref(info->threads);
    g_free(info);
}
