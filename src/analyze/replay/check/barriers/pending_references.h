/* The references that a collector has yet to scan, for the rules about barriers. The table follows
 * each one while its holder and its value move, and notes the scans of the holder. Unlike
 * reference_table.h, it keeps a reference only until the collection that has to scan it.
 *
 * A collector seems to have overlooked a reference if the value is lost and the trace has no scan
 * of the slot. That alone proves nothing. The program may have put a null or a number into the
 * slot, and most collectors log neither such a store nor the scan of such a slot. So the table also
 * knows whether the trace would have shown one of the two: see gct_is_proven_overlooked. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_BARRIERS_PENDING_REFERENCES_H
#define GCT_ANALYZE_REPLAY_CHECK_BARRIERS_PENDING_REFERENCES_H

#include "analyze/replay/check/findings.h"

/* An object that the table follows. An entry is 0 if there has been no such event. */
struct gct_followed_object {
    uint64_t id;
    uint64_t address;
    uint64_t previous_address; /* from before its last move, or 0 */
    uint64_t scanned_at;       /* the last scan of the whole object */
    uint64_t slot_scanned_at;  /* the last scan of any one of its slots */
    uint64_t stored_at;        /* the last store into it that is in the table */
    uint64_t found_at;  /* the last scan that found it in a slot that could be any holder's */
    uint64_t shrunk_at; /* the last move that made it smaller, and so may have cut slots off */
    bool is_needed;     /* used only within gct_pending_filter */
};

/* Identifies a slot in a way that does not change when objects move. */
struct gct_slot_key {
    enum gct_slot_kind {
        GCT_SLOT_IN_OBJECT, /* `owner` is the object's id, and `position` is the offset in it */
        GCT_SLOT_ELSEWHERE, /* `position` is the slot's address */
        GCT_SLOT_UNKNOWN    /* `owner` is the holder's id, and `position` is the value's id */
    } kind;
    uint64_t owner;
    uint64_t position;
};

/* The store or scan that shows a reference. */
struct gct_slot_event {
    uint64_t entry;
    uint64_t slot;
    unsigned event_kind;
};

static inline struct gct_slot_event gct_slot_event_of(const struct gct_step *step)
{
    return (struct gct_slot_event){step->event->entry, step->slot, step->event->kind};
}

struct gct_pending_reference {
    uint64_t entry; /* of the event that showed it */
    uint64_t epoch; /* the last phase event before that one */
    struct gct_slot_key place;
    struct gct_followed_object *holder;
    struct gct_followed_object *value;
    uint64_t slot; /* as it was logged, or 0 */
    uint16_t event_kind;
    uint8_t waits;    /* how many collections have let it pass */
    bool is_doubtful; /* a sound collector may have had no reason to scan the slot */
};

#define GCT_PENDING_FILTER_WORDS 2048U

struct gct_pending_references {
    struct gct_findings *findings;
    GHashTable *by_place; /* from a struct gct_slot_key to its reference */
    GHashTable *objects;  /* from an id to its struct gct_followed_object */

    guint prune_at;     /* with this many objects, those that have been freed are removed */
    GArray *overlooked; /* of struct gct_finding; used only within gct_pending_filter */
    bool needs_pruning;
    bool is_used; /* either table may have a member */
    /* A bit for the hash of each place and id in the two tables. Most events are about neither, and
     * this saves their look-ups. */
    uint64_t filter[GCT_PENDING_FILTER_WORDS];

    /* What the trace has shown of the way in which the collector logs its scans. */
    bool logs_null_scans;
    bool omits_slots;        /* some scans name no slot */
    bool scans_single_slots; /* it has come back to a slot without a `scan_begin` of the holder */

    /* An epoch is the time between two phase events. It is contested if it has a store, and stores
     * or scans by more than one thread. */
    struct gct_epoch {
        uint64_t start;
        uint64_t thread;
        bool has_store;
        bool has_other_thread;
    } epoch;
    uint64_t contested_before; /* no epoch that starts here or later is contested */
};

void gct_pending_init(struct gct_pending_references *references, struct gct_findings *findings);
void gct_pending_clear(struct gct_pending_references *references);
void gct_pending_remove_all(struct gct_pending_references *references);

/* Adds the reference that a store or scan shows, in place of any other in that slot. */
struct gct_pending_reference *gct_pending_add(struct gct_pending_references *references,
                                              struct gct_slot_event shown_by,
                                              const struct gct_object *holder,
                                              const struct gct_object *value);

/* Returns the reference in this slot, or NULL. The holder may be NULL, and only saves a search. */
struct gct_pending_reference *gct_pending_find(const struct gct_pending_references *references,
                                               uint64_t slot, const struct gct_object *holder);
void gct_pending_remove(struct gct_pending_references *references,
                        struct gct_pending_reference *reference);

/* Calls `keep` for each reference, and removes those for which it returns false. It also
 * removes those whose holder has shrunk since they were seen. */
void gct_pending_filter(struct gct_pending_references *references,
                        bool (*keep)(void *user_data, struct gct_pending_reference *reference),
                        void *user_data);

/* `keep` calls this to report its reference. The findings are added after the last call of `keep`,
 * with the oldest reference first. */
void gct_pending_report(struct gct_pending_references *references,
                        const struct gct_finding *finding);

/* Removes the reference that a store overwrites. The holder may be NULL. */
void gct_pending_note_store(struct gct_pending_references *references, const struct gct_step *step,
                            const struct gct_object *holder);

/* Notes the scan of a slot, whose holder may be NULL. Returns the reference in it, or NULL. */
struct gct_pending_reference *gct_pending_note_slot_scan(struct gct_pending_references *references,
                                                         const struct gct_step *step,
                                                         const struct gct_object *holder);
/* Takes a `scan_begin`, or an `ephemeron_ref`, which shows that the table is being scanned. */
void gct_pending_note_object_scan(struct gct_pending_references *references,
                                  const struct gct_step *step);

/* Takes a `dislink` event, which shows that its slot is weak, and removes the reference there. */
void gct_pending_note_weak_link(struct gct_pending_references *references,
                                const struct gct_step *step);

/* Follows a move. If `may_be_added` is true, a reference to the object may still be added by the
 * address that it has left, until the next call of gct_pending_filter. */
void gct_pending_note_move(struct gct_pending_references *references, const struct gct_step *step,
                           bool may_be_added);

bool gct_is_followed(const struct gct_pending_references *references,
                     const struct gct_object *object);

/* Returns the object as the model has it now, or NULL if it has been freed. */
const struct gct_object *gct_find_followed(const struct gct_pending_references *references,
                                           const struct gct_followed_object *followed);

/* Whether a scan after the entry `since` may have covered the reference's slot. */
bool gct_may_have_been_scanned(const struct gct_pending_references *references,
                               const struct gct_pending_reference *reference, uint64_t since);

/* Whether other threads may have stored or scanned at the same time as the reference's event. */
static inline bool gct_is_contested(const struct gct_pending_references *references,
                                    const struct gct_pending_reference *reference)
{
    return reference->epoch < references->contested_before;
}

/* For a reference whose value is lost, and of whose slot the trace has no scan: whether the trace
 * proves that the collector is at fault. */
bool gct_is_proven_overlooked(const struct gct_pending_references *references,
                              const struct gct_pending_reference *reference);

/* Returns a finding about a reference that the current collection has overlooked. */
struct gct_finding gct_finding_about_reference(const struct gct_pending_references *references,
                                               const struct gct_pending_reference *reference,
                                               enum gct_check_rule rule,
                                               enum gct_violation violation);

#endif
