/* Reads from an event what a slot, a root, a weak link or a handle holds. Many kinds of event show
 * that, each with its own fields, and a sighting is their common form. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_SIGHTINGS_H
#define GCT_ANALYZE_REPLAY_LIFE_SIGHTINGS_H

#include "analyze/replay/life/reference.h"
#include "analyze/replay/model/heap_model.h"

enum gct_access {
    GCT_ACCESS_SCAN,    /* the collector read the value while tracing */
    GCT_ACCESS_INSPECT, /* a walk or a snapshot read it, so the holder was reachable */
    GCT_ACCESS_STORE,   /* the program wrote it */
    GCT_ACCESS_UPDATE   /* the collector wrote it, because an object moves */
};

/* A member that the event does not give is 0. */
struct gct_sighting {
    enum gct_reference_kind kind;
    enum gct_access access;
    uint64_t slot; /* or the number of a handle */
    uint64_t holder;
    uint64_t value;
    uint64_t old_value;
};

/* Returns false if the event is no sighting. */
bool gct_read_sighting(const struct gct_event *event, bool slots_are_holders,
                       struct gct_sighting *sighting);

/* Adds to the filter each kind of event that may be a sighting. */
void gct_filter_add_sightings(gct_filter *filter);

/* Whether the trace has any of those kinds. */
bool gct_trace_has_sightings(const struct gct_context *context);

/* Whether the trace gives a holder's address in place of each of its slots. Before a slot could be
 * left out, a collector that had only the value at hand had no other way to log it. */
bool gct_slots_are_holders(const struct gct_context *context,
                           const struct gct_guarantees *guarantees);

/* The object that each thread is scanning. A scan that names no holder belongs to that object,
 * unless another contains its slot. Threads share these few cells, and a thread whose cell has been
 * taken is scanning no known object. All zeros is the empty state. */
#define GCT_SCANNER_CELLS 251U
struct gct_scanners {
    struct gct_scanner {
        uint64_t thread;
        uint64_t object;
        uint64_t entry;
    } cells[GCT_SCANNER_CELLS];
    uint64_t collection_began_at;
};

/* This needs every `scan_begin` and `collection_begin`, and ignores other events. */
static inline void gct_scanners_note(struct gct_scanners *scanners, const struct gct_event *event)
{
    if (event->kind == GCT_EV_scan_begin)
        scanners->cells[gct_scanner_of(event) % GCT_SCANNER_CELLS] =
            (struct gct_scanner){gct_scanner_of(event), event->as.scan_begin.obj, event->entry};
    else if (event->kind == GCT_EV_collection_begin)
        scanners->collection_began_at = event->entry;
}

static inline bool gct_is_scan_without_holder(const struct gct_event *event)
{
    return event->kind == GCT_EV_scan_process_reference &&
           event->as.scan_process_reference.obj == 0;
}

/* For a scan without a holder, returns the object that its thread is scanning. Otherwise, or if
 * that is unknown, returns 0. */
static inline uint64_t gct_scanned_object(const struct gct_scanners *scanners,
                                          const struct gct_event *event)
{
    const struct gct_scanner *cell = &scanners->cells[gct_scanner_of(event) % GCT_SCANNER_CELLS];
    return gct_is_scan_without_holder(event) && cell->thread == gct_scanner_of(event) &&
                   cell->entry >= scanners->collection_began_at && cell->entry < event->entry
               ? cell->object
               : 0;
}

#endif
