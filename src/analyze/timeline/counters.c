/* The heap's size, the bytes allocated so far, and the runtime's own counters. */
#include "analyze/profile/alloc_tally.h"
#include "analyze/timeline/tracks.h"

#include <math.h>

/* The times of allocations are good to no more than this. */
#define ALLOCATED_STEP_NS 1000000U

static void add_reading(const struct gct_tracks *tracks, uint64_t track, uint64_t time_ns,
                        struct gct_cell value)
{
    gct_tracks_add(tracks,
                   &(struct gct_moment){
                       .kind = GCT_READING, .track = track, .time_ns = time_ns, .value = value});
}

struct allocated {
    uint64_t track;
    uint64_t bytes;
    uint64_t time_ns; /* of the latest allocation */
    uint64_t drawn_ns;
};

static void add_allocated(struct gct_tracks *tracks, struct allocated *allocated, uint64_t time_ns,
                          uint64_t bytes)
{
    if (!allocated->track)
        allocated->track = gct_new_counter_track(tracks, "Allocated", GCT_UNIT_BYTES);
    if (time_ns > allocated->time_ns && time_ns - allocated->drawn_ns >= ALLOCATED_STEP_NS) {
        add_reading(tracks, allocated->track, allocated->time_ns,
                    GCT_CELL(BYTES, u, allocated->bytes));
        allocated->drawn_ns = allocated->time_ns;
    }
    allocated->time_ns = MAX(allocated->time_ns, time_ns);
    allocated->bytes += bytes;
}

static void draw_allocated(struct gct_tracks *tracks)
{
    const struct gct_subject *subject = tracks->subject;
    gct_alloc_tally *tally = gct_alloc_tally_new(subject, GCT_ALLOCS_BY_TYPE);
    /* Unscoped, since a level from before the scope still holds. */
    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_level_change);
    gct_alloc_tally_add_kinds(tally, filter);
    gct_alloc_tally_free(tally);
    gct_filter *scope = gct_scope_filter(&subject->scope);

    bool has_births = gct_trace_has_births(subject);
    uint64_t level = gct_trace_first_level(subject);
    struct allocated allocated = {0};
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (event->kind == GCT_EV_level_change)
            level = event->as.level_change.level;
        else if (!gct_filter_passes(scope, subject->reader, event))
            continue;
        else if (event->kind != GCT_EV_alloc_sample)
            add_allocated(tracks, &allocated, event->time_ns, event->as.alloc.size);
        else if (!has_births || level != GCT_LEVEL_OBJECTS)
            add_allocated(tracks, &allocated, event->time_ns, event->as.alloc_sample.weight);
    }
    gct_scan_end(&scan);
    gct_filter_free(scope);
    if (allocated.track)
        add_reading(tracks, allocated.track, allocated.time_ns,
                    GCT_CELL(BYTES, u, allocated.bytes));
}

static void add_counter(struct gct_tracks *tracks, GHashTable *track_of,
                        const struct gct_counter *counter, uint64_t time_ns)
{
    struct gct_cell value = counter->last;
    if (value.type == GCT_CELL_FLOAT && !isfinite(value.value.f))
        return;
    uint64_t track = (uintptr_t)g_hash_table_lookup(track_of, counter);
    if (!track) {
        g_autofree char *name = g_strconcat(counter->section, ": ", counter->name, NULL);
        bool is_plain = counter->unit == GCT_UNIT_BYTES || counter->unit == GCT_UNIT_COUNT;
        enum gct_counter_unit unit = is_plain ? (enum gct_counter_unit)counter->unit : GCT_UNIT_RAW;
        track = gct_new_counter_track(tracks, name,
                                      value.type == GCT_CELL_DURATION ? GCT_UNIT_TIME : unit);
        g_hash_table_insert(track_of, (void *)counter, GSIZE_TO_POINTER(track));
    }
    add_reading(tracks, track, time_ns, value);
}

static void draw_readings(struct gct_tracks *tracks)
{
    static const enum gct_kind kinds[] = {GCT_EV_heap_size, GCT_EV_counter_name, GCT_EV_counter_int,
                                          GCT_EV_counter_uint, GCT_EV_counter_float};
    const struct gct_subject *subject = tracks->subject;
    /* They are the process's, whichever thread read them. */
    struct gct_scope of_all_threads = subject->scope;
    g_autoptr(GArray) no_threads = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    of_all_threads.threads = no_threads;
    gct_filter *scope = gct_scope_filter(&of_all_threads);
    g_autoptr(GHashTable) track_of = g_hash_table_new(NULL, NULL);
    uint64_t heap_track = 0;
    struct gct_counters counters;
    gct_counters_init(&counters, false);
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, G_N_ELEMENTS(kinds)));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (event->kind == GCT_EV_counter_name) {
            gct_counters_define(&counters, event);
        } else if (!gct_filter_passes(scope, subject->reader, event)) {
            continue;
        } else if (event->kind == GCT_EV_heap_size) {
            if (!heap_track)
                heap_track = gct_new_counter_track(tracks, "Heap size", GCT_UNIT_BYTES);
            add_reading(tracks, heap_track, event->time_ns,
                        GCT_CELL(BYTES, u, event->as.heap_size.size));
        } else if (g_hash_table_contains(counters.by_id, &event->as.counter_int.counter)) {
            gct_counters_read(&counters, event);
            add_counter(tracks, track_of,
                        g_hash_table_lookup(counters.by_id, &event->as.counter_int.counter),
                        event->time_ns);
        }
    }
    gct_scan_end(&scan);
    gct_counters_clear(&counters);
    gct_filter_free(scope);
}

void gct_draw_counters(struct gct_tracks *tracks)
{
    draw_readings(tracks);
    draw_allocated(tracks);
}
