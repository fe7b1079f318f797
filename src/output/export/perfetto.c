/* Writes the tracks of report/timeline as a Perfetto trace, in which they all belong to one
 * process. */
#include "output/export/export.h"
#include "output/export/message.h"
#include "report/timeline/timeline.h"

#include <inttypes.h>
#include <perfetto.pb-c.h>

#define SEQUENCE 1U
#define PROCESS_TRACK 1U /* the other tracks are numbered from here on */
/* Linux's process and thread ids end at 2^22. A process or a thread without such an id gets one
 * from here on. */
#define FIRST_MADE_UP_ID (1U << 23)

#define SET(message, field, value) ((message).has_##field = 1, (message).field = (value))

struct writer {
    FILE *file;
    GString *bytes;
    int32_t pid;
    /* The texts that have been interned, with their numbers. */
    GHashTable *categories;
    GHashTable *names;
};

static void write_packet(const struct writer *writer, Perfetto__TracePacket *packet)
{
    Perfetto__Trace trace = PERFETTO__TRACE__INIT;
    SET(*packet, trusted_packet_sequence_id, SEQUENCE);
    trace.n_packet = 1;
    trace.packet = &packet;
    gct_append_message(g_string_truncate(writer->bytes, 0), &trace.base);
    fwrite_unlocked(writer->bytes->str, 1, writer->bytes->len, writer->file);
}

static void write_process(const struct writer *writer, const char *command)
{
    g_autofree char *name = gct_message_text(command ? command : "program");
    Perfetto__ProcessDescriptor process = PERFETTO__PROCESS_DESCRIPTOR__INIT;
    SET(process, pid, writer->pid);
    process.process_name = name;
    Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
    SET(track, uuid, PROCESS_TRACK);
    track.process = &process;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    SET(packet, sequence_flags,
        PERFETTO__TRACE_PACKET__SEQUENCE_FLAGS__SEQ_INCREMENTAL_STATE_CLEARED);
    packet.track_descriptor = &track;
    write_packet(writer, &packet);
}

static Perfetto__CounterDescriptor__Unit unit_of(enum gct_counter_unit unit)
{
    switch (unit) {
    case GCT_UNIT_BYTES:
        return PERFETTO__COUNTER_DESCRIPTOR__UNIT__UNIT_SIZE_BYTES;
    case GCT_UNIT_TIME:
        return PERFETTO__COUNTER_DESCRIPTOR__UNIT__UNIT_TIME_NS;
    case GCT_UNIT_COUNT:
        return PERFETTO__COUNTER_DESCRIPTOR__UNIT__UNIT_COUNT;
    default:
        return PERFETTO__COUNTER_DESCRIPTOR__UNIT__UNIT_UNSPECIFIED;
    }
}

static void add_track(void *state, const struct gct_track *track)
{
    const struct writer *writer = state;
    /* Mono's files identify a thread by an address, which Perfetto would cut to 32 bits. */
    bool fits = track->thread > 0 && track->thread < FIRST_MADE_UP_ID;
    g_autofree char *name = track->name ? gct_message_text(track->name)
                            : fits      ? g_strdup("thread")
                                        : g_strdup_printf("0x%" PRIx64, track->thread);
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
    Perfetto__ThreadDescriptor thread = PERFETTO__THREAD_DESCRIPTOR__INIT;
    Perfetto__CounterDescriptor counter = PERFETTO__COUNTER_DESCRIPTOR__INIT;
    SET(descriptor, uuid, PROCESS_TRACK + track->id);
    if (track->kind == GCT_THREAD_TRACK) {
        SET(thread, pid, writer->pid);
        SET(thread, tid, (int64_t)(fits ? track->thread : FIRST_MADE_UP_ID + track->id));
        thread.thread_name = name;
        descriptor.thread = &thread;
    } else {
        SET(descriptor, parent_uuid, PROCESS_TRACK);
        descriptor.name = name;
    }
    if (track->kind == GCT_COUNTER_TRACK) {
        SET(counter, unit, unit_of(track->unit));
        descriptor.counter = &counter;
    }
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    packet.track_descriptor = &descriptor;
    write_packet(writer, &packet);
}

/* Returns the number that stands for the text. For a new text, it first writes the packet that
 * defines the number. */
