/* Collects the definitions and values of counters, and converts times to nanoseconds. */
#include "analyze/profile/counters.h"

#define UNIT_SHIFT 24
#define NS_PER_US 1000

void gct_counters_init(struct gct_counters *counters, bool keeps_readings)
{
    *counters = (struct gct_counters){
        g_ptr_array_new_with_free_func(g_free),
        keeps_readings ? g_array_new(FALSE, FALSE, sizeof(struct gct_counter_reading)) : NULL,
        g_hash_table_new(g_int64_hash, g_int64_equal), g_string_chunk_new(4096)};
}

void gct_counters_clear(struct gct_counters *counters)
{
    g_string_chunk_free(counters->texts);
    g_hash_table_unref(counters->by_id);
    g_clear_pointer(&counters->readings, g_array_unref);
    g_ptr_array_unref(counters->all);
}

bool gct_is_notable_counter(const struct gct_counter *counter)
{
    static const char *const names[] = {"User Time",
                                        "System Time",
                                        "Total Time",
                                        "Working Set",
                                        "Private Bytes",
                                        "Virtual Bytes",
                                        "Page Faults",
                                        "CPU Load Average - 1min",
                                        "CPU Load Average - 5min",
                                        "CPU Load Average - 15min",
                                        "Methods from AOT",
                                        "Methods JITted using mono JIT",
                                        "Methods JITted using LLVM",
                                        "Total time spent JITting (sec)",
                                        NULL};
    return g_strv_contains(names, counter->name);
}

static const char *section_of(const struct gct_counter_name_fields *fields)
{
    static const struct {
        uint64_t number;
        const char *name;
    } sections[] = {
        {0x100, "Mono JIT"},      {0x200, "Mono GC"},         {0x400, "Mono Metadata"},
        {0x800, "Mono Generics"}, {0x1000, "Mono Security"},  {0x2000, "Mono Runtime"},
        {0x4000, "Mono System"},  {0x10000, "Mono Profiler"}, {0x20000, "Mono Interp"},
    };
    for (size_t i = 0; !*fields->section_name.text && i < G_N_ELEMENTS(sections); i++)
        if (sections[i].number == fields->section)
            return sections[i].name;
    return *fields->section_name.text ? fields->section_name.text : "<unknown>";
}

void gct_counters_define(struct gct_counters *counters, const struct gct_event *event)
{
    const struct gct_counter_name_fields *fields = &event->as.counter_name;
    if (g_hash_table_contains(counters->by_id, &fields->counter))
        return;
    struct gct_counter *counter = g_new(struct gct_counter, 1);
    *counter = (struct gct_counter){
        .id = fields->counter,
        .name = g_string_chunk_insert(counters->texts, fields->name.text),
        .section = g_string_chunk_insert_const(counters->texts, section_of(fields)),
        .value_kind = fields->value_kind,
        .unit = fields->unit >> UNIT_SHIFT,
        .variance = fields->variance,
    };
    g_ptr_array_add(counters->all, counter);
    g_hash_table_insert(counters->by_id, &counter->id, counter);
}

/* Returns 0 unless the counter measures time. */
static uint64_t ns_per_step(const struct gct_counter *counter)
{
    if (counter->value_kind == GCT_COUNTER_INTERVAL)
        return NS_PER_US;
    bool is_wide =
        counter->value_kind == GCT_COUNTER_LONG || counter->value_kind == GCT_COUNTER_ULONG;
    return is_wide && counter->unit == GCT_UNIT_TIME ? GCT_NS_PER_COUNTER_TICK : 0;
}

static struct gct_cell value_of(const struct gct_counters *counters,
                                const struct gct_counter *counter, const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    if (event->kind == GCT_EV_counter_text)
        return gct_text_cell(
            as->counter_text.is_set
                ? g_string_chunk_insert_const(counters->texts, as->counter_text.value.text)
                : NULL);
    if (event->kind == GCT_EV_counter_float)
        return GCT_CELL(FLOAT, f, as->counter_float.value);
    struct gct_cell value = event->kind == GCT_EV_counter_uint
                                ? GCT_CELL(ID, u, as->counter_uint.value)
                                : GCT_CELL(INT, i, as->counter_int.value);
    /* A negative number is too large here, and so stays as it is. */
    uint64_t ns_each = ns_per_step(counter);
    return ns_each > 0 && value.value.u <= INT64_MAX / ns_each
               ? GCT_CELL(DURATION, u, value.value.u * ns_each)
               : value;
}

void gct_counters_read(struct gct_counters *counters, const struct gct_event *event)
{
    struct gct_counter *counter =
        g_hash_table_lookup(counters->by_id, &event->as.counter_int.counter);
    if (!counter)
        return;
    counter->has_value = true;
    counter->last = value_of(counters, counter, event);
    struct gct_counter_reading reading = {counter, event->time_ns, counter->last};
    if (counters->readings)
        g_array_append_val(counters->readings, reading);
}
