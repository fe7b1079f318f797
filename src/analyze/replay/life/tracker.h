/* The tracker, a replay that follows the references to a few targets from their first sighting to
 * their release. It moves a slot along with its holder, and weighs the evidence that a reference
 * still held its target's address when the target departed.
 *
 * A client says which target a sighting refers to and when a target departs. It is given each
 * reference that lasted until then. The replay watches only the addresses that slot_search.h has
 * found and the holders of the references, so its memory does not depend on the size of the heap.
 *
 * tracker_passes.c runs the replay, tracker.c takes its steps, tracker_sightings.c applies the
 * sightings, and tracker_phases.c draws conclusions from what a scan, a collection or a walk has
 * not shown. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_TRACKER_H
#define GCT_ANALYZE_REPLAY_LIFE_TRACKER_H

#include "analyze/replay/life/reference_set.h"
#include "analyze/replay/life/slot_search.h"
#include "analyze/replay/model/replay.h"

/* With more references than this, the tracker gives up the one that it saw longest ago. */
#define GCT_MAX_TRACKED_REFERENCES 1024U

struct gct_tracker;

struct gct_tracker_client {
    /* The replay may have to be repeated. This is called before each, to forget the last one. */
    void (*begin)(struct gct_tracker *tracker);
    /* Returns the target that the sighting's value refers to, or NULL if it is of no interest. */
    struct gct_target *(*target_of)(struct gct_tracker *tracker, const struct gct_step *step,
                                    const struct gct_sighting *sighting);
    /* Takes a reference to a departed target, at its release or at the end of the replay. */
    void (*report)(struct gct_tracker *tracker, const struct gct_tracked_reference *reference);
    /* These two are called before the tracker takes the same step or change. */
    void (*note_step)(struct gct_tracker *tracker, const struct gct_step *step);
    void (*note_change)(struct gct_tracker *tracker, enum gct_change change,
                        const struct gct_object *object, const struct gct_step *step);
    bool wants_passed_over; /* if not, references with that evidence are dropped early */
};

struct gct_tracker {
    const struct gct_tracker_client *client;
    void *client_state;
    bool slots_are_holders;
    /* After this entry, the replay stops once no reference is left. A client may change it. */
    uint64_t needed_until;

    struct gct_replay replay;
    struct gct_reference_set references;
    struct gct_scanners scanners;
    struct gct_sighting last_scan; /* this says more about its slot than the update that follows */
    uint64_t storing_thread;       /* the last thread that logged a store */
    bool has_unordered_stores;     /* several threads have, in a trace without exact order */
    struct gct_range_set registered_roots;
    GHashTable *walked; /* the watched addresses that the walk under way has reached */
    /* If the pass has a filter, these are its addresses and those that it should have had too. */
    struct gct_sorted_values filtered;
    GArray *missed;
    bool is_walking;
    bool uses_sieve;
    bool has_departure;        /* in the last step */
    bool has_given_up;         /* some reference was not followed, because there were too many */
    uint64_t tracing_ended_at; /* not 0 between the end of tracing and the next step */
    uint64_t updated_at; /* the collector has had time to update the slots for all earlier moves */
};

/* Runs the tracker, and may add to the addresses in `slots`. Returns false if there were too many
 * references to follow them all. */
bool gct_track_references(const struct gct_context *context,
                          const struct gct_guarantees *guarantees,
                          const struct gct_found_slots *slots,
                          const struct gct_tracker_client *client, void *client_state);

/* The client calls this when a target dies, or with `moved_to` when it moves away. */
void gct_tracker_depart(struct gct_tracker *tracker, struct gct_target *target,
                        const struct gct_step *step, uint64_t moved_to);

/* The client calls this when the step puts another object at a departed target's address. */
void gct_tracker_note_reuse(struct gct_tracker *tracker, const struct gct_target *target,
                            const struct gct_step *step);

/* Whether the step ends a complete walk that did not reach the address, which must be watched. */
bool gct_tracker_walk_missed(const struct gct_tracker *tracker, const struct gct_step *step,
                             uint64_t address);

/* Whether an update that writes the target's address means the target. It may instead mean an
 * object that is about to move there. */
bool gct_tracker_update_means(const struct gct_tracker *tracker, const struct gct_target *target);

static inline bool gct_has_departed(const struct gct_target *target)
{
    return target->departed_at != GCT_NO_ENTRY;
}

/* The rest is for the tracker's own files. */

/* Loops over the references. The body may release the current one, but no other. */
#define GCT_FOR_EACH_REFERENCE(tracker, reference)                                                \
    for (struct gct_tracked_reference *reference = g_queue_peek_head(&(tracker)->references.all), \
                                      *next_reference = NULL;                                     \
         reference &&                                                                             \
         (next_reference = reference->link.next ? reference->link.next->data : NULL, true);       \
         reference = next_reference)

/* Frees the reference, and reports it first if its target has departed. */
void gct_tracker_release(struct gct_tracker *tracker, struct gct_tracked_reference *reference,
                         enum gct_release release, uint64_t entry);
/* Frees the reference without reporting it. */
void gct_tracker_drop(struct gct_tracker *tracker, struct gct_tracked_reference *reference);
/* Records where the holder is and whether it is alive, unless that has been done. */
void gct_tracker_judge(const struct gct_tracker *tracker, struct gct_tracked_reference *reference);
/* Whether the reference cannot have changed without an event. */
bool gct_tracker_sees_all_writes(const struct gct_tracker *tracker,
                                 const struct gct_tracked_reference *reference);

/* Takes a reference whose holder has moved, and drops it if the pass cannot follow it there. */
void gct_tracker_note_new_place(struct gct_tracker *tracker,
                                struct gct_tracked_reference *reference);

/* The callbacks of the replay. */
void gct_tracker_inspect(void *user_data, const struct gct_step *step);
void gct_tracker_note_change(void *user_data, enum gct_change change,
                             const struct gct_object *object, const struct gct_step *step);
void gct_tracker_finish(void *user_data);

void gct_tracker_take_sighting(struct gct_tracker *tracker, const struct gct_step *step,
                               struct gct_sighting sighting);
void gct_tracker_take_phase(struct gct_tracker *tracker, const struct gct_step *step);
void gct_tracker_end_tracing(struct gct_tracker *tracker);

#endif
