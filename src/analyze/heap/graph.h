/* The object graph of one snapshot. It takes 24 bytes for each object and 4 for each reference, or
 * 6 if fields have names. Objects are numbered from 0 in the order of the trace.
 *
 * Whatever the trace contained, a loaded graph has these invariants:
 *   - No two objects have the same address, and their sizes add up to `bytes`.
 *   - Every reference and every root points to an object of the graph.
 *   - Each reference belongs to exactly one object.
 *   - No ambiguous reference points to an object that is certainly reachable, and neither does a
 *     reference from an object that is only ambiguously reachable; see ambiguous.h. */
#ifndef GCT_ANALYZE_HEAP_GRAPH_H
#define GCT_ANALYZE_HEAP_GRAPH_H

#include "analyze/heap/snapshots.h"
#include "base/numbering.h"

/* Stands for this offset and every higher one. Only the elements of arrays have such offsets. */
#define GCT_FAR_OFFSET (UINT16_MAX - 2)
/* The reference from a weak table's key to its value has this value in place of its offset. */
#define GCT_EPHEMERON_OFFSET (UINT16_MAX - 1)
/* An ambiguous reference has this value in place of its offset. */
#define GCT_AMBIGUOUS_OFFSET UINT16_MAX

/* How the roots reach an object, from the weakest way to the strongest. */
enum gct_certainty { GCT_UNREACHED, GCT_AMBIGUOUS, GCT_CERTAIN };

struct gct_graph_vtable {
    uint64_t address;
    uint32_t type; /* as the metadata numbers it */
};

/* An entry of a weak table, which keeps the value alive for as long as the key lives. The graph has
 * a reference from the key to the value, and none from the table. So the key retains the value. */
struct gct_ephemeron {
    uint64_t key_and_value; /* the two objects, joined by gct_pair_key */
    uint32_t table;
};

typedef struct gct_graph {
    const struct gct_context *context;
    gct_snapshot_metadata *metadata;
    struct gct_snapshot *snapshot;
    uint32_t count; /* of objects */
    uint64_t bytes;
    GArray *vtables;        /* of struct gct_graph_vtable */
    GArray *roots;          /* of struct gct_root */
    uint32_t guessed_roots; /* this many at the end of `roots` are guessed; see stale_roots.h */
    GArray *ephemerons;     /* of struct gct_ephemeron, sorted */

    /* These arrays have an item for each object. */
    uint64_t *addresses;
    uint64_t *sizes;
    uint32_t *vtable_of; /* an index into `vtables` */
    uint8_t *certainty;  /* an enum gct_certainty; NULL if no root or reference is ambiguous */

    /* Object i has the references from first_reference[i] up to but not including
     * first_reference[i + 1]. Later stages free these arrays, to keep peak memory low. */
    uint32_t reference_count;
    uint32_t *first_reference;
    uint32_t *targets;
    uint16_t *offsets; /* NULL if no field has a name and all references are ordinary */
} gct_graph;

void gct_graph_free(gct_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_graph, gct_graph_free)

/* Returns whether the invariants hold. The graph must still have its references. */
bool gct_graph_check(const gct_graph *graph);

static inline const struct gct_graph_vtable *gct_vtable_of(const gct_graph *graph, uint32_t object)
{
    return &g_array_index(graph->vtables, struct gct_graph_vtable, graph->vtable_of[object]);
}

static inline uint32_t gct_type_of(const gct_graph *graph, uint32_t object)
{
    return gct_vtable_of(graph, object)->type;
}

static inline const char *gct_type_name_of(const gct_graph *graph, uint32_t object)
{
    return gct_metadata_type_name(graph->metadata, gct_type_of(graph, object));
}

static inline const struct gct_root *gct_root_at(const gct_graph *graph, uint32_t index)
{
    return &g_array_index(graph->roots, struct gct_root, index);
}

static inline uint32_t gct_count_references(const gct_graph *graph, uint32_t object)
{
    return graph->first_reference[object + 1] - graph->first_reference[object];
}

static inline bool gct_is_ambiguous_reference(const gct_graph *graph, uint32_t reference)
{
    return graph->offsets && graph->offsets[reference] == GCT_AMBIGUOUS_OFFSET;
}

static inline bool gct_is_held_ambiguously(const gct_graph *graph, uint32_t object)
{
    return graph->certainty && graph->certainty[object] == GCT_AMBIGUOUS;
}

/* Returns the target of a later reference, whose data a loop over the references can prefetch. */
static inline uint32_t gct_target_to_prefetch(const gct_graph *graph, uint32_t reference)
{
    return graph->targets[MIN(reference + GCT_PREFETCH_DISTANCE, graph->reference_count - 1)];
}

/* The state of a search that marks objects. Both arrays have an item for each object. */
struct gct_marking {
    const gct_graph *graph;
    uint8_t *marks;
    uint32_t *queue;
    bool skips_ambiguous; /* the search follows no ambiguous root or reference */
};

/* Raises the mark of the object, and of everything that it reaches, to `mark`. Returns false if the
 * object already had that mark or a higher one. */
bool gct_mark_from(const struct gct_marking *marking, uint32_t object, uint8_t mark);

/* Does the same from every root that is not weak. */
void gct_mark_from_roots(const struct gct_marking *marking, uint8_t mark);

/* Removes the references whose target has been set to GCT_NONE. */
void gct_graph_compact_references(gct_graph *graph);

/* Whether the object may be a sample that has this vtable. A language can have several vtables for
 * one name, and can name an object that had only its site for a type when it was sampled. */
bool gct_fits_sample(const gct_graph *graph, uint32_t object, uint64_t vtable);

/* Returns the weak table in which `key` has `value`, or GCT_NONE. */
uint32_t gct_graph_weak_table(const gct_graph *graph, uint32_t key, uint32_t value);

/* Returns the object that contains this address, or GCT_NONE. This is a linear search. */
uint32_t gct_graph_object_around(const gct_graph *graph, uint64_t address);

#endif
