/* Makes the passes over the trace that the tracker needs.
 *
 * A pass with a filter for fixed addresses is several times faster than one that reads every event.
 * It is enough unless a holder moves to an address that the filter lacks. The pass is then repeated
 * with that address, and after a few such attempts without a filter. */
#include "analyze/replay/life/tracker.h"

#define MAX_FILTERED_PASSES 3U

void gct_tracker_note_new_place(struct gct_tracker *tracker,
                                struct gct_tracked_reference *reference)
{
    uint64_t place = reference->is_inside_holder ? reference->slot : reference->holder;
    if (!tracker->missed || gct_any_value_within(tracker->filtered, place, place))
        return;
    if (tracker->missed->len < GCT_MAX_TRACKED_REFERENCES)
        g_array_append_val(tracker->missed, place);
    gct_tracker_drop(tracker, reference);
}

static void note_store(struct gct_tracker *tracker, const struct gct_event *event)
{
    tracker->has_unordered_stores |= !tracker->replay.model.guarantees->has_exact_order &&
                                     tracker->storing_thread != 0 &&
                                     tracker->storing_thread != event->thread;
    tracker->storing_thread = event->thread;
}

/* Returns false for nearly all the frequent events that concern neither a target nor a reference.
 * It runs for every event in the trace, so it hardly branches on the kind. */
static bool may_concern(void *user_data, const struct gct_event *event)
{
    /* For each frequent kind, the index of the field that has a size, or else NO_SIZE. */
    enum { NO_SIZE = 4 };
    static const uint8_t size_fields[GCT_KIND_LIMIT] = {
        [GCT_EV_alloc] = 2,
        [GCT_EV_copy] = 3,
        [GCT_EV_empty] = 1,
        [GCT_EV_wbarrier_range] = 2,
        [GCT_EV_snapshot_object] = 2,
        [GCT_EV_mark] = 2,
        [GCT_EV_pin] = 2,
        [GCT_EV_scan_begin] = 2,
        [GCT_EV_free] = NO_SIZE,
        [GCT_EV_use] = NO_SIZE,
        [GCT_EV_pin_stage] = NO_SIZE,
        [GCT_EV_gray_enqueue] = NO_SIZE,
        [GCT_EV_gray_dequeue] = NO_SIZE,
        [GCT_EV_scan_process_reference] = NO_SIZE,
        [GCT_EV_scan_root] = NO_SIZE,
        [GCT_EV_ptr_update] = NO_SIZE,
        [GCT_EV_wbarrier] = NO_SIZE,
        [GCT_EV_store] = NO_SIZE,
        [GCT_EV_walk_reference] = NO_SIZE,
    };
    struct gct_tracker *tracker = user_data;
    gct_scanners_note(&tracker->scanners, event);
    if (event->thread != tracker->storing_thread && gct_is_store(event->kind))
        note_store(tracker, event);
    const gct_value *fields = event->as.values;
    unsigned size_field = size_fields[event->kind];
    unsigned may = event->flags | (size_field == 0) |
                   ((size_field != NO_SIZE) & (fields[size_field].u > GCT_SIEVE_CELL_BYTES));
    for (size_t i = 0; i < 3; i++)
        may |= tracker->references.sieve[gct_sieve_cell(fields[i].u)];
    may |= (event->kind == GCT_EV_store) & tracker->references.sieve[gct_sieve_cell(fields[3].u)];
    return may != 0 || !tracker->uses_sieve;
}

static gct_filter *filter_for(const struct gct_context *context,
                              const struct gct_found_slots *slots,
                              struct gct_sorted_values addresses)
{
    static const enum gct_kind landmarks[] = {GCT_EV_handle_created, GCT_EV_handle_freed,
                                              GCT_EV_root_register,  GCT_EV_root_unregister,
                                              GCT_EV_snapshot_begin, GCT_EV_snapshot_end};
    gct_filter *filter = gct_replay_filter(&context->scope);
    gct_filter_add_sightings(filter);
    gct_filter_add_kind(filter, GCT_EV_wbarrier_range);
    for (size_t i = 0; i < G_N_ELEMENTS(landmarks); i++)
        gct_filter_add_landmark(filter, landmarks[i]);
    if (slots->lacks_holders)
        gct_filter_add_landmark(filter, GCT_EV_scan_begin);
    for (size_t i = 0; i < addresses.count; i++)
        gct_filter_add_address(filter, addresses.values[i]);
    return filter;
}

/* The pass has a filter unless `missed` is NULL. */
static void run_pass(struct gct_tracker *tracker, const struct gct_context *context,
                     const struct gct_guarantees *guarantees, const struct gct_found_slots *slots,
                     GArray *missed)
{
    tracker->replay = (struct gct_replay){
        .model = {guarantees, .changed = gct_tracker_note_change, .user_data = tracker},
        .inspect = gct_tracker_inspect,
        .wants = may_concern,
        .finish = gct_tracker_finish,
    };
    tracker->missed = missed;
    tracker->filtered = gct_sort_addresses(slots->addresses);
    tracker->uses_sieve =
        !missed && gct_can_identify_objects(guarantees) && !guarantees->unsized_sources;
    tracker->walked = g_hash_table_new(NULL, NULL);
    gct_range_set_init(&tracker->registered_roots, g_free);
    gct_reference_set_init(&tracker->references, &tracker->replay.watch,
                           g_array_copy(slots->addresses));
    tracker->client->begin(tracker);
    gct_model_init(&tracker->replay.model);
    gct_filter *filter = missed ? filter_for(context, slots, tracker->filtered) : NULL;
    gct_run_pass(context, gct_replay_consumer(&tracker->replay, context, filter));
    gct_model_clear(&tracker->replay.model);
    gct_reference_set_clear(&tracker->references);
    gct_range_set_clear(&tracker->registered_roots);
    g_hash_table_unref(tracker->walked);
}

bool gct_track_references(const struct gct_context *context,
                          const struct gct_guarantees *guarantees,
                          const struct gct_found_slots *slots,
                          const struct gct_tracker_client *client, void *client_state)
{
    g_autoptr(GArray) missed = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned passes = 0;; passes++) {
        bool may_filter = passes < MAX_FILTERED_PASSES && gct_can_filter_by_address(guarantees);
        g_autofree struct gct_tracker *tracker = g_new0(struct gct_tracker, 1);
        tracker->client = client;
        tracker->client_state = client_state;
        tracker->slots_are_holders = slots->slots_are_holders;
        tracker->needed_until = slots->last_entry;
        run_pass(tracker, context, guarantees, slots, may_filter ? missed : NULL);
        if (missed->len == 0)
            return !slots->is_partial && !tracker->has_given_up;
        g_array_append_vals(slots->addresses, missed->data, missed->len);
        g_array_set_size(missed, 0);
    }
}
