/* The layout of every record, in every version. The low half of a tag is its family.
 *
 * Fields are taken in statements of their own, since C leaves the order within one open. */
#include "format/mlpd/record.h"

#define NS_PER_MS 1000000U
#define MAX_SMALL_ID 0xffffU
#define FINALLY_CLAUSE 2U
#define SPECIFIC_TRAMPOLINE 5U
#define WITH_STACK 0x80U

#define FIELD GCT_MLPD_FIELD

enum action { NAME = 0x02, LOAD = 0x22, UNLOAD = 0x42 };
enum subject { CLASS = 1, IMAGE, ASSEMBLY, DOMAIN, THREAD, CONTEXT, VTABLE };

static bool since(const struct gct_mlpd_decoder *in, unsigned version)
{
    return in->layout->version >= version;
}

static void require(struct gct_mlpd_decoder *in, bool condition)
{
    if (!condition)
        gct_mlpd_fail(in, GCT_MLPD_MALFORMED);
}

static void begin(struct gct_event *event, unsigned kind)
{
    event->kind = (uint16_t)kind;
    event->present = 0;
    memset(&event->as, 0, sizeof event->as);
}

static void put(struct gct_event *event, size_t index, uint64_t number)
{
    event->as.values[index].u = number;
    event->present |= (uint16_t)(1U << index);
}

static void put_text(struct gct_event *event, size_t index, const char *text)
{
    event->as.values[index].text = text;
    event->present |= (uint16_t)(1U << index);
}

#define PUT(event, name, field, number) put(event, GCT_MLPD_FIELD_INDEX(name, field), number)
#define PUT_TEXT(event, name, field, text) put_text(event, GCT_MLPD_FIELD_INDEX(name, field), text)

static uint64_t take_enumeration(struct gct_mlpd_decoder *in)
{
    return since(in, 13) ? gct_mlpd_take_byte(in) : gct_mlpd_take_unsigned(in);
}

static uint64_t take_counter_code(struct gct_mlpd_decoder *in)
{
    return since(in, 13) && !since(in, 15) ? gct_mlpd_take_byte(in) : gct_mlpd_take_unsigned(in);
}

/* A zero that is written before the buffer has a base reads as the base. */
static uint64_t small_id(const struct gct_mlpd_decoder *in, uint64_t id)
{
    return id > MAX_SMALL_ID && id == in->buffer->pointer_base ? 0 : id;
}

/* Each thing counted takes at least a byte. */
static uint32_t take_count(struct gct_mlpd_decoder *in)
{
    uint64_t count = gct_mlpd_take_unsigned(in);
    return gct_mlpd_has_bytes(in, (ptrdiff_t)MIN(count, INT32_MAX)) ? (uint32_t)count : 0;
}

static size_t take_frame_count(struct gct_mlpd_decoder *in)
{
    uint64_t count = gct_mlpd_take_unsigned(in);
    require(in, count <= GCT_MLPD_MAX_FRAMES);
    return in->failure ? 0 : (size_t)count;
}

static void take_stack(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_mlpd_list *stack = &record->lists[GCT_MLPD_METHODS];
    if (!since(in, 13))
        require(in, gct_mlpd_take_unsigned(in) == 0);
    size_t count = take_frame_count(in);
    record->has_stack = true;
    stack->count = in->follows_methods ? count : 0;
    if (!in->follows_methods)
        gct_mlpd_skip_numbers(in, count);
    else if (since(in, 13))
        for (size_t i = 0; i < count; i++)
            stack->items[i] = gct_mlpd_take_method(in);
    else
        for (size_t i = 0; i < count; i++)
            stack->items[i] = gct_mlpd_take_pointer(in);
}

static uint64_t take_object(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    record->has_object = true;
    return gct_mlpd_take_object(in);
}

static void take_root(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                      struct gct_event *event)
{
    begin(event, GCT_EV_snapshot_root);
    if (since(in, 15))
        PUT(event, snapshot_root, ptr, gct_mlpd_take_pointer(in));
    PUT(event, snapshot_root, obj, gct_mlpd_take_object(in));
    if (since(in, 15))
        return;
    PUT(event, snapshot_root, root_kind,
        in->layout->version == 13 ? gct_mlpd_take_byte(in) : gct_mlpd_take_unsigned(in));
    PUT(event, snapshot_root, extra, gct_mlpd_take_unsigned(in));
    PUT(event, snapshot_root, major_count, record->event.as.snapshot_root.major_count);
}

