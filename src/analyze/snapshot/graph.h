/* One snapshot in memory: 24 bytes an object, and 4 a reference, or 6 if fields have names.
 * Objects are numbered from 0 in the order of the trace. */
#ifndef GCT_ANALYZE_SNAPSHOT_GRAPH_H
#define GCT_ANALYZE_SNAPSHOT_GRAPH_H

#include "analyze/snapshot/numbering.h"
#include "analyze/snapshot/snapshots.h"

/* So that objects, references and the pages of both can be numbered in 32 bits. */
#define GCT_GRAPH_LIMIT 4000000000U
#define GCT_GRAPH_LIMIT_TEXT "it is over the limit of 4 billion objects and references together"

/* Stands for this and every higher offset, which only the elements of arrays have. */
#define GCT_FAR_OFFSET (UINT16_MAX - 1)
/* In place of the offset of a doubtful reference; see doubts.h. */
#define GCT_DOUBTFUL_OFFSET UINT16_MAX

enum gct_certainty { GCT_UNREACHED, GCT_CERTAIN, GCT_DOUBTFUL };

static inline bool gct_graph_can_hold(uint64_t objects, uint64_t references)
{
    return objects <= GCT_GRAPH_LIMIT && references <= GCT_GRAPH_LIMIT - objects;
}

struct gct_layout {
    uint64_t vtable;
    uint32_t type; /* in the legend */
};

/* What no sound snapshot has. The graph leaves out the first three. */
struct gct_graph_oddities {
    uint64_t dangling;   /* references and roots that name no object */
    uint64_t duplicates; /* objects at the address of an earlier one, which gets their references */
    uint64_t impossible_sizes;
    uint64_t overlaps; /* objects that reach into the next one */
};

struct gct_graph {
    gct_legend *legend;
    const struct gct_snapshot *snapshot;
    uint32_t count;
    uint64_t bytes;
    uint64_t *addresses;
    uint64_t *sizes;
    uint32_t *layout_of;
    GArray *layouts;        /* of struct gct_layout */
    GArray *roots;          /* of struct gct_root */
    uint64_t logged_roots;  /* also those that name no object, which `roots` lacks */
    uint32_t guessed_roots; /* the last of `roots`; see stale_roots.h */
    struct gct_graph_oddities oddities;
    uint8_t *certainty; /* by object; NULL if no root or reference is doubtful */
    uint32_t doubtful_count;
    uint64_t doubtful_bytes;

    /* Object i has the references from first_reference[i] to before first_reference[i + 1]. Later
     * stages free these arrays when they are done with them, to keep the peak of memory low. */
    uint32_t reference_count;
    uint32_t *first_reference;
    uint32_t *targets;
    uint16_t *offsets; /* NULL if no field has a name, and no reference is doubtful */
};

/* NULL if it is too large. It turns the legend to this snapshot, so use one graph at a time. */
struct gct_graph *gct_graph_load(const gct_snapshots *snapshots, struct gct_snapshot *snapshot);
/* The same, from a pass that has not gone past the snapshot's beginning and is left at its end.
 * NULL stands for a pass of its own. */
struct gct_graph *gct_graph_load_from(const gct_snapshots *snapshots, struct gct_snapshot *snapshot,
                                      struct gct_scan *scan);
void gct_graph_free(struct gct_graph *graph);
typedef struct gct_graph gct_graph;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_graph, gct_graph_free)

static inline const struct gct_layout *gct_layout_of(const gct_graph *graph, uint32_t object)
{
    return &g_array_index(graph->layouts, struct gct_layout, graph->layout_of[object]);
}

static inline uint32_t gct_type_of(const gct_graph *graph, uint32_t object)
{
    return gct_layout_of(graph, object)->type;
}

static inline const char *gct_type_name_of(const gct_graph *graph, uint32_t object)
{
    return gct_legend_type_name(graph->legend, gct_type_of(graph, object));
}

static inline const struct gct_root *gct_root_at(const gct_graph *graph, uint32_t index)
{
    return &g_array_index(graph->roots, struct gct_root, index);
}

static inline bool gct_is_held_doubtfully(const gct_graph *graph, uint32_t object)
{
    return graph->certainty && graph->certainty[object] == GCT_DOUBTFUL;
}

/* Closes up the references whose target has been set to GCT_NONE. */
void gct_graph_drop_cut_references(gct_graph *graph);

/* For fetching early what a loop over the references will need. */
static inline uint32_t gct_target_ahead(const gct_graph *graph, uint32_t reference)
{
    return graph->targets[MIN(reference + GCT_AHEAD, graph->reference_count - 1)];
}

/* The object that starts at or holds this address, or GCT_NONE. It looks at every object. */
uint32_t gct_graph_object_around(const gct_graph *graph, uint64_t address);

#endif
