/* Reviews the records at the end of a collection; see review_by_steps.h. */
#include "analyze/survivors/review_by_steps.h"

static void judge(struct gct_object_follower *follower, struct gct_object_record *record,
                  const struct gct_collection_state *collection, uint64_t entry, bool is_full)
{
    const struct gct_heap_model *model = &follower->replay.model;
    const struct gct_object *object =
        gct_map_still_at(&model->objects, record->address, record->link.id);
    if (!object || gct_is_dead(model, object)) {
        gct_record_end_life(follower, record, object != NULL);
        return;
    }
    /* Some objects are kept without an event, such as those that were marked early. */
    bool has_generation = object->generation != GCT_NO_GENERATION;
    bool is_immortal = object->flags & GCT_OBJECT_IMMORTAL;
    bool is_examined = is_full ? has_generation || is_immortal : object->generation == 0;
    bool is_kept = record->kept_at > collection->begin_entry ||
                   (is_examined && record->link.id < collection->begin_entry &&
                    !(object->flags & GCT_OBJECT_UNTRACED) && gct_is_alive(model, object));
    record->has_outlasted = true;
    /* The collector traces this object but does not give its age, so promotions are unknown. */
    if (is_kept && !has_generation && !is_immortal)
        follower->result->has_generations = false;
    if (is_full)
        record->is_proven = is_kept;
    if (is_kept && is_immortal) {
        gct_record_keep(follower, record, entry, false);
        gct_record_change_list(follower, record, GCT_LIST_OLD);
    } else if (is_kept) {
        gct_record_keep(follower, record, entry, gct_is_old_object(object));
    } else if (record->list == GCT_LIST_YOUNG && gct_is_old_object(object)) {
        /* It was promoted after the end of the collection that kept it. */
        record->is_promoted = record->has_survived;
        gct_record_change_list(follower, record, GCT_LIST_OLD);
    }
}

void gct_review_collection(struct gct_object_follower *follower, const struct gct_event *end)
{
    const struct gct_collector_state *collector = &follower->replay.model.collector;
    const struct gct_collection_state *collection = gct_current_collection(collector);
    uint8_t generation = gct_generation_collected(collector, end->as.collection_end.generation);
    if (!collection->is_open || !collection->saw_begin || generation != collection->generation)
        return;
    gct_records_confirm_frees(follower);
    bool is_full = !follower->evidence->guarantees.has_generations ||
                   generation >= follower->evidence->guarantees.oldest_generation;
    bool includes_old = is_full || generation > 0;
    gct_records_limit_reviews(follower, end->entry, includes_old);
    for (guint i = includes_old ? follower->lists[GCT_LIST_OLD]->len : 0; i-- > 0;)
        judge(follower, follower->lists[GCT_LIST_OLD]->pdata[i], collection, end->entry, is_full);
    for (guint i = follower->lists[GCT_LIST_YOUNG]->len; i-- > 0;)
        judge(follower, follower->lists[GCT_LIST_YOUNG]->pdata[i], collection, end->entry, is_full);
    gct_records_end_collection(follower, end, is_full, true);
}
