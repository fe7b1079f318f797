/* Collects the definitions and values of counters, and converts times to nanoseconds. */
#include "analyze/profile/runtime_counters.h"

void gct_runtime_counters_init(struct gct_runtime_counters *counters,
                               const struct gct_context *context, bool keeps_readings)
{
    *counters = (struct gct_runtime_counters){
        .all = g_ptr_array_new_with_free_func(g_free),
        .readings =
            keeps_readings ? g_array_new(FALSE, FALSE, sizeof(struct gct_runtime_reading)) : NULL,
        .catalogue = context->traits.counters,
        .by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
        .texts = g_string_chunk_new(4096),
    };
}

void gct_runtime_counters_clear(struct gct_runtime_counters *counters)
{
    g_string_chunk_free(counters->texts);
    g_hash_table_unref(counters->by_id);
    g_clear_pointer(&counters->readings, g_array_unref);
    g_ptr_array_unref(counters->all);
}

void gct_runtime_counters_define(struct gct_runtime_counters *counters,
                                 const struct gct_event *event)
{
    const struct gct_counter_name_fields *fields = &event->as.counter_name;
    if (g_hash_table_contains(counters->by_id, &fields->counter))
        return;
    struct gct_counter_meaning meaning = {.section = ""};
    if (counters->catalogue)
        meaning = counters->catalogue->explain(fields);
    const char *section = *fields->section_name.text ? fields->section_name.text : meaning.section;
    struct gct_runtime_counter *counter = g_new(struct gct_runtime_counter, 1);
    *counter = (struct gct_runtime_counter){
        .id = fields->counter,
        .name = g_string_chunk_insert(counters->texts, fields->name.text),
        .section = g_string_chunk_insert_const(counters->texts, section),
        .unit = meaning.unit,
        .ns_per_tick = meaning.ns_per_tick,
        .is_notable = meaning.is_notable,
        .value_kind = fields->value_kind,
        .variance = fields->variance,
    };
    g_ptr_array_add(counters->all, counter);
    g_hash_table_insert(counters->by_id, &counter->id, counter);
}

static struct gct_counter_value value_of(const struct gct_runtime_counters *counters,
                                         const struct gct_runtime_counter *counter,
                                         const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    if (event->kind == GCT_EV_counter_text && !as->counter_text.is_set)
        return (struct gct_counter_value){GCT_COUNTER_UNSET, {0}};
    if (event->kind == GCT_EV_counter_text)
        return (struct gct_counter_value){
            GCT_COUNTER_TEXT,
            {.text = g_string_chunk_insert_const(counters->texts, as->counter_text.value.text)}};
    if (event->kind == GCT_EV_counter_float)
        return (struct gct_counter_value){GCT_COUNTER_FLOAT, {.f = as->counter_float.value}};
    struct gct_counter_value value = {GCT_COUNTER_SIGNED, {.i = as->counter_int.value}};
    if (event->kind == GCT_EV_counter_uint)
        value.type = GCT_COUNTER_UNSIGNED;
    /* A time that is negative, or that would overflow, stays a plain number. */
    if (counter->ns_per_tick > 0 && value.as.u <= INT64_MAX / counter->ns_per_tick)
        return (struct gct_counter_value){GCT_COUNTER_NANOSECONDS,
                                          {.u = value.as.u * counter->ns_per_tick}};
    return value;
}

const struct gct_runtime_counter *gct_runtime_counters_read(struct gct_runtime_counters *counters,
                                                            const struct gct_event *event)
{
    /* Every kind of reading has the counter's id as its first field. */
    struct gct_runtime_counter *counter =
        g_hash_table_lookup(counters->by_id, &event->as.counter_int.counter);
    if (!counter)
        return NULL;
    counter->has_value = true;
    counter->last = value_of(counters, counter, event);
    struct gct_runtime_reading reading = {counter, event->time_ns, counter->last};
    if (counters->readings)
        g_array_append_val(counters->readings, reading);
    return counter;
}
