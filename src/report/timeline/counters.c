/* Draws the sizes of the heap and the process, the runtime's counters and the allocated bytes. */
#include "report/timeline/counters.h"

#include "analyze/pauses/allocated.h"
#include "base/units.h"
#include "report/profile.h"

#include <math.h>

/* The times of allocations are no more exact than this, so their total is drawn no more often. */
#define ALLOCATED_STEP_NS GCT_NS_PER_MS

static void draw_value(const struct gct_tracks *tracks, uint64_t track, uint64_t time_ns,
                       struct gct_cell value)
{
    gct_tracks_add(
        tracks, &(struct gct_track_event){
                    .kind = GCT_COUNTER_VALUE, .track = track, .time_ns = time_ns, .value = value});
}

struct counter_painter {
    struct gct_tracks *tracks;
    struct gct_scope scope;
    struct gct_runtime_counters counters;
    GHashTable *track_of_counter;
    uint64_t heap_track;     /* 0 until it is needed */
    uint64_t resident_track; /* likewise */
};

static void draw_counter(const struct counter_painter *painter,
                         const struct gct_runtime_counter *counter, uint64_t time_ns)
{
    struct gct_cell value = gct_counter_cell(counter->last);
    if (value.type == GCT_CELL_FLOAT && !isfinite(value.value.f))
        return;
    uint64_t track = (uintptr_t)g_hash_table_lookup(painter->track_of_counter, counter);
    if (!track) {
        g_autofree char *name = g_strconcat(counter->section, ": ", counter->name, NULL);
        bool keeps_unit = counter->unit == GCT_UNIT_BYTES || counter->unit == GCT_UNIT_COUNT;
        enum gct_counter_unit unit = keeps_unit ? counter->unit : GCT_UNIT_RAW;
        track = gct_new_counter_track(painter->tracks, name,
                                      value.type == GCT_CELL_DURATION ? GCT_UNIT_TIME : unit);
        g_hash_table_insert(painter->track_of_counter, (void *)counter, GSIZE_TO_POINTER(track));
    }
    draw_value(painter->tracks, track, time_ns, value);
}

static void draw_size(struct gct_tracks *tracks, uint64_t *track, const char *name,
                      uint64_t time_ns, uint64_t bytes)
{
    if (!*track)
        *track = gct_new_counter_track(tracks, name, GCT_UNIT_BYTES);
    draw_value(tracks, *track, time_ns, GCT_CELL(BYTES, u, bytes));
}

static bool consume_counters(void *state, const struct gct_event *events, size_t count)
{
    struct counter_painter *painter = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_counter_name) {
            gct_runtime_counters_define(&painter->counters, event);
        } else if (!gct_is_in_scope(&painter->scope, event)) {
            continue;
        } else if (event->kind == GCT_EV_heap_size) {
            draw_size(painter->tracks, &painter->heap_track, "Heap size", event->time_ns,
                      event->as.heap_size.size);
        } else if (event->kind == GCT_EV_resident_size) {
            if (event->as.resident_size.size > 0)
                draw_size(painter->tracks, &painter->resident_track, "Resident size",
                          event->time_ns, event->as.resident_size.size);
        } else {
            const struct gct_runtime_counter *counter =
                gct_runtime_counters_read(&painter->counters, event);
            if (counter)
                draw_counter(painter, counter, event->time_ns);
        }
    }
    return true;
}

void gct_draw_counters(struct gct_tracks *tracks)
{
    static const enum gct_kind kinds[] = {GCT_EV_heap_size,    GCT_EV_resident_size,
                                          GCT_EV_counter_name, GCT_EV_counter_int,
                                          GCT_EV_counter_uint, GCT_EV_counter_float};
    g_autoptr(GHashTable) track_of_counter = g_hash_table_new(NULL, NULL);
    struct counter_painter painter = {
        .tracks = tracks, .scope = tracks->context->scope, .track_of_counter = track_of_counter};
    /* These values belong to the process, whichever thread logged them. */
    painter.scope.thread_count = 0;
    gct_runtime_counters_init(&painter.counters, tracks->context, false);
    /* The pass ignores the scope, because a counter may have been defined before it. */
    gct_run_pass(tracks->context,
                 (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                       .consume = consume_counters,
                                       .state = &painter});
    gct_runtime_counters_clear(&painter.counters);
}

struct allocation_painter {
    struct gct_tracks *tracks;
    gct_filter *scope;
    struct gct_allocation_meter meter;
    uint64_t track; /* 0 until it is needed */
    uint64_t total_bytes;
    uint64_t latest_ns; /* the time of the latest allocation */
    uint64_t drawn_ns;  /* the time of the latest value on the track */
};

static void draw_total(struct allocation_painter *painter)
{
    draw_value(painter->tracks, painter->track, painter->latest_ns,
               GCT_CELL(BYTES, u, painter->total_bytes));
    painter->drawn_ns = painter->latest_ns;
}

static bool consume_allocations(void *state, const struct gct_event *events, size_t count)
{
    struct allocation_painter *painter = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        uint64_t bytes = 0;
        if (!gct_allocation_meter_read(&painter->meter, event, &bytes) ||
            !gct_filter_passes(painter->scope, painter->tracks->context->reader, event))
            continue;
        if (!painter->track)
            painter->track = gct_new_counter_track(painter->tracks, "Allocated", GCT_UNIT_BYTES);
        if (event->time_ns > painter->latest_ns &&
            event->time_ns - painter->drawn_ns >= ALLOCATED_STEP_NS)
            draw_total(painter);
        painter->latest_ns = MAX(painter->latest_ns, event->time_ns);
        painter->total_bytes += bytes;
    }
    return true;
}

void gct_draw_allocated_bytes(struct gct_tracks *tracks)
{
    const struct gct_context *context = tracks->context;
    struct allocation_painter painter = {.tracks = tracks,
                                         .scope = gct_scope_filter(&context->scope)};
    gct_filter *filter = gct_allocation_meter_start(&painter.meter, context);
    gct_run_pass(context, (struct gct_consumer){
                              .filter = filter, .consume = consume_allocations, .state = &painter});
    if (painter.track)
        draw_total(&painter);
    gct_filter_free(painter.scope);
}
