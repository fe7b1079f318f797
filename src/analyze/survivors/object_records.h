/* The record that from_objects.c keeps for each object of the heap model, until its fate is known.
 */
#ifndef GCT_ANALYZE_SURVIVORS_OBJECT_RECORDS_H
#define GCT_ANALYZE_SURVIVORS_OBJECT_RECORDS_H

#include "analyze/profile/call_tracker.h"
#include "analyze/replay/model/replay.h"
#include "analyze/survivors/evidence.h"
#include "analyze/survivors/id_table.h"
#include "analyze/survivors/tally.h"
#include "base/numbering.h"

enum gct_record_list {
    GCT_LIST_YOUNG, /* a collection of the young objects can affect these */
    GCT_LIST_OLD,
    GCT_LIST_LEFT_BEHIND, /* young objects that a collection did not move; see from_objects.h */
    /* These were freed although no collection had found them dead. Unless the program goes on to
     * allocate or collect, that was its teardown. */
    GCT_LIST_JUST_FREED,
    GCT_RECORD_LISTS
};

struct gct_object_record {
    struct gct_id_link link;
    struct gct_object_birth birth;
    uint64_t address;
    uint64_t size;
    uint64_t weight;
    uint64_t kept_at;        /* the last entry that pinned, marked, moved or listed the object */
    struct gct_moment death; /* of one that was left behind */
    guint index;             /* in its list */
    uint8_t list;
    bool is_born_old : 1;
    bool has_moved : 1;
    bool has_survived : 1;
    bool is_promoted : 1;
    bool is_kept_at_end : 1; /* by one of the recorder's last collections, before any other */
    bool has_outlasted : 1;  /* a collection has ended, whether or not it examined the object */
    bool is_proven : 1;      /* by the latest full collection */
    bool was_unexamined : 1; /* a full collection may have kept it without saying so */
};

struct gct_object_follower {
    struct gct_replay replay;
    gct_survivors *result;
    const struct gct_survival_evidence *evidence;
    bool leaves_ends;
    bool weighs_samples; /* only the objects that have an `alloc_sample` get a record */
    struct gct_call_tracker calls;

    struct gct_id_table records;
    GPtrArray *lists[GCT_RECORD_LISTS];
    gct_keyed_array threads;
    struct gct_moment now;
    bool is_over; /* the teardown has begun */
    bool has_every_young;
    bool has_every_old;

    /* These serve a trace that has only moves, and all but the first describe the current pause. */
    struct gct_address_range nursery; /* encloses all that a minor pause has moved away from */
    const struct gct_pause *pause;
    bool has_collected;
    bool has_snapshot;
    GArray *listed; /* the addresses in that snapshot */
};

bool gct_is_old_object(const struct gct_object *object);

/* Returns NULL if `object` is NULL or has no record. */
struct gct_object_record *gct_record_of(const struct gct_object_follower *follower,
                                        const struct gct_object *object);

void gct_record_enter_list(struct gct_object_follower *follower, struct gct_object_record *record,
                           enum gct_record_list list);

void gct_record_change_list(struct gct_object_follower *follower, struct gct_object_record *record,
                            enum gct_record_list list);

/* Tallies the fate of the object, and frees its record. */
void gct_record_end_life(struct gct_object_follower *follower, struct gct_object_record *record,
                         bool has_died);

/* Ends every life without a death. With `is_lost`, the objects' fates count as unproven. */
void gct_records_end_all(struct gct_object_follower *follower, bool is_lost);

/* Call this where the trace stops showing what happens to the objects. */
void gct_records_forget_all(struct gct_object_follower *follower);

/* Call this before a review. It forgets the records if the budget of work is spent. */
void gct_records_limit_reviews(struct gct_object_follower *follower, uint64_t entry,
                               bool includes_old);

/* The program has gone on, so the objects that it has just freed have died. */
void gct_records_confirm_frees(struct gct_object_follower *follower);

/* Notes that the collection which ends at `entry` has examined and kept the object. */
void gct_record_keep(struct gct_object_follower *follower, struct gct_object_record *record,
                     uint64_t entry, bool is_now_old);

/* `shows_old` says whether the trace has shown the collection's old survivors. */
void gct_records_end_collection(struct gct_object_follower *follower, const struct gct_event *event,
                                bool is_full, bool shows_old);

#endif
