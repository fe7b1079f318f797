/* The records of CPU samples, native binaries and counters. */
#include "read/mlpd/layouts.h"

#define NS_PER_MS 1000000U

void gct_mlpd_take_sample(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    struct gct_mlpd_list *lists = record->lists;
    begin(event, GCT_EV_cpu_sample);
    event->present = GCT_MLPD_FIELD(cpu_sample, addresses) | GCT_MLPD_FIELD(cpu_sample, methods);
    if (!since(in, 14))
        PUT(event, cpu_sample, trigger, take_enumeration(in));
    if (!since(in, 13)) {
        event->present |=
            GCT_MLPD_FIELD(cpu_sample, il_offsets) | GCT_MLPD_FIELD(cpu_sample, native_offsets);
        record->time = gct_mlpd_take_unsigned(in);
    }
    event->thread = gct_mlpd_take_pointer(in);
    lists[GCT_MLPD_ADDRESSES].count = take_frame_count(in);
    for (size_t i = 0; i < lists[GCT_MLPD_ADDRESSES].count; i++)
        lists[GCT_MLPD_ADDRESSES].items[i] = gct_mlpd_take_pointer(in);
    size_t count = lists[GCT_MLPD_METHODS].count = take_frame_count(in);
    lists[GCT_MLPD_IL].count = lists[GCT_MLPD_NATIVE].count = since(in, 13) ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        lists[GCT_MLPD_METHODS].items[i] = gct_mlpd_take_method(in);
        if (since(in, 13))
            continue;
        lists[GCT_MLPD_IL].items[i] = gct_mlpd_take_signed(in);
        lists[GCT_MLPD_NATIVE].items[i] = gct_mlpd_take_signed(in);
    }
}

void gct_mlpd_take_binary(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_native_module);
    PUT(event, native_module, addr,
        since(in, 14) ? gct_mlpd_take_pointer(in)
                      : gct_mlpd_take_signed(in) & in->layout->pointer_mask);
    PUT(event, native_module, offset, gct_mlpd_take_unsigned(in));
    PUT(event, native_module, size, gct_mlpd_take_unsigned(in));
    PUT_TEXT(event, native_module, path, gct_mlpd_take_text(in));
}

static uint64_t take_counter_code(struct gct_mlpd_decoder *in)
{
    return since(in, 13) && !since(in, 15) ? gct_mlpd_take_byte(in) : gct_mlpd_take_unsigned(in);
}

static void take_counter_name(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                              struct gct_event *event)
{
    (void)record;
    begin(event, GCT_EV_counter_name);
    PUT(event, counter_name, section, gct_mlpd_take_unsigned(in));
    bool has_section_name = event->as.counter_name.section == GCT_MLPD_PERFORMANCE_COUNTERS;
    PUT_TEXT(event, counter_name, section_name, has_section_name ? gct_mlpd_take_text(in) : "");
    PUT_TEXT(event, counter_name, name, gct_mlpd_take_text(in));
    PUT(event, counter_name, value_kind, take_counter_code(in));
    uint64_t unit = take_counter_code(in);
    uint64_t variance = take_counter_code(in);
    /* Versions 13 and 14 cut the unit and the variance to a byte, which loses all their bits. */
    if (!since(in, 13) || since(in, 15)) {
        PUT(event, counter_name, unit, unit);
        PUT(event, counter_name, variance, variance);
    }
    PUT(event, counter_name, counter, gct_mlpd_take_unsigned(in));
}

void gct_mlpd_take_counter_names(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    begin(&record->event, GCT_EV_counter_name);
    gct_mlpd_skip_items(in, record, take_counter_name, take_count(in));
}

/* The list ends with counter 0. */
static void take_counter_value(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                               struct gct_event *event)
{
    (void)record;
    begin(event, GCT_EV_counter_int);
    PUT(event, counter_int, counter, gct_mlpd_take_unsigned(in));
    if (event->as.counter_int.counter == 0)
        return;
    uint64_t type = take_counter_code(in);
    require(in, type <= GCT_MLPD_INTERVAL);
    event->as.values[GCT_MLPD_COUNTER_TYPE_INDEX].u = type;
    if (type == GCT_MLPD_STRING) {
        event->kind = GCT_EV_counter_text;
        PUT(event, counter_text, is_set, gct_mlpd_take_byte(in) != 0);
        PUT_TEXT(event, counter_text, value,
                 event->as.counter_text.is_set ? gct_mlpd_take_text(in) : "");
    } else if (type == GCT_MLPD_DOUBLE && gct_mlpd_has_bytes(in, sizeof(double))) {
        event->kind = GCT_EV_counter_float;
        PUT(event, counter_float, value, gct_mlpd_word_at(in->next));
        in->next += sizeof(double);
    } else if (type == GCT_MLPD_UINT32 || type == GCT_MLPD_UINT64) {
        event->kind = GCT_EV_counter_uint;
        PUT(event, counter_uint, value, gct_mlpd_take_unsigned(in));
    } else {
        PUT(event, counter_int, value, gct_mlpd_take_signed(in));
    }
}

void gct_mlpd_take_counter_values(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    begin(&record->event, GCT_EV_counter_int);
    /* Old versions give the time in milliseconds since the first buffer was made. Use that, because
     * this buffer's own time may be a second too early. */
    if (!since(in, 13)) {
        uint64_t time = in->layout->first_time_base + gct_mlpd_take_unsigned(in) * NS_PER_MS;
        record->time = MAX(record->time, time);
    }
    record->has_head = false;
    record->items = in->next;
    record->take_item = take_counter_value;
    struct gct_event item;
    while (take_counter_value(in, record, &item), item.as.counter_int.counter != 0)
        record->item_count++;
}
