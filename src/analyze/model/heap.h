/* The heap model: it replays events into objects that keep their identity across moves and the
 * reuse of addresses.
 *
 * Each event becomes a step in two stages. gct_heap_resolve finds what the event is about and
 * whether it fits, and changes nothing; gct_heap_apply then does what the event says, fitting or
 * not, so that the model follows the trace through any fault.
 *
 * A trace may begin in mid-run, or have gaps. The model then adopts objects as it meets them, and
 * holds nothing against an unknown one until a whole collection has shown it its generation. */
#ifndef GCT_ANALYZE_MODEL_HEAP_H
#define GCT_ANALYZE_MODEL_HEAP_H

#include "analyze/model/blocks.h"
#include "analyze/model/cycle.h"
#include "analyze/model/object_map.h"

#include <stdalign.h>

enum gct_role {
    GCT_ROLE_NONE,
    GCT_ROLE_BIRTH,
    GCT_ROLE_MOVE,
    GCT_ROLE_SIGHTING, /* names an object with its type and size, as a mark does */
    GCT_ROLE_UNLOAD,
    GCT_ROLE_USE, /* has a reference as a value */
    GCT_ROLE_FREE,
    GCT_ROLE_BLOCK,
    GCT_ROLE_SPACE,
    GCT_ROLE_PHASE,
    /* These two come before the step of their event. */
    GCT_ROLE_TRACED,
    GCT_ROLE_GAP
};

/* What is wrong with the object that an event names. */
enum gct_misfit {
    GCT_FITS,
    GCT_MISFIT_ABSENT,
    GCT_MISFIT_INSIDE, /* the address lies in `around` */
    GCT_MISFIT_MOVED,
    GCT_MISFIT_DEAD,
    GCT_MISFIT_SIZE
};

struct gct_step {
    /* One is cleared for each event, and a store that straddles two pages of the stack is slow. */
    alignas(64) const struct gct_event *event;
    enum gct_role role;
    bool is_stray;      /* committed late, and it may belong before the last pause */
    bool is_background; /* see gct_is_background */
    bool is_repeat;     /* of a birth or an unload, so it changes nothing */
    bool is_in_flux;    /* a use of an address from before or after a compaction; not resolved */

    /* The object or range that the event names, as it does; a size or vtable of 0 is unknown. */
    struct gct_extent extent;
    uint64_t vtable;
    uint64_t slot; /* that holds a reference which is used */
    struct gct_object *object;
    struct gct_object *around;
    enum gct_misfit misfit;

    /* Where a birth or a move puts an object. */
    struct gct_extent target;
    struct gct_space *space;
    struct gct_object *obstacle; /* the highest object there */
    bool overlaps;               /* and it was not known to be gone */
    enum gct_block_misfit block_misfit;
};

enum gct_change {
    GCT_ARRIVED,
    GCT_VACATED, /* it has moved; its old memory is removed later */
    GCT_DOUBTED, /* see GCT_OBJECT_DOUBTFUL */
    GCT_REMOVED
};

struct gct_heap {
    const struct gct_terms *terms;
    struct gct_cycle cycle;
    struct gct_object_map objects;
    struct gct_extents spaces;
    struct gct_space outside;
    struct gct_blocks blocks;
    GHashTable *unloaded; /* the addresses of the objects that the last unload took */
    bool is_whole;        /* it has seen every event since the heap was empty */
    bool adopts_values;   /* an object that is known only as a stored value is worth having */
    /* Told of each change to an object, as it is made, unless it is NULL. It must not change the
     * heap. */
    void (*changed)(void *context, enum gct_change change, const struct gct_object *object,
                    const struct gct_step *step);
    void *context;
};

/* The terms must outlive the heap. */
void gct_heap_init(struct gct_heap *heap, const struct gct_terms *terms);
void gct_heap_clear(struct gct_heap *heap);

extern const uint8_t gct_roles[GCT_KIND_LIMIT]; /* enum gct_role, by kind of event */

void gct_heap_resolve(struct gct_heap *heap, const struct gct_event *event, enum gct_role role,
                      struct gct_step *step);
void gct_heap_apply(struct gct_heap *heap, struct gct_step *step);

