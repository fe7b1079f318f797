/* The history of an object: a row for each event of its life, in order.
 *
 * A long-lived object is marked and scanned thousands of times. A folded history therefore counts
 * an event as a repeat of an earlier row with the same kind and slot. Folding starts afresh at each
 * of the object's first few moves, so that the rows show what happened at each address. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_HISTORY_H
#define GCT_ANALYZE_REPLAY_LIFE_HISTORY_H

#include "analyze/replay/life/occupants.h"
#include "analyze/replay/model/collector_state.h"

/* What an event means for the object. */
enum gct_life_action {
    GCT_LIFE_ALLOCATED,
    GCT_LIFE_DISCOVERED,          /* the event is the first to name it, and is no allocation */
    GCT_LIFE_COPIED_FROM_NOTHING, /* it began as the copy of an address that had no live object */
    GCT_LIFE_MOVED,
    GCT_LIFE_RESIZED,      /* in place */
    GCT_LIFE_COPIED_AGAIN, /* the address that it had left was copied a second time */
    GCT_LIFE_UNREACHABLE,  /* tracing ended, and it was not pinned, marked or moved */
    GCT_LIFE_AGED,         /* it survived a collection, which makes it old */
    GCT_LIFE_MAYBE_FREED,  /* its memory was freed, but perhaps before it arrived */
    GCT_LIFE_ENDED,

    /* The rest are mentions, which refer to the object without moving it or ending it. */
    GCT_LIFE_MENTIONED, /* the kind of the event says it all */
    GCT_LIFE_PROMOTED,
    GCT_LIFE_OVERWRITTEN, /* it is the old value of a store */
    GCT_LIFE_WALKED_FROM_ROOT,
    GCT_LIFE_WALKED_WEAKLY,
    GCT_LIFE_AFTER_FREE, /* the event names it although it has been freed */
    GCT_LIFE_EPHEMERON_KEY,
    GCT_LIFE_EPHEMERON_VALUE,
    GCT_LIFE_LINK_SET,
    GCT_LIFE_LINK_UPDATED,
    GCT_LIFE_LINK_RELEASED,
    GCT_LIFE_HANDLE_CREATED,
    GCT_LIFE_HANDLE_FREED,
    GCT_LIFE_NAMED_BY_FIELD /* of an event whose kind is not built in */
};

struct gct_life_event {
    uint64_t entry;
    uint64_t time_ns;
    uint64_t thread; /* 0 if it is unknown */
    unsigned kind;
    enum gct_life_action action;
    struct gct_cycle_position position;
    uint64_t address; /* of the object, after the event */

    uint64_t slot;   /* the slot, root or link that refers to the object, or 0 */
    uint64_t holder; /* the object that owns the slot, or 0 if none is known */
    uint64_t holder_vtable;
    uint64_t scanned_object; /* the holder if none is named and none contains the slot; or 0 */

    union {
        struct {
            uint64_t from;
            uint64_t to;
        } copy;                       /* for COPIED_FROM_NOTHING and COPIED_AGAIN */
        enum gct_departure departure; /* for ENDED */
        struct {
            uint64_t id;
            uint64_t kind;
        } handle;           /* for HANDLE_CREATED and HANDLE_FREED */
        uint64_t size;      /* for RESIZED, and for MOVED if the size changed; otherwise 0 */
        int64_t generation; /* for PROMOTED */
        unsigned field;     /* for NAMED_BY_FIELD: the index of the field */
    };
};

static inline struct gct_life_event gct_life_event_of(const struct gct_event *event,
                                                      enum gct_life_action action, uint64_t address)
{
    return (struct gct_life_event){.entry = event->entry,
                                   .time_ns = event->time_ns,
                                   .thread = event->thread,
                                   .kind = event->kind,
                                   .action = action,
                                   .address = address};
}

struct gct_history_row {
    struct gct_life_event first;
    uint64_t repeats;
    struct gct_life_event *last; /* the last of the repeats, or NULL if there is none */
    bool takes_repeats;
    bool takes_any_slot; /* it also counts events of its kind that have another slot */
};

struct gct_history {
    GArray *rows; /* of struct gct_history_row */
    bool folds;
    guint first_foldable; /* the rows before this one take no more repeats */
};

void gct_history_init(struct gct_history *history, bool folds);
void gct_history_clear(struct gct_history *history);

static inline struct gct_history_row *gct_history_row(const struct gct_history *history,
                                                      guint index)
{
    return &g_array_index(history->rows, struct gct_history_row, index);
}

void gct_history_add(struct gct_history *history, struct gct_life_event event);

/* Keeps later events from being folded into the rows so far. */
void gct_history_restart_folding(struct gct_history *history);

#endif
