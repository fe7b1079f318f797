/* Keeps the running sum of each counter during a pass. */
#include "read/mlpd/counters.h"

struct counter {
    uint64_t id;
    uint64_t sum;
    bool is_absolute;
};

static struct counter *counter_for(gct_mlpd_counters *counters, uint64_t id)
{
    struct counter *counter = g_hash_table_lookup(counters, &id);
    if (!counter) {
        counter = g_new0(struct counter, 1);
        counter->id = id;
        g_hash_table_add(counters, counter);
    }
    return counter;
}

gct_mlpd_counters *gct_mlpd_counters_new(const struct gct_mlpd_capture *capture)
{
    gct_mlpd_counters *counters = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < capture->derived_events->len; i++) {
        const struct gct_mlpd_derived_event *derived =
            &g_array_index(capture->derived_events, struct gct_mlpd_derived_event, i);
        if (derived->kind != GCT_EV_counter_name)
            continue;
        struct gct_event event;
        gct_mlpd_read_derived(capture, derived, &event);
        if (event.as.counter_name.section == GCT_MLPD_PERFORMANCE_COUNTERS)
            counter_for(counters, event.as.counter_name.counter)->is_absolute = true;
    }
    return counters;
}

void gct_mlpd_add_up_counter(gct_mlpd_counters *counters, const struct gct_mlpd_layout *layout,
                             struct gct_event *event)
{
    struct gct_counter_uint_fields *fields = &event->as.counter_uint;
    uint64_t type = event->as.values[GCT_MLPD_COUNTER_TYPE_INDEX].u;
    struct counter *counter = counter_for(counters, fields->counter);
    counter->sum = fields->value + (counter->is_absolute ? 0 : counter->sum);
    fields->value = counter->sum;
    if (type == GCT_MLPD_UINT32)
        fields->value = (uint32_t)counter->sum;
    else if (type == GCT_MLPD_INT32 ||
             (type == GCT_MLPD_WORD && layout->pointer_mask == UINT32_MAX))
        event->as.counter_int.value = (int32_t)counter->sum;
}