/* For a trace that logs no end of tracing: whether this `empty` shows that it has come. */
bool gct_heap_is_traced_by_freeing(const struct gct_heap *heap, const struct gct_event *event);

static inline bool gct_step_fits(const struct gct_step *step)
{
    return step->misfit == GCT_FITS && !step->overlaps && step->block_misfit == GCT_BLOCK_FITS;
}

static inline struct gct_space *gct_heap_space(struct gct_heap *heap, uint64_t address)
{
    struct gct_space *space = gct_extents_find(&heap->spaces, address);
    return space ? space : &heap->outside;
}

static inline const struct gct_generation *gct_heap_generation(const struct gct_heap *heap,
                                                               const struct gct_object *object)
{
    return &heap->cycle.generations[object->generation];
}

/* Whether it has been pinned, marked or moved, here or away, by a collection under way. */
static inline bool gct_is_kept(const struct gct_heap *heap, const struct gct_object *object)
{
    const struct gct_generation *generation = gct_heap_generation(heap, object);
    return generation->is_collected && object->kept_at > generation->collected_since;
}

/* Whether a collection has passed it over, so that it only waits to be freed. */
static inline bool gct_is_dead(const struct gct_heap *heap, const struct gct_object *object)
{
    const struct gct_generation *generation = gct_heap_generation(heap, object);
    return object->since < generation->doomed_before &&
           object->kept_at <= generation->judged_since &&
           !(object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_DOUBTFUL));
}

/* Whether it is certainly here, and nothing says that it is dead. */
static inline bool gct_is_alive(const struct gct_heap *heap, const struct gct_object *object)
{
    const struct gct_generation *generation = gct_heap_generation(heap, object);
    return !(object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_DOUBTFUL)) &&
           (object->since >= generation->judged_at || object->kept_at > generation->judged_since);
}

/* Whether the collection under way has yet to keep it, or else will leave it dead. */
static inline bool gct_needs_keeping(const struct gct_heap *heap, const struct gct_object *object)
{
    return !gct_is_kept(heap, object) &&
           (heap->terms->marks_newcomers ||
            object->since < gct_heap_generation(heap, object)->collected_since);
}

/* Whether an earlier event could as well have come after this one. */
static inline bool gct_is_unordered(const struct gct_heap *heap, const struct gct_event *event,
                                    uint64_t earlier_entry, uint32_t earlier_thread)
{
    return !heap->terms->exact_order && earlier_entry >= heap->cycle.phase_entry &&
           (event->thread == 0 || (uint32_t)event->thread != earlier_thread);
}

/* Whether `object` is only an early glimpse of what this birth or move brings. */
static inline bool gct_is_foreshadow(const struct gct_heap *heap, const struct gct_step *step,
                                     const struct gct_object *object)
{
    return object->flags & GCT_OBJECT_ADOPTED && object->extent.start == step->target.start &&
           (step->is_stray || gct_is_unordered(heap, step->event, object->since, object->thread));
}

static inline bool gct_is_large(const struct gct_heap *heap, uint64_t size)
{
    return heap->terms->quirks.large_bytes > 0 && size > heap->terms->quirks.large_bytes;
}

/* Whether this is a young birth just past the nursery of a collector that can enlarge it. */
static inline bool gct_outgrows_nursery(const struct gct_heap *heap, const struct gct_step *step)
{
    const struct gct_terms *terms = heap->terms;
    if (step->space != &heap->outside || terms->quirks.nursery_growth == 0 ||
        step->event->kind != GCT_EV_alloc || gct_is_large(heap, step->extent.size) ||
        terms->spaces->len == 0 || gct_block_around(&heap->blocks, step->extent.start))
        return false;
    struct gct_extent first = g_array_index(terms->spaces, struct gct_space, 0).extent;
    return step->target.start >= first.start && first.size <= UINT32_MAX &&
           (step->target.start - first.start) / terms->quirks.nursery_growth < first.size;
}

/* The slot and the value of an event whose role is GCT_ROLE_USE. */
struct gct_reference {
    uint64_t slot;
    uint64_t value;
};

static inline struct gct_reference gct_reference_of(const struct gct_event *event)
{
    const gct_value *fields = event->as.values + (event->kind == GCT_EV_scan_process_reference);
    return (struct gct_reference){fields[0].u, fields[1].u};
}

#endif
