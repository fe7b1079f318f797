/* Finds the heap snapshots of a trace. This is the main header of analyze/heap.
 *
 * A snapshot lists the live objects at one moment, with their references and the roots. It is whole
 * if the trace has all of its events; otherwise it has a flaw. The user calls it a shot in --shot.
 * The files of this folder build on each other in this order:
 *
 *     snapshots.h      where the snapshots are, and whether each is whole
 *     metadata.h       the names of their types, fields and roots
 *     graph.h          one snapshot in memory; graph_loader.h reads it from the trace
 *     census.h         its totals by type
 *     paths.h          a shortest path from a root to each object
 *     patterns.h       groups of objects whose paths look alike
 *     dominators.h     how many bytes each object or group keeps alive
 *     contents.h, retention.h, leaks.h, retained_tree.h, weights.h    the answers for the user
 *     results.h        the entry point, which computes any of the answers together */
#ifndef GCT_ANALYZE_HEAP_SNAPSHOTS_H
#define GCT_ANALYZE_HEAP_SNAPSHOTS_H

#include "analyze/heap/metadata.h"

/* A snapshot may have this many objects and references together, so that 32 bits can number the
 * objects, the references and the pages of both. */
#define GCT_MAX_GRAPH_SIZE 4000000000U

static inline bool gct_fits_in_graph(uint64_t objects, uint64_t references)
{
    return objects <= GCT_MAX_GRAPH_SIZE && references <= GCT_MAX_GRAPH_SIZE - objects;
}

enum gct_snapshot_flaw {
    GCT_SNAPSHOT_WHOLE,
    GCT_SNAPSHOT_NO_END,
    GCT_SNAPSHOT_NO_BEGIN,
    GCT_SNAPSHOT_EVENTS_MISSING,
    GCT_SNAPSHOT_TOO_LARGE,
    GCT_SNAPSHOT_CUT_BY_LIMIT,    /* the size limit has removed some of its contents */
    GCT_SNAPSHOT_REMOVED_BY_LIMIT /* the size limit has removed all of its contents */
};

/* Counts of things that a correct snapshot never has. */
struct gct_inconsistencies {
    uint64_t dangling;   /* references and roots that point to no object; they are left out */
    uint64_t duplicates; /* objects at the address of an earlier one; they are merged into it */
    uint64_t impossible_sizes; /* these objects get the size 0 */
    uint64_t overlaps;         /* objects that extend into the next object */
};

struct gct_snapshot {
    uint32_t number;      /* counted from 0 in the whole trace */
    uint64_t first_entry; /* of its `snapshot_begin` */
    uint64_t last_entry;  /* of its `snapshot_end` */
    uint64_t time_ns;
    uint64_t pause_entry; /* where the world stopped; `first_entry` if it is not in a pause */
    /* Some flaws show only when the snapshot is loaded, and loading then sets this member. */
    enum gct_snapshot_flaw flaw;
    bool has_totals;
    struct gct_snapshot_totals_fields totals; /* how many events the recorder says that it wrote */
    char missing_roots[160]; /* describes the roots that were not logged, or is "" */
    bool follows_teardown;   /* it was taken after the program had finished its work */
    /* It follows the teardown, and has lost much of what the snapshot before it held. Such a
     * snapshot shows what the program left behind, so it is not chosen by default. */
    bool is_teardown;

    /* These members are 0 until the snapshot has been loaded. */
    uint64_t objects;
    uint64_t bytes;
    uint64_t roots; /* every root that was logged, even if it points to no object */
    struct gct_inconsistencies inconsistencies;
    const char *guessed_root_kind; /* NULL unless roots were guessed; see stale_roots.h */
};

typedef struct gct_snapshot_set {
    const struct gct_context *context;
    GArray *list;      /* of struct gct_snapshot: those that begin in the scope, in order */
    uint32_t in_trace; /* the number of snapshots in the whole trace */
    gct_snapshot_metadata *metadata;
} gct_snapshot_set;

/* Finds the snapshots and their metadata without loading any. That takes one pass, and a short
 * second one if a snapshot follows the teardown. If `on_found` is not NULL, it is called when the
 * set is complete, and may add consumers for the next pass. */
gct_snapshot_set *gct_snapshot_set_collect(gct_driver *driver,
                                           void (*on_found)(void *state, gct_snapshot_set *set),
                                           void *state);
void gct_snapshot_set_free(gct_snapshot_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_snapshot_set, gct_snapshot_set_free)

static inline struct gct_snapshot *gct_snapshot_at(const gct_snapshot_set *set, guint index)
{
    return &g_array_index(set->list, struct gct_snapshot, index);
}

/* In place of a snapshot's number, this asks for the last snapshot in scope that is not of the
 * teardown, or for the very last if they all are. */
#define GCT_LAST_SHOT UINT64_MAX

/* Returns the snapshot with this number, or NULL if it is not in scope. */
struct gct_snapshot *gct_find_snapshot(const gct_snapshot_set *set, uint64_t number);

/* Returns the last whole snapshot that is not of the teardown, or NULL if there is none. */
struct gct_snapshot *gct_last_whole_snapshot(const gct_snapshot_set *set);

/* Returns the last whole snapshot from before the teardown, or NULL if there is none. */
struct gct_snapshot *gct_last_working_snapshot(const gct_snapshot_set *set);

/* Returns the snapshot to analyse when the user asks for `number`, or NULL if there is none with
 * any contents. If the user asks for the last snapshot and the size limit has truncated it, this
 * returns the last whole one instead, or failing that the last one that has some contents,
 * or else one of the teardown. */
struct gct_snapshot *gct_choose_snapshot(const gct_snapshot_set *set, uint64_t number);

/* Returns the first snapshot, or the first whole one if the size limit has truncated the first. The
 * set must not be empty. */
struct gct_snapshot *gct_choose_first_snapshot(const gct_snapshot_set *set);

/* Counts the snapshots from which the size limit has removed some or all of the contents. */
guint gct_count_truncated_snapshots(const gct_snapshot_set *set);

#endif
