/* Keeps the records in their lists, and tallies their fates; see object_records.h. */
#include "analyze/survivors/object_records.h"

bool gct_is_old_object(const struct gct_object *object)
{
    return object->generation > 0 && object->generation != GCT_NO_GENERATION &&
           !(object->flags & GCT_OBJECT_AGE_UNKNOWN);
}

struct gct_object_record *gct_record_of(const struct gct_object_follower *follower,
                                        const struct gct_object *object)
{
    return object ? gct_id_table_find(&follower->records, object->id) : NULL;
}

void gct_record_enter_list(struct gct_object_follower *follower, struct gct_object_record *record,
                           enum gct_record_list list)
{
    record->list = (uint8_t)list;
    record->index = follower->lists[list]->len;
    g_ptr_array_add(follower->lists[list], record);
}

static void leave_list(struct gct_object_follower *follower, const struct gct_object_record *record)
{
    GPtrArray *list = follower->lists[record->list];
    ((struct gct_object_record *)list->pdata[list->len - 1])->index = record->index;
    g_ptr_array_remove_index_fast(list, record->index);
}

void gct_record_change_list(struct gct_object_follower *follower, struct gct_object_record *record,
                            enum gct_record_list list)
{
    leave_list(follower, record);
    gct_record_enter_list(follower, record, list);
}

void gct_record_end_life(struct gct_object_follower *follower, struct gct_object_record *record,
                         bool has_died)
{
    const struct gct_amount amount = gct_amount_of(record->size, record->weight);
    struct gct_fates fates = {.allocated = amount};
    bool is_left_behind = record->list == GCT_LIST_LEFT_BEHIND;
    has_died |= is_left_behind;
    if (record->has_survived) {
        fates.survived = amount;
    } else if (record->was_unexamined) {
        fates.unseen = amount;
        if (!follower->result->estimates_unseen)
            fates.undecided = amount;
    } else if (!has_died || record->is_kept_at_end) {
        fates.undecided = amount;
    }
    if (record->is_promoted)
        fates.promoted = amount;
    if (!has_died && record->has_outlasted && !follower->leaves_ends)
        *(record->is_proven ? &fates.live : &fates.unproven) = amount;
    gct_tally_life(follower->result->tally, &record->birth, &fates);
    if (!follower->leaves_ends && (has_died || record->has_outlasted))
        gct_tally_age(&record->birth, is_left_behind ? record->death : follower->now, amount.bytes,
                      !has_died);
    leave_list(follower, record);
    gct_id_table_remove(&follower->records, &record->link);
}

void gct_records_end_all(struct gct_object_follower *follower, bool is_lost)
{
    for (enum gct_record_list list = 0; list < GCT_RECORD_LISTS; list++) {
        for (guint i = follower->lists[list]->len; i-- > 0;) {
            struct gct_object_record *record = follower->lists[list]->pdata[i];
            record->is_proven &= !is_lost;
            record->has_outlasted |= is_lost;
            gct_record_end_life(follower, record, false);
        }
    }
}

void gct_records_forget_all(struct gct_object_follower *follower)
{
    gct_records_end_all(follower, true);
    follower->has_every_young = follower->has_every_old = false;
}

void gct_records_limit_reviews(struct gct_object_follower *follower, uint64_t entry,
                               bool includes_old)
{
    size_t count = follower->lists[GCT_LIST_YOUNG]->len +
                   (includes_old ? follower->lists[GCT_LIST_OLD]->len : 0);
    if (!gct_tally_may_review(follower->result->tally, entry, count))
        gct_records_forget_all(follower);
}

void gct_records_confirm_frees(struct gct_object_follower *follower)
{
    for (guint i = follower->lists[GCT_LIST_JUST_FREED]->len; i-- > 0;)
        gct_record_end_life(follower, follower->lists[GCT_LIST_JUST_FREED]->pdata[i], true);
}

static void note_survival(const struct gct_object_follower *follower,
                          struct gct_object_record *record, uint64_t entry, bool is_promoted)
{
    bool counts = entry < follower->evidence->survival_end;
    record->has_survived |= counts;
    record->is_promoted |= counts && is_promoted;
    record->is_kept_at_end |= !counts;
}

void gct_record_keep(struct gct_object_follower *follower, struct gct_object_record *record,
                     uint64_t entry, bool is_now_old)
{
    bool is_promoted = is_now_old && record->list != GCT_LIST_OLD;
    gct_tally_kept(follower->result->tally, &record->birth, record->size, record->weight,
                   is_promoted, false);
    note_survival(follower, record, entry, is_promoted);
    if (is_promoted)
        gct_record_change_list(follower, record, GCT_LIST_OLD);
}

void gct_records_end_collection(struct gct_object_follower *follower, const struct gct_event *event,
                                bool is_full, bool shows_old)
{
    gct_survivors *result = follower->result;
    bool is_complete = is_full ? shows_old && follower->has_every_old && !follower->leaves_ends
                               : follower->has_every_young;
    gct_tally_collection(result->tally, event->entry, is_full, is_complete);
    follower->has_every_young = true;
    follower->now.collections++;
    result->collections += event->entry < follower->evidence->survival_end;
    if (is_full && shows_old && !follower->leaves_ends) {
        result->knows_live = true;
        result->live_at_ns = event->time_ns;
    }
}