static void take_counter_name(struct gct_mlpd_decoder *in, struct gct_event *event)
{
    begin(event, GCT_EV_counter_name);
    PUT(event, counter_name, section, gct_mlpd_take_unsigned(in));
    bool has_section_name = event->as.counter_name.section == GCT_MLPD_PERFORMANCE_COUNTERS;
    PUT_TEXT(event, counter_name, section_name, has_section_name ? gct_mlpd_take_text(in) : "");
    PUT_TEXT(event, counter_name, name, gct_mlpd_take_text(in));
    PUT(event, counter_name, value_kind, take_counter_code(in));
    uint64_t unit = take_counter_code(in);
    uint64_t variance = take_counter_code(in);
    /* Cut to a byte, nothing is left of them. */
    if (!since(in, 13) || since(in, 15)) {
        PUT(event, counter_name, unit, unit);
        PUT(event, counter_name, variance, variance);
    }
    PUT(event, counter_name, counter, gct_mlpd_take_unsigned(in));
}

/* The list ends with counter 0. */
static unsigned take_counter_value(struct gct_mlpd_decoder *in, struct gct_event *event)
{
    begin(event, GCT_EV_counter_int);
    PUT(event, counter_int, counter, gct_mlpd_take_unsigned(in));
    if (event->as.counter_int.counter == 0)
        return 0;
    uint64_t type = take_counter_code(in);
    require(in, type <= GCT_MLPD_INTERVAL);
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
    return (unsigned)type;
}

unsigned gct_mlpd_take_item(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                            struct gct_event *event)
{
    switch (record->event.kind) {
    case GCT_EV_copy:
        begin(event, GCT_EV_copy);
        PUT(event, copy, from, gct_mlpd_take_object(in));
        PUT(event, copy, to, gct_mlpd_take_object(in));
        return 0;
    case GCT_EV_snapshot_object:
        begin(event, GCT_EV_snapshot_reference);
        PUT(event, snapshot_reference, obj, record->event.as.snapshot_object.obj);
        PUT(event, snapshot_reference, offset, gct_mlpd_take_unsigned(in));
        PUT(event, snapshot_reference, value, gct_mlpd_take_object(in));
        return 0;
    case GCT_EV_snapshot_root:
        take_root(in, record, event);
        return 0;
    case GCT_EV_counter_name:
        take_counter_name(in, event);
        return 0;
    default:
        return take_counter_value(in, event);
    }
}

static void skip_pairs(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record, uint32_t count)
{
    record->items = in->next;
    record->item_count = count;
    gct_mlpd_skip_numbers(in, 2ULL * count);
}

static void skip_items(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record, uint32_t count)
{
    record->items = in->next;
    record->item_count = count;
    record->has_head = false;
    for (struct gct_event item; count > 0 && !in->failure; count--)
        gct_mlpd_take_item(in, record, &item);
}

static void take_allocation(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record,
                            unsigned tag)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_alloc);
    PUT(event, alloc, vtable, gct_mlpd_take_pointer(in));
    PUT(event, alloc, obj, take_object(in, record));
    PUT(event, alloc, size, gct_mlpd_take_size(in));
    if (tag == 0x10)
        take_stack(in, record);
}

static void take_phase(struct gct_mlpd_decoder *in, struct gct_event *event)
{
    static const uint8_t kinds[] = {
        GCT_EV_collection_begin, GCT_EV_mark_start,    GCT_EV_mark_end,
        GCT_EV_reclaim_start,    GCT_EV_reclaim_end,   GCT_EV_collection_end,
        GCT_EV_world_stopping,   GCT_EV_world_stopped, GCT_EV_world_restarting,
        GCT_EV_world_restarted,  GCT_EV_world_locked,  GCT_EV_world_unlocked};
    uint64_t phase = take_enumeration(in);
    require(in, phase < G_N_ELEMENTS(kinds));
    begin(event, kinds[in->failure ? 0 : phase]);
    uint64_t generation = take_enumeration(in) != 0;
    if (event->kind == GCT_EV_collection_begin || event->kind == GCT_EV_collection_end)
        PUT(event, collection_begin, generation, generation);
    else
        PUT(event, world_stopping, generation, generation);
}