static uint64_t intern(const struct writer *writer, GHashTable *numbers, const char *text)
{
    bool is_new = false;
    uint64_t number = gct_number_text(numbers, text, &is_new);
    if (!is_new)
        return number;
    g_autofree char *inert = gct_message_text(text);
    Perfetto__EventCategory category = PERFETTO__EVENT_CATEGORY__INIT;
    Perfetto__EventName name = PERFETTO__EVENT_NAME__INIT;
    SET(category, iid, number);
    SET(name, iid, number);
    category.name = name.name = inert;
    Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;
    data.event_categories = (Perfetto__EventCategory *[]){&category};
    data.event_names = (Perfetto__EventName *[]){&name};
    data.n_event_categories = numbers == writer->categories;
    data.n_event_names = numbers == writer->names;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    SET(packet, sequence_flags,
        PERFETTO__TRACE_PACKET__SEQUENCE_FLAGS__SEQ_NEEDS_INCREMENTAL_STATE);
    packet.interned_data = &data;
    write_packet(writer, &packet);
    return number;
}

/* Returns false if the fact has no value. Every value on a track event is a whole number. */
static bool annotate(Perfetto__DebugAnnotation *annotation, const struct gct_fact *fact)
{
    *annotation = (Perfetto__DebugAnnotation)PERFETTO__DEBUG_ANNOTATION__INIT;
    annotation->name = (char *)fact->column.key;
    if (fact->cell.type == GCT_CELL_BOOL)
        SET(*annotation, bool_value, fact->cell.value.u != 0);
    else if (fact->cell.type == GCT_CELL_INT)
        SET(*annotation, int_value, fact->cell.value.i);
    else if (fact->cell.type == GCT_CELL_ADDRESS)
        SET(*annotation, pointer_value, fact->cell.value.u);
    else
        SET(*annotation, uint_value, fact->cell.value.u);
    return fact->cell.type != GCT_CELL_NONE;
}

static void set_counter_value(Perfetto__TrackEvent *event, struct gct_cell cell)
{
    if (cell.type == GCT_CELL_FLOAT)
        SET(*event, double_counter_value, cell.value.f);
    else if (cell.type != GCT_CELL_INT && cell.value.u > INT64_MAX)
        SET(*event, double_counter_value, (double)cell.value.u);
    else
        SET(*event, counter_value, cell.value.i);
}

static void add_event(void *state, const struct gct_track_event *source)
{
    static const Perfetto__TrackEvent__Type types[] = {
        [GCT_SLICE_BEGIN] = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_BEGIN,
        [GCT_SLICE_END] = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_END,
        [GCT_INSTANT] = PERFETTO__TRACK_EVENT__TYPE__TYPE_INSTANT,
        [GCT_COUNTER_VALUE] = PERFETTO__TRACK_EVENT__TYPE__TYPE_COUNTER};
    const struct writer *writer = state;
    if (ferror_unlocked(writer->file))
        return;
    Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
    SET(event, type, types[source->kind]);
    SET(event, track_uuid, PROCESS_TRACK + source->track);
    uint64_t category = 0;
    if (source->name) {
        category = intern(writer, writer->categories, source->category);
        event.n_category_iids = 1;
        event.category_iids = &category;
        SET(event, name_iid, intern(writer, writer->names, source->name));
    }
    if (source->kind == GCT_COUNTER_VALUE)
        set_counter_value(&event, source->value);
    Perfetto__DebugAnnotation annotations[GCT_MAX_TRACK_FACTS];
    Perfetto__DebugAnnotation *listed[GCT_MAX_TRACK_FACTS];
    event.debug_annotations = listed;
    for (size_t i = 0; i < source->fact_count; i++)
        if (annotate(&annotations[i], &source->facts[i]))
            listed[event.n_debug_annotations++] = &annotations[i];

    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    SET(packet, timestamp, source->time_ns);
    SET(packet, sequence_flags,
        PERFETTO__TRACE_PACKET__SEQUENCE_FLAGS__SEQ_NEEDS_INCREMENTAL_STATE);
    packet.track_event = &event;
    write_packet(writer, &packet);
}

void gct_export_perfetto(const struct gct_export *export)
{
    uint64_t pid = export->identity.pid;
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) categories = gct_text_numbers_new();
    g_autoptr(GHashTable) names = gct_text_numbers_new();
    struct writer writer = {
        .file = export->file,
        .bytes = bytes,
        .pid = (int32_t)(pid > 0 && pid < FIRST_MADE_UP_ID ? pid : FIRST_MADE_UP_ID),
        .categories = categories,
        .names = names};
    write_process(&writer, export->identity.command);
    gct_draw_timeline(export->context, &(struct gct_track_sink){add_track, add_event, &writer},
                      export->result);
}
