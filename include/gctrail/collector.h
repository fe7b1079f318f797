/* What a collector calls so that `gctrail check` can judge it: the declaration of its design, and
 * the independent walk of its heap. docs/checking.md is the guide to both. */
#ifndef GCTRAIL_COLLECTOR_H
#define GCTRAIL_COLLECTOR_H

#include <gctrail/design.h>
#include <gctrail/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* With every member zero, this describes a collector that stops the program, marks and sweeps. */
struct gct_design {
    enum gct_moves moves;
    enum gct_ageing ageing;
    enum gct_birth_colour births;
    unsigned barriers; /* of enum gct_barrier */
    /* Objects may be marked between two collections, for example by a barrier. */
    bool marks_outside_collections;
    /* Objects may be freed that no collection has found dead, by reference count or on request. A
     * lazy sweep does not need this. */
    bool frees_without_tracing;
    /* The kinds of event that no code path leaves out, separated by spaces; or NULL. */
    const char *promises;
};

/* Declares the collector's design. Call it once, after the recorder has started and before the
 * first allocation. */
static inline void gct_declare_design(const struct gct_design *design)
{
    gct_emit_collector_design(design->moves, design->ageing, design->births, design->barriers,
                              design->marks_outside_collections, design->frees_without_tracing);
    if (design->promises)
        gct_emit_promise(design->promises);
}

/* A walk of the heap that is under way. */
typedef struct gct_walk gct_walk;

/* Your two functions, which report each root, and each reference that `object` holds. */
typedef void gct_root_walker(gct_walk *walk, void *context);
typedef void gct_field_walker(gct_walk *walk, void *object, void *context);

/* Finds every object that the program can reach, without the help of the collector's marks,
 * barriers or remembered sets, and logs how it reached each one. It does nothing below
 * GCT_LEVEL_OBJECTS.
 *
 * Call it when a collection has finished tracing and has updated every reference, before or after
 * the sweep. No thread may change the heap meanwhile. It does not recurse and does not call malloc,
 * so the world may be stopped. It logs a reference before it follows it, so if a dangling one
 * crashes `fields`, the trace names that reference. */
GCT_API void gct_walk_heap(gct_root_walker *roots, gct_field_walker *fields, void *context);

/* Reports that `slot` holds a reference to the object that starts at `value`. A NULL `value` is
 * ignored. `slot` may lie outside its object, and may be NULL if it has no address. */
GCT_API void gct_walk_reference(gct_walk *walk, const void *slot, const void *value);

/* Does the same, but `fields` then gets `tagged` in place of the object's address. This is for an
 * object that has no header, so that only the tag of a reference tells its type. */
GCT_API void gct_walk_tagged_reference(gct_walk *walk, const void *slot, const void *value,
                                       const void *tagged);

/* Reports a reference that does not keep its object alive. The walk does not follow it, but the
 * collector must have cleared or updated it. */
GCT_API void gct_walk_weak_reference(gct_walk *walk, const void *slot, const void *value);

/* Each address may also be an integer. */
#define gct_walk_reference(walk, ...) gct_walk_reference(walk, GCT_CAST_AA(__VA_ARGS__))
#define gct_walk_tagged_reference(walk, slot, value, tagged) \
    gct_walk_tagged_reference(walk, GCT_ADDRESS(slot), GCT_ADDRESS(value), GCT_ADDRESS(tagged))
#define gct_walk_weak_reference(walk, ...) gct_walk_weak_reference(walk, GCT_CAST_AA(__VA_ARGS__))

/* A walk means nothing in a trace without births, so GCT_NO_OBJECT_EVENTS removes it with them. */
#define gct_walk_heap(...) GCT_PER_OBJECT(gct_walk_heap(__VA_ARGS__))

#ifdef __cplusplus
}
#endif

#endif