static void take_moves(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    begin(&record->event, GCT_EV_copy);
    uint32_t addresses = take_count(in);
    require(in, addresses % 2 == 0);
    record->has_head = false;
    record->has_object = addresses > 0;
    skip_pairs(in, record, addresses / 2);
}

static void take_handle(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record, unsigned tag)
{
    struct gct_event *event = &record->event;
    bool is_made = tag == 0x41 || tag == 0x61;
    begin(event, is_made ? GCT_EV_handle_created : GCT_EV_handle_freed);
    PUT(event, handle_created, handle_kind, gct_mlpd_take_unsigned(in));
    PUT(event, handle_created, handle, gct_mlpd_take_size(in));
    if (is_made) {
        PUT(event, handle_created, obj, take_object(in, record));
        PUT(event, handle_created, stack, 0);
    } else {
        PUT(event, handle_freed, stack, 0);
    }
    if (tag >= 0x61)
        take_stack(in, record);
}

static void skip_flags(struct gct_mlpd_decoder *in)
{
    if (!since(in, 13))
        gct_mlpd_take_unsigned(in);
}

/* An unload has the fields of its load. */
static void take_metadata(struct gct_mlpd_decoder *in, struct gct_event *event, enum action action)
{
    static const uint8_t kinds[][3] = {
        [CLASS] = {GCT_EV_class_load, GCT_EV_class_load, GCT_EV_class_unload},
        [IMAGE] = {GCT_EV_image_load, GCT_EV_image_load, GCT_EV_image_unload},
        [ASSEMBLY] = {GCT_EV_assembly_load, GCT_EV_assembly_load, GCT_EV_assembly_unload},
        [DOMAIN] = {GCT_EV_domain_name, GCT_EV_domain_load, GCT_EV_domain_unload_end},
        [THREAD] = {GCT_EV_thread_name, GCT_EV_thread_register, GCT_EV_thread_unregister},
        [CONTEXT] = {GCT_EV_context_load, GCT_EV_context_load, GCT_EV_context_unload},
        [VTABLE] = {GCT_EV_vtable_load, GCT_EV_vtable_load, GCT_EV_vtable_unload}};
    uint64_t subject = gct_mlpd_take_byte(in);
    require(in, subject >= CLASS && subject <= (since(in, 15) ? VTABLE : CONTEXT));
    begin(event, kinds[in->failure ? CLASS : subject][action >> 5]);
    uint64_t id = gct_mlpd_take_pointer(in);
    put(event, 0, subject == DOMAIN || subject == CONTEXT ? small_id(in, id) : id);
    if (subject == CLASS)
        PUT(event, class_load, image, gct_mlpd_take_pointer(in));
    skip_flags(in);
    switch (subject) {
    case CLASS:
        PUT_TEXT(event, class_load, name, gct_mlpd_take_text(in));
        break;
    case IMAGE:
        PUT_TEXT(event, image_load, path, gct_mlpd_take_text(in));
        if (since(in, 16) && action == LOAD)
            PUT_TEXT(event, image_load, guid, gct_mlpd_take_text(in));
        break;
    case ASSEMBLY:
        if (since(in, 14))
            PUT(event, assembly_load, image, gct_mlpd_take_pointer(in));
        PUT_TEXT(event, assembly_load, name, gct_mlpd_take_text(in));
        break;
    case CONTEXT:
        PUT(event, context_load, domain, small_id(in, gct_mlpd_take_pointer(in)));
        break;
    case VTABLE:
        PUT(event, vtable_load, domain, gct_mlpd_take_pointer(in));
        PUT(event, vtable_load, klass, gct_mlpd_take_pointer(in));
        break;
    default:
        if (action == NAME)
            PUT_TEXT(event, thread_name, name, gct_mlpd_take_text(in));
    }
}

static void take_method_name(struct gct_mlpd_decoder *in, struct gct_event *event)
{
    begin(event, GCT_EV_method_name);
    PUT(event, method_name, method, gct_mlpd_take_method(in));
    uint64_t code = gct_mlpd_take_pointer(in);
    uint64_t code_size = gct_mlpd_take_size(in);
    /* A missing address may read as the buffer's base. */
    if (code_size > 0) {
        PUT(event, method_name, code, code);
        PUT(event, method_name, code_size, code_size);
    }
    PUT_TEXT(event, method_name, name, gct_mlpd_take_text(in));
}

