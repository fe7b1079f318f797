/* Reviews the records at the end of a pause; see review_by_moves.h. */
#include "analyze/survivors/review_by_moves.h"

static void widen_nursery(struct gct_object_follower *follower, uint64_t address)
{
    struct gct_address_range *nursery = &follower->nursery;
    uint64_t start = nursery->size > 0 ? MIN(nursery->start, address) : address;
    uint64_t last = nursery->size > 0 ? MAX(gct_range_end(*nursery) - 1, address) : address;
    *nursery = gct_range_of(start, last - start + 1);
}

void gct_record_note_kept(struct gct_object_follower *follower, struct gct_object_record *record,
                          uint64_t entry)
{
    record->kept_at = entry;
    if (record->list != GCT_LIST_LEFT_BEHIND)
        return;
    /* So it was pinned by the collection that left it behind. */
    record->has_survived |= record->death.collections < follower->result->collections;
    gct_record_change_list(follower, record, GCT_LIST_YOUNG);
}

void gct_record_note_move(struct gct_object_follower *follower, struct gct_object_record *record,
                          const struct gct_step *step)
{
    /* An object that a minor collection moves was young, even if it seemed to be promoted. */
    if (follower->pause && gct_is_minor_pause(follower->pause) && record->list == GCT_LIST_OLD &&
        !record->is_born_old) {
        record->is_promoted = false;
        gct_record_change_list(follower, record, GCT_LIST_YOUNG);
    }
    record->has_moved = true;
    gct_record_note_kept(follower, record, step->event->entry);
}

static void review_old_after_moves(struct gct_object_follower *follower,
                                   struct gct_object_record *record, uint64_t entry)
{
    bool is_kept = record->kept_at > follower->pause->entry;
    record->has_outlasted = true;
    record->is_proven = follower->has_snapshot ? is_kept : record->is_proven;
    if (is_kept)
        gct_record_keep(follower, record, entry, true);
    else if (follower->has_snapshot)
        gct_record_end_life(follower, record, true);
    else if (entry < follower->evidence->survival_end)
        record->was_unexamined = true;
    else
        record->is_kept_at_end = true;
}

static void review_young_after_moves(struct gct_object_follower *follower,
                                     struct gct_object_record *record, uint64_t entry)
{
    if (record->kept_at > follower->pause->entry) {
        record->has_outlasted = true;
        record->is_proven = follower->has_snapshot;
        gct_record_keep(follower, record, entry,
                        record->has_moved &&
                            !gct_range_contains(follower->nursery, record->address));
    } else if (record->link.id < follower->pause->entry) {
        record->death = follower->now;
        gct_record_change_list(follower, record, GCT_LIST_LEFT_BEHIND);
    }
}

/* The last moves may follow the end of the collection and the snapshot, so this waits for the end
 * of the pause. */
static void review_pause(struct gct_object_follower *follower, const struct gct_event *end)
{
    const struct gct_object_map *objects = &follower->replay.model.objects;
    bool is_full = !gct_is_minor_pause(follower->pause);
    follower->has_snapshot &= is_full;
    gct_records_limit_reviews(follower, end->entry, is_full);
    for (guint i = 0; follower->has_snapshot && i < follower->listed->len; i++) {
        const struct gct_object *object =
            gct_map_at(objects, g_array_index(follower->listed, uint64_t, i));
        struct gct_object_record *record = gct_record_of(follower, object);
        if (record && record->address == object->extent.start)
            gct_record_note_kept(follower, record, end->entry);
    }
    for (guint i = is_full ? follower->lists[GCT_LIST_OLD]->len : 0; i-- > 0;)
        review_old_after_moves(follower, follower->lists[GCT_LIST_OLD]->pdata[i], end->entry);
    for (guint i = follower->lists[GCT_LIST_YOUNG]->len; i-- > 0;)
        review_young_after_moves(follower, follower->lists[GCT_LIST_YOUNG]->pdata[i], end->entry);
    gct_records_end_collection(follower, end, is_full, follower->has_snapshot);
}

void gct_follow_pause(struct gct_object_follower *follower, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_world_stopping:
        follower->pause = gct_pause_before(follower->evidence, event->entry + 1);
        if (follower->pause && follower->pause->entry != event->entry)
            follower->pause = NULL;
        follower->has_collected = follower->has_snapshot = false;
        g_array_set_size(follower->listed, 0);
        break;
    case GCT_EV_copy:
        if (follower->pause && gct_is_minor_pause(follower->pause))
            widen_nursery(follower, event->as.copy.from);
        break;
    case GCT_EV_collection_end:
        follower->has_collected = true;
        break;
    case GCT_EV_snapshot_object:
        g_array_append_val(follower->listed, event->as.snapshot_object.obj);
        break;
    case GCT_EV_snapshot_end:
        follower->has_snapshot = follower->listed->len > 0;
        break;
    case GCT_EV_world_restarted:
        if (follower->pause && follower->has_collected)
            review_pause(follower, event);
        follower->pause = NULL;
        break;
    default:
        break;
    }
}
