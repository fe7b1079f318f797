/* A table of references, such as slots, weak links or handles, and of the objects that they hold.
 *
 * A reference has a *holder*, which is the object that it belongs to, unless it is a root or a
 * handle. Its *target* is the object that it points to. The table knows both by their identity, so
 * a reference inside an object moves with it, and a newer object at the same address is never
 * mistaken for the target. The table only keeps these relations. stale_references.h judges them. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REFERENCE_TABLE_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_REFERENCE_TABLE_H

#include "analyze/replay/check/violations.h"
#include "analyze/replay/model/object_map.h"

/* A place in at most one queue, from which its owner can be removed in constant time. */
struct gct_membership {
    GList link; /* `data` is the owner */
    GQueue *queue;
};

/* Leaves the present queue, if any, and joins the tail of `queue` unless that is NULL. */
void gct_join_queue(struct gct_membership *member, GQueue *queue);

/* How a target was lost. */
struct gct_target_loss {
    enum gct_target_fate fate;
    uint8_t generation; /* of the target */
    uint64_t entry;
    uint64_t shown_at; /* the move or free that showed the loss, and its time; or 0 */
    uint64_t shown_ns;
    /* The beginning of the collection that moved the target or found it dead. It is GCT_NO_ENTRY if
     * no collection is known to have done so. */
    uint64_t collection_began_at;
    struct gct_collection_id collection;
    uint64_t target_id;
    uint64_t address; /* that the target had before */
    uint64_t vtable;
};

/* An object that is a holder, a target, or both. */
struct gct_tracked_object {
    uint64_t id;
    uint64_t address; /* 0 if only an address that it has left is known */
    GQueue held;      /* the references that it holds */
    GQueue incoming;  /* the references to it, with the doubtful ones last */
    GQueue dangling;  /* those of `held` that are stale, and matter if this object proves to live */
    struct gct_membership schedule; /* says when it is to be examined next */
    struct gct_target_loss *loss;   /* a move or a free that has not been examined yet, or NULL */

    /* The rest are the last entries at which these things happened, or 0. The first is a write
     * that may have changed any of its slots, or GCT_NO_ENTRY if they are never certain. */
    uint64_t unknown_write_at;
    uint64_t moved_at;
    uint64_t outside_store_at;        /* a store into a slot that it owns but does not contain */
    uint64_t scanned_without_slot_at; /* a scan of one of its slots, without saying which */
    uint64_t found_without_slot_at;   /* such a scan of another object that found this one */
    uint64_t found_without_holder_at; /* a scan that found it, and named no slot or holder */
};

/* Names a reference by its offset in the object that contains it. If `container` is NULL, `offset`
 * is a bare address or the number of a handle. */
struct gct_place {
    struct gct_tracked_object *container;
    uint64_t offset;
};

struct gct_reference {
    struct gct_place place;
    struct gct_tracked_object *holder; /* may be NULL */
    struct gct_tracked_object *target; /* NULL if the reference is stale or `is_ignored` */
    struct gct_target_loss *loss;      /* NULL unless the reference is stale */
    uint64_t value;                    /* the address that it was last seen to hold */
    uint64_t set_at;
    uint64_t visited_at; /* the last entry that set, scanned or updated it */
    uint32_t thread;     /* the low bits of the thread that logged `set_at` */
    bool has_followed;   /* it has been found to follow a move, and has not been visited since */
    bool is_doubtful;    /* it may have ceased to exist without an event */
    bool is_ignored;     /* the place is a weak link, which the rule weak-follows judges */
    GList in_holder;
    struct gct_membership peers; /* the target's `incoming`, or the stale ones of the same value */
    struct gct_membership wait;  /* says what would prove that a stale reference matters */
};

static inline void gct_note_visit(struct gct_reference *reference, uint64_t entry)
{
    reference->visited_at = entry;
    reference->has_followed = false;
}

/* The stale references that hold one address, with the oldest first. */
struct gct_stale_address {
    GQueue references;
    uint64_t reused_at; /* the last arrival of an object at the address, or 0 */
};

#define GCT_TRACKED_BUCKETS 16384U

struct gct_reference_table {
    GHashTable *objects;    /* from an id to a struct gct_tracked_object */
    GHashTable *references; /* a set, keyed by place */
    GHashTable *stale;      /* from an address to a struct gct_stale_address */
    size_t stale_count;     /* of those addresses */
    /* How many tracked objects there are for each remainder of an id. Every move and free asks for
     * its object, and this answers most of them if few objects are tracked. */
    uint32_t buckets[GCT_TRACKED_BUCKETS];
};

void gct_reference_table_init(struct gct_reference_table *table);
void gct_reference_table_clear(struct gct_reference_table *table);

static inline bool gct_may_be_tracked(const struct gct_reference_table *table,
                                      const struct gct_object *object)
{
    return table->buckets[object->id % GCT_TRACKED_BUCKETS] > 0;
}

/* Returns the record of an object, or NULL if it has none or `object` is NULL. */
static inline struct gct_tracked_object *gct_find_tracked(const struct gct_reference_table *table,
                                                          const struct gct_object *object)
{
    return object && gct_may_be_tracked(table, object)
               ? g_hash_table_lookup(table->objects, GCT_KEY(object->id))
               : NULL;
}

/* Returns the record of an object, and makes one if there is none. */
struct gct_tracked_object *gct_track(struct gct_reference_table *table,
                                     const struct gct_object *object);

/* Frees the record, and removes every reference that it holds or that points to it. */
void gct_untrack(struct gct_reference_table *table, struct gct_tracked_object *tracked);

struct gct_reference *gct_find_reference(const struct gct_reference_table *table,
                                         struct gct_place place);

/* Adds a copy of `reference` to the table, in place of any at the same place. */
struct gct_reference *gct_add_reference(struct gct_reference_table *table,
                                        const struct gct_reference *reference);

/* Does nothing if `reference` is NULL. */
void gct_remove_reference(struct gct_reference_table *table, struct gct_reference *reference);

/* Removes each reference in a queue of the table's. */
void gct_remove_references(struct gct_reference_table *table, GQueue *references);

/* Parts a reference from its target, and files it under the address that it still holds. */
void gct_make_stale(struct gct_reference_table *table, struct gct_reference *reference,
                    const struct gct_target_loss *loss);

/* Returns NULL if no stale reference holds this address. */
static inline struct gct_stale_address *gct_find_stale(const struct gct_reference_table *table,
                                                       uint64_t address)
{
    return table->stale_count > 0 ? g_hash_table_lookup(table->stale, GCT_KEY(address)) : NULL;
}

#endif
