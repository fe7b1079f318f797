/* Knows which fields of each kind of event make up a sighting. */
#include "analyze/replay/life/sightings.h"

/* The fields are counted from 1, so that 0 means that the event has no such field. */
static const struct layout {
    bool is_sighting;
    uint8_t kind;
    uint8_t access;
    uint8_t holder;
    uint8_t slot;
    uint8_t value;
    uint8_t old_value;
} layouts[GCT_FIRST_FOREIGN_KIND] = {
#define LAYOUT(event, kind, access, ...) \
    [GCT_EV_##event] = {true, GCT_REFERENCE_##kind, GCT_ACCESS_##access, __VA_ARGS__}
    LAYOUT(scan_process_reference, SLOT, SCAN, .holder = 1, .slot = 2, .value = 3),
    LAYOUT(scan_root, ROOT, SCAN, .slot = 1, .value = 2),
    LAYOUT(pin_stage, ROOT, SCAN, .slot = 1, .value = 2),
    LAYOUT(ptr_update, SLOT, UPDATE, .slot = 1, .old_value = 2, .value = 3),
    LAYOUT(wbarrier, SLOT, STORE, .slot = 1, .value = 2),
    LAYOUT(store, SLOT, STORE, .holder = 1, .slot = 2, .old_value = 3, .value = 4),
    LAYOUT(walk_reference, SLOT, INSPECT, .holder = 1, .slot = 2, .value = 3),
    LAYOUT(snapshot_reference, SLOT, INSPECT, .holder = 1, .slot = 2, .value = 3),
    LAYOUT(snapshot_root, ROOT, INSPECT, .slot = 1, .value = 2),
    LAYOUT(dislink_add, WEAK_LINK, STORE, .slot = 1, .value = 2),
    LAYOUT(dislink_update, WEAK_LINK, UPDATE, .slot = 1, .value = 2),
    LAYOUT(dislink_remove, WEAK_LINK, STORE, .slot = 1),
    LAYOUT(handle_created, STRONG_HANDLE, STORE, .slot = 1, .value = 3),
    LAYOUT(handle_freed, STRONG_HANDLE, STORE, .slot = 1),
#undef LAYOUT
};

static uint64_t field(const struct gct_event *event, uint8_t number)
{
    return number ? event->as.values[number - 1].u : 0;
}

bool gct_read_sighting(const struct gct_event *event, bool slots_are_holders,
                       struct gct_sighting *sighting)
{
    enum { FIRST_STRONG_HANDLE_KIND = 2 };
    if (event->kind >= GCT_FIRST_FOREIGN_KIND || !layouts[event->kind].is_sighting)
        return false;
    const struct layout *layout = &layouts[event->kind];
    *sighting = (struct gct_sighting){
        .kind = layout->kind,
        .access = layout->access,
        .slot = field(event, layout->slot),
        .holder = field(event, layout->holder),
        .value = field(event, layout->value),
        .old_value = field(event, layout->old_value),
    };
    switch (event->kind) {
    case GCT_EV_scan_process_reference:
    case GCT_EV_wbarrier:
        if (slots_are_holders) {
            sighting->holder = sighting->slot;
            sighting->slot = 0;
        }
        return true;
    case GCT_EV_walk_reference:
        if (event->as.walk_reference.weak)
            sighting->kind = GCT_REFERENCE_WEAK_LINK;
        else if (sighting->holder == 0)
            sighting->kind = GCT_REFERENCE_ROOT;
        return true;
    case GCT_EV_snapshot_reference:
        sighting->slot += sighting->holder; /* the event has an offset */
        return !event->as.snapshot_reference.doubtful;
    case GCT_EV_handle_created:
        if (event->as.handle_created.handle_kind < FIRST_STRONG_HANDLE_KIND)
            sighting->kind = GCT_REFERENCE_WEAK_HANDLE;
        return true;
    default:
        return true;
    }
}

void gct_filter_add_sightings(gct_filter *filter)
{
    for (unsigned kind = 0; kind < GCT_FIRST_FOREIGN_KIND; kind++)
        if (layouts[kind].is_sighting)
            gct_filter_add_kind(filter, kind);
}

bool gct_trace_has_sightings(const struct gct_context *context)
{
    for (unsigned kind = 0; kind < GCT_FIRST_FOREIGN_KIND; kind++)
        if (layouts[kind].is_sighting && gct_trace_has(context, kind))
            return true;
    return false;
}

/* Looks at the first scans of a trace. A holder's first word may really be a slot, so it takes two
 * values in a row from the same slot to show that the slots are not real. */
struct probe {
    unsigned scans;
    struct gct_scan_process_reference_fields last;
    bool has_real_slot;
    bool has_shared_slot;
};

static bool probe_scans(void *state, const struct gct_event *events, size_t count)
{
    enum { ENOUGH_SCANS = 256 };
    struct probe *probe = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        const struct gct_scan_process_reference_fields *scan = &event->as.scan_process_reference;
        probe->has_real_slot |= scan->ptr != scan->obj;
        probe->has_shared_slot |= scan->ptr == probe->last.ptr && scan->value != probe->last.value;
        probe->last = *scan;
        if (probe->has_real_slot || ++probe->scans == ENOUGH_SCANS)
            return false;
    }
    return true;
}

bool gct_slots_are_holders(const struct gct_context *context,
                           const struct gct_guarantees *guarantees)
{
    if (guarantees->design.is_declared || guarantees->logs_overwrites ||
        !gct_trace_has(context, GCT_EV_scan_process_reference))
        return false;
    gct_filter *filter = gct_scope_filter(&context->scope);
    gct_filter_add_kind(filter, GCT_EV_scan_process_reference);
    struct probe probe = {0};
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = probe_scans, .state = &probe});
    return probe.has_shared_slot && !probe.has_real_slot;
}