static void take_clause(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_exception_clause);
    PUT(event, exception_clause, clause_kind, take_enumeration(in));
    PUT(event, exception_clause, index, gct_mlpd_take_unsigned(in));
    PUT(event, exception_clause, method, gct_mlpd_take_method(in));
    if (!since(in, 14))
        return;
    PUT(event, exception_clause, obj, gct_mlpd_take_object(in));
    record->has_object = event->as.exception_clause.clause_kind != FINALLY_CLAUSE ||
                         event->as.exception_clause.obj != in->buffer->object_base * 8;
}

static void take_monitor(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record, unsigned tag)
{
    static const uint8_t kinds[] = {GCT_EV_monitor_contended, GCT_EV_monitor_acquired,
                                    GCT_EV_monitor_failed};
    uint64_t state = (tag & ~WITH_STACK) >> 4;
    if (since(in, 14)) {
        require(in, state == 0);
        state = gct_mlpd_take_byte(in);
    }
    require(in, state - 1 < G_N_ELEMENTS(kinds));
    struct gct_event *event = &record->event;
    begin(event, kinds[in->failure ? 0 : state - 1]);
    PUT(event, monitor_contended, obj, take_object(in, record));
    if (tag & WITH_STACK || event->kind == GCT_EV_monitor_contended)
        PUT(event, monitor_contended, stack, 0);
    if (tag & WITH_STACK)
        take_stack(in, record);
}

static void take_heap_object(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_snapshot_object);
    PUT(event, snapshot_object, obj, take_object(in, record));
    PUT(event, snapshot_object, vtable, gct_mlpd_take_pointer(in));
    PUT(event, snapshot_object, size, gct_mlpd_take_size(in));
    if (since(in, 16))
        PUT(event, snapshot_object, generation, gct_mlpd_take_byte(in));
    /* A record of size 0 only adds references to the object before it. */
    record->has_head = event->as.snapshot_object.size > 0;
    skip_pairs(in, record, take_count(in));
}

static void take_roots(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    begin(&record->event, GCT_EV_snapshot_root);
    uint32_t count = take_count(in);
    if (!since(in, 15))
        PUT(&record->event, snapshot_root, major_count, gct_mlpd_take_unsigned(in));
    record->has_object = count > 0;
    skip_items(in, record, count);
}

static void take_root_range(struct gct_mlpd_decoder *in, struct gct_event *event)
{
    begin(event, GCT_EV_root_register);
    PUT(event, root_register, start, gct_mlpd_take_pointer(in));
    PUT(event, root_register, size, gct_mlpd_take_size(in));
    PUT(event, root_register, source, gct_mlpd_take_byte(in));
    PUT(event, root_register, key, gct_mlpd_take_pointer(in));
    PUT_TEXT(event, root_register, name, gct_mlpd_take_text(in));
}

