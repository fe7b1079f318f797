/* The records of allocations, collections, handles and snapshots. */
#include "read/mlpd/layouts.h"
#include "read/mlpd/objects.h"

static void skip_pairs(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record,
                       gct_mlpd_item_taker *take, uint32_t count)
{
    record->items = in->next;
    record->item_count = count;
    record->take_item = take;
    if (count > 0 && !gct_mlpd_skip_many_numbers(in, 2ULL * count))
        gct_mlpd_skip_numbers(in, 2ULL * count);
}

void gct_mlpd_take_allocation(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_alloc);
    PUT(event, alloc, vtable, gct_mlpd_take_pointer(in));
    PUT(event, alloc, obj, take_object(in));
    PUT(event, alloc, size, gct_mlpd_take_size(in));
    if (record->tag == 0x10)
        gct_mlpd_take_stack(in, record);
}

void gct_mlpd_take_phase(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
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

static void take_move(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                      struct gct_event *event)
{
    (void)record;
    begin(event, GCT_EV_copy);
    PUT(event, copy, from, gct_mlpd_take_object(in));
    PUT(event, copy, to, gct_mlpd_take_object(in));
}

void gct_mlpd_take_moves(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    begin(&record->event, GCT_EV_copy);
    uint32_t addresses = take_count(in);
    require(in, addresses % 2 == 0);
    record->has_head = false;
    in->has_met_object |= addresses > 0;
    skip_pairs(in, record, take_move, addresses / 2);
}

void gct_mlpd_take_handle(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    bool is_made = record->tag == 0x41 || record->tag == 0x61;
    begin(event, is_made ? GCT_EV_handle_created : GCT_EV_handle_freed);
    PUT(event, handle_created, handle_kind, gct_mlpd_take_unsigned(in));
    PUT(event, handle_created, handle, gct_mlpd_take_size(in));
    if (is_made) {
        PUT(event, handle_created, obj, take_object(in));
        PUT(event, handle_created, stack, 0);
    } else {
        PUT(event, handle_freed, stack, 0);
    }
    if (record->tag >= 0x61)
        gct_mlpd_take_stack(in, record);
}

/* The event's `offset` is only the difference from the previous reference. The pass adds these
 * up. */
static void take_reference(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                           struct gct_event *event)
{
    begin(event, GCT_EV_snapshot_reference);
    PUT(event, snapshot_reference, obj, record->event.as.snapshot_object.obj);
    PUT(event, snapshot_reference, offset, gct_mlpd_take_unsigned(in));
    PUT(event, snapshot_reference, value, gct_mlpd_take_object(in));
}

void gct_mlpd_take_heap_object(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_event *event = &record->event;
    begin(event, GCT_EV_snapshot_object);
    PUT(event, snapshot_object, obj, take_object(in));
    PUT(event, snapshot_object, vtable, gct_mlpd_take_pointer(in));
    PUT(event, snapshot_object, size, gct_mlpd_take_size(in));
    if (since(in, 16))
        PUT(event, snapshot_object, generation, gct_mlpd_take_byte(in));
    /* A record of size 0 only adds references to the object before it. */
    record->has_head = event->as.snapshot_object.size > 0;
    skip_pairs(in, record, take_reference, take_count(in));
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

void gct_mlpd_take_roots(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    begin(&record->event, GCT_EV_snapshot_root);
    uint32_t count = take_count(in);
    if (!since(in, 15))
        PUT(&record->event, snapshot_root, major_count, gct_mlpd_take_unsigned(in));
    in->has_met_object |= count > 0;
    gct_mlpd_skip_items(in, record, take_root, count);
}
