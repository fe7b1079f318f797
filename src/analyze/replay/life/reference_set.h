/* The references that a replay is following, by slot and by holder. The set also keeps the replay's
 * watch on their holders as those move. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_REFERENCE_SET_H
#define GCT_ANALYZE_REPLAY_LIFE_REFERENCE_SET_H

#include "analyze/replay/life/reference.h"
#include "analyze/replay/model/watch.h"

/* The stay of an object that references point to. It is shared, as a GLib reference-counted box. */
struct gct_target {
    uint64_t address;
    uint64_t arrived_at;  /* this may lie ahead, since a collector may update slots before a move */
    uint64_t departed_at; /* GCT_NO_ENTRY until it has died or moved away */
    uint64_t moved_to;    /* 0 unless it has moved away */
};

struct gct_tracked_reference {
    GList link; /* in the set's `all` */
    struct gct_target *target;
    struct gct_reference_facts facts;
    uint64_t slot; /* where the slot and the holder are now */
    uint64_t holder;
    uint64_t last_seen_at;
    uint64_t awaited_since; /* where a scan of the holder began that has not shown it yet, or 0 */
    uint32_t last_seen_by_thread;
    bool is_inside_holder;
    bool is_judged;   /* the slot and the holder in `facts` are final */
    bool is_doubtful; /* a write may have been missed even if all writes are logged */
};

#define GCT_SIEVE_CELLS 65536U
#define GCT_SIEVE_CELL_BYTES 256U

struct gct_reference_set {
    GQueue all; /* the reference that was seen longest ago is first */
    GHashTable *by_slot;
    GHashTable *by_handle;
    GHashTable *by_holder; /* to a GPtrArray */
    struct gct_watch *watch;
    GArray *watched; /* of uint64_t, sorted, with an address once for each reason to watch it */
    /* A filter that lets a pass skip most events. If the cell of an address is clear, nothing of
     * interest lies there or in the next GCT_SIEVE_CELL_BYTES bytes. Cells are never cleared again,
     * which costs only time. */
    uint8_t sieve[GCT_SIEVE_CELLS];
};

/* Takes over `addresses`, an array of uint64_t, which stay in the watch throughout. */
void gct_reference_set_init(struct gct_reference_set *set, struct gct_watch *watch,
                            GArray *addresses);
/* The set must be empty. */
void gct_reference_set_clear(struct gct_reference_set *set);

/* The slot must not have a reference in the set already. */
void gct_reference_set_add(struct gct_reference_set *set, struct gct_tracked_reference *reference);
void gct_reference_set_remove(struct gct_reference_set *set,
                              struct gct_tracked_reference *reference);

static inline struct gct_tracked_reference *
gct_reference_in(const struct gct_reference_set *set, enum gct_reference_kind kind, uint64_t slot)
{
    return g_hash_table_lookup(gct_is_handle(kind) ? set->by_handle : set->by_slot, GCT_KEY(slot));
}

/* Returns NULL if the holder has none. The array is valid until the set changes. */
static inline const GPtrArray *gct_references_of(const struct gct_reference_set *set,
                                                 uint64_t holder)
{
    return g_hash_table_lookup(set->by_holder, GCT_KEY(holder));
}

static inline size_t gct_sieve_cell(uint64_t address)
{
    return (size_t)(address / GCT_SIEVE_CELL_BYTES % GCT_SIEVE_CELLS);
}

static inline void gct_sieve_add(struct gct_reference_set *set, uint64_t address)
{
    set->sieve[gct_sieve_cell(address)] = true;
    set->sieve[gct_sieve_cell(address - GCT_SIEVE_CELL_BYTES)] = true;
}

#endif