static void take_sample(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    struct gct_mlpd_list *lists = record->lists;
    begin(event, GCT_EV_cpu_sample);
    event->present = FIELD(cpu_sample, addresses) | FIELD(cpu_sample, methods);
    if (!since(in, 14))
        PUT(event, cpu_sample, trigger, take_enumeration(in));
    if (!since(in, 13)) {
        event->present |= FIELD(cpu_sample, il_offsets) | FIELD(cpu_sample, native_offsets);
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

static void take_binary(struct gct_mlpd_decoder *in, struct gct_event *event)
{
    begin(event, GCT_EV_native_module);
    PUT(event, native_module, addr,
        since(in, 14) ? gct_mlpd_take_pointer(in)
                      : gct_mlpd_take_signed(in) & in->layout->pointer_mask);
    PUT(event, native_module, offset, gct_mlpd_take_unsigned(in));
    PUT(event, native_module, size, gct_mlpd_take_unsigned(in));
    PUT_TEXT(event, native_module, path, gct_mlpd_take_text(in));
}

static void take_counter_values(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    begin(&record->event, GCT_EV_counter_int);
    /* The buffer may be a second older. The first one was made when these began to count. */
    if (!since(in, 13)) {
        uint64_t time = in->layout->first_time_base + gct_mlpd_take_unsigned(in) * NS_PER_MS;
        record->time = MAX(record->time, time);
    }
    record->has_head = false;
    record->items = in->next;
    struct gct_event item;
    while (take_counter_value(in, &item), item.as.counter_int.counter != 0)
        record->item_count++;
}

static void take_code_buffer(struct gct_mlpd_decoder *in, struct gct_event *event)
{
    begin(event, GCT_EV_code_buffer);
    /* The kinds used to count from 1, with 0 for an unknown one. */
    uint64_t kind = take_enumeration(in) - !since(in, 14);
    if (kind != UINT64_MAX)
        PUT(event, code_buffer, code_kind, kind);
    PUT(event, code_buffer, addr, gct_mlpd_take_pointer(in));
    PUT(event, code_buffer, size, gct_mlpd_take_size(in));
    PUT_TEXT(event, code_buffer, name, kind == SPECIFIC_TRAMPOLINE ? gct_mlpd_take_text(in) : "");
}

/* For a record whose fields are those of its event, in order: byte, unsigned, size, pointer,
 * object, method, z for a text, and 0 for a stack that is filled in later. */
static void take_plain(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record, unsigned kind,
                       const char *fields)
{
    struct gct_event *event = &record->event;
    begin(event, kind);
    for (size_t i = 0; fields[i]; i++) {
        if (fields[i] == 'z')
            put_text(event, i, gct_mlpd_take_text(in));
        else
            put(event, i,
                fields[i] == 'b'   ? gct_mlpd_take_byte(in)
                : fields[i] == 'u' ? gct_mlpd_take_unsigned(in)
                : fields[i] == 's' ? gct_mlpd_take_size(in)
                : fields[i] == 'p' ? gct_mlpd_take_pointer(in)
                : fields[i] == 'o' ? take_object(in, record)
                : fields[i] == 'm' ? gct_mlpd_take_method(in)
                                   : 0);
    }
}

struct form {
    uint8_t first_version; /* 0 if no record has the tag */
    uint8_t last_version;
    uint8_t timed_since;
    uint8_t kind;       /* these two for take_plain */
    const char *fields; /* or NULL */
};

#define ANY 11, 17
#define PLAIN(name, fields) GCT_EV_##name, fields
#define SPECIAL GCT_EV_NONE, NULL

static const struct form forms[256] = {
    [0x00] = {ANY, 11, SPECIAL},
    [0x10] = {ANY, 11, SPECIAL},
    [0x11] = {ANY, 11, SPECIAL},
    [0x21] = {ANY, 11, PLAIN(heap_size, "s")},
    [0x31] = {ANY, 11, SPECIAL},
    [0x41] = {ANY, 11, SPECIAL},
    [0x51] = {ANY, 11, SPECIAL},
    [0x61] = {ANY, 11, SPECIAL},
    [0x71] = {ANY, 11, SPECIAL},
    [0x81] = {13, 17, 11, PLAIN(finalizer_run_begin, "")},
    [0x91] = {13, 17, 11, PLAIN(finalizer_run_end, "")},
    [0xa1] = {13, 17, 11, PLAIN(finalizer_begin, "o")},
    [0xb1] = {13, 17, 11, PLAIN(finalizer_end, "o")},
    [NAME] = {ANY, 11, SPECIAL},
    [LOAD] = {ANY, 11, SPECIAL},
    [UNLOAD] = {ANY, 11, SPECIAL},
    [0x13] = {ANY, 11, PLAIN(method_leave, "m")},
    [0x23] = {ANY, 11, PLAIN(method_enter, "m")},
    [0x33] = {ANY, 11, PLAIN(method_unwind, "m")},
    [0x43] = {ANY, 11, SPECIAL},
    [0x04] = {ANY, 11, PLAIN(exception_throw, "o0")},
    [0x84] = {ANY, 11, SPECIAL},
    [0x14] = {ANY, 11, SPECIAL},
    [0x05] = {14, 17, 11, SPECIAL},
    [0x85] = {14, 17, 11, SPECIAL},
    [0x15] = {11, 13, 11, SPECIAL},
    [0x25] = {11, 13, 11, SPECIAL},
    [0x35] = {11, 13, 11, SPECIAL},
    [0x95] = {11, 13, 11, SPECIAL},
    [0xa5] = {11, 13, 11, SPECIAL},
    [0xb5] = {11, 13, 11, SPECIAL},
    [0x06] = {ANY, 11, PLAIN(snapshot_begin, "")},
    [0x16] = {ANY, 11, PLAIN(snapshot_end, "")},
    [0x26] = {ANY, 13, SPECIAL},
    [0x36] = {ANY, 13, SPECIAL},
    [0x46] = {15, 17, 11, SPECIAL},
    [0x56] = {15, 17, 11, PLAIN(root_unregister, "p")},
    [0x07] = {ANY, 13, SPECIAL},
    [0x17] = {ANY, 13, PLAIN(native_symbol, "psz")},
    [0x27] = {11, 15, 11, SPECIAL},
    [0x37] = {ANY, 13, SPECIAL},
    [0x47] = {ANY, 13, SPECIAL},
    [0x18] = {ANY, 11, SPECIAL},
    [0x09] = {11, 15, 13, PLAIN(coverage_assembly, "zzzuuu")},
    [0x19] = {11, 15, 13, PLAIN(coverage_method, "zzzzzuuu")},
    [0x29] = {11, 15, 13, PLAIN(coverage_statement, "uuuuu")},
    [0x39] = {11, 15, 13, PLAIN(coverage_class, "zzuuu")},
    [0x0a] = {13, 17, 11, PLAIN(sync_point, "b")},
    [0x1a] = {16, 17, 11, PLAIN(aot_id, "z")},
};

static void take_special(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record, unsigned tag)
{
    switch (tag) {
    case 0x00:
    case 0x10:
        take_allocation(in, record, tag);
        break;
    case 0x11:
        take_phase(in, &record->event);
        break;
    case 0x31:
        take_moves(in, record);
        break;
    case 0x41:
    case 0x51:
    case 0x61:
    case 0x71:
        take_handle(in, record, tag);
        break;
    case NAME:
    case LOAD:
    case UNLOAD:
        take_metadata(in, &record->event, (enum action)tag);
        break;
    case 0x43:
        take_method_name(in, &record->event);
        break;
    case 0x84:
        take_plain(in, record, GCT_EV_exception_throw, "o0");
        take_stack(in, record);
        break;
    case 0x14:
        take_clause(in, record);
        break;
    case 0x26:
        take_heap_object(in, record);
        break;
    case 0x36:
        take_roots(in, record);
        break;
    case 0x46:
        take_root_range(in, &record->event);
        break;
    case 0x07:
        take_sample(in, record);
        break;
    case 0x27:
        take_binary(in, &record->event);
        break;
    case 0x37:
        begin(&record->event, GCT_EV_counter_name);
        skip_items(in, record, take_count(in));
        break;
    case 0x47:
        take_counter_values(in, record);
        break;
    case 0x18:
        take_code_buffer(in, &record->event);
        break;
    default:
        take_monitor(in, record, tag);
    }
}

bool gct_mlpd_take_record(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    unsigned tag = (unsigned)gct_mlpd_take_byte(in);
    const struct form *form = &forms[tag];
    require(in, since(in, form->first_version) && in->layout->version <= form->last_version);
    if (in->failure)
        return false;
    if (since(in, form->timed_since))
        in->clock += gct_mlpd_take_unsigned(in);
    record->time = in->clock;
    record->has_head = true;
    record->has_object = record->has_stack = false;
    record->item_count = 0;
    if (form->fields)
        take_plain(in, record, form->kind, form->fields);
    else
        take_special(in, record, tag);
    return gct_mlpd_has_bytes(in, 0) && !in->failure;
}

unsigned gct_mlpd_fields_in_version(const struct gct_schema *schema, unsigned kind,
                                    unsigned version)
{
    unsigned all = (1U << schema->type.field_count) - 1;
    switch (kind) {
    case GCT_EV_world_stopping:
    case GCT_EV_world_stopped:
    case GCT_EV_world_restarting:
    case GCT_EV_world_restarted:
        return FIELD(world_stopping, generation);
    case GCT_EV_collection_end:
        return FIELD(collection_end, index) | FIELD(collection_end, generation);
    case GCT_EV_alloc:
        return all & ~FIELD(alloc, provenance);
    case GCT_EV_copy:
        return FIELD(copy, from) | FIELD(copy, to);
    case GCT_EV_snapshot_object:
        return version >= 16 ? all : all & ~FIELD(snapshot_object, generation);
    case GCT_EV_snapshot_root:
        return version >= 15 ? FIELD(snapshot_root, ptr) | FIELD(snapshot_root, obj)
                             : all & ~FIELD(snapshot_root, ptr);
    case GCT_EV_cpu_sample:
        return version < 13 ? all
                            : FIELD(cpu_sample, addresses) | FIELD(cpu_sample, methods) |
                                  (version == 13 ? FIELD(cpu_sample, trigger) : 0);
    default:
        return all;
    }
}
