/* The traits of a trace of SGen's binary protocol, and what the replay of the heap needs to know
 * about SGen.
 *
 * SGen's traces declare nothing. This file reads the first few collections in scope, and infers
 * what the trace would declare: where the nursery is, which kinds of event are logged without
 * fail, and whether the trace begins with the run. These facts were observed on Mono 4.8. */
#include "runtime/sgen.h"

#include "base/sorted.h"
#include "read/sgen/variant.h"
#include "trace/known_collector.h"
#include "trace/pause_catalogue.h"

#include <string.h>

#define GENERATIONS 2

/* A heavy build of SGen logs every event of these kinds, if its dialect has the kind at all. */
static const enum gct_kind heavy_kinds[] = {
    GCT_EV_alloc,        GCT_EV_copy,           GCT_EV_empty,
    GCT_EV_pin,          GCT_EV_mark,           GCT_EV_scan_begin,
    GCT_EV_gray_enqueue, GCT_EV_gray_dequeue,   GCT_EV_scan_process_reference,
    GCT_EV_block_alloc,  GCT_EV_block_free,     GCT_EV_block_set_state,
    GCT_EV_dislink_add,  GCT_EV_dislink_update, GCT_EV_dislink_remove,
};

/* The addresses from `start` up to, but not including, `end`. */
struct bounds {
    uint64_t start;
    uint64_t end;
};

/* What the events read so far have shown. */
struct inference {
    const struct gct_context *context;
    gct_inference_callback *done;
    void *state;

    bool seen[GCT_KIND_LIMIT];
    bool begun[GENERATIONS];
    bool ended[GENERATIONS];
    struct bounds young; /* encloses the addresses that are known to be in the nursery */
    bool has_nursery;    /* a whole collection has been seen, so `young` is final */
    bool in_minor;
    bool is_freeing_nursery;
    uint64_t first_allocation;
    GTree *first_blocks; /* the bounds of the blocks allocated before the first collection */
    bool misses_start;
    bool was_converted;
};

static struct bounds bounds_of(uint64_t start, uint64_t size)
{
    return (struct bounds){start, start + MIN(size, UINT64_MAX - start)};
}

static void add_young(struct inference *inference, struct bounds bounds)
{
    if (inference->has_nursery)
        return;
    inference->young.start = MIN(inference->young.start, bounds.start);
    inference->young.end = MAX(inference->young.end, bounds.end);
}

/* Right after tracing, the collecting thread frees the gaps between the nursery's pinned objects.
 * If no event marks the end of tracing, those gaps are recognised as the ranges that a minor
 * collection frees among young objects. */
static void note_empty(struct inference *inference, const struct gct_event *event)
{
    struct bounds freed = bounds_of(event->as.empty.start, event->as.empty.size);
    bool among_young = inference->in_minor && !inference->seen[GCT_EV_finish_gray_stack_end] &&
                       freed.start <= inference->young.end && freed.end >= inference->young.start;
    if (event->worker == 0 && (inference->is_freeing_nursery || among_young))
        add_young(inference, freed);
}

/* Ranges that overlap compare as equal, so that a look-up finds any overlap. */
static int compare_bounds(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct bounds *a = left;
    const struct bounds *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

/* A small pinned object lies in a block. If the trace does not show that block being allocated,
 * the trace lacks the start of the run. */
static void note_old_allocation(struct inference *inference, const struct gct_event *event)
{
    if (inference->seen[GCT_EV_collection_begin])
        return;
    if (event->kind == GCT_EV_alloc_pinned) {
        struct bounds first_byte = bounds_of(event->as.alloc_pinned.obj, 1);
        inference->misses_start |= event->as.alloc_pinned.size <= GCT_SGEN_LARGE_BYTES &&
                                   !g_tree_lookup_node(inference->first_blocks, &first_byte);
        return;
    }
    struct bounds block = bounds_of(event->as.block_alloc.addr, event->as.block_alloc.size);
    if (block.start < block.end && !g_tree_lookup_node(inference->first_blocks, &block))
        g_tree_insert(inference->first_blocks, g_memdup2(&block, sizeof block), NULL);
}

static void note_collection(struct inference *inference, const struct gct_event *event)
{
    size_t generation = event->as.collection_begin.generation != 0;
    if (event->kind == GCT_EV_collection_begin) {
        inference->misses_start |=
            !inference->seen[GCT_EV_alloc] ||
            (!inference->begun[generation] && event->as.collection_begin.index != 0);
        inference->begun[generation] = true;
    } else if (inference->begun[generation]) {
        inference->ended[generation] = true;
        inference->has_nursery |=
            inference->in_minor || inference->seen[GCT_EV_finish_gray_stack_end];
    }
    inference->in_minor = event->kind == GCT_EV_collection_begin && generation == 0;
    inference->is_freeing_nursery = false;
}

static void note_event(struct inference *inference, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_alloc:
    case GCT_EV_pin: /* a small pinned object is young, since an old one gets a `mark` instead */
        if (event->as.alloc.size > GCT_SGEN_LARGE_BYTES)
            return;
        if (event->kind == GCT_EV_alloc && !inference->seen[GCT_EV_alloc])
            inference->first_allocation = event->as.alloc.obj;
        add_young(inference, bounds_of(event->as.alloc.obj, event->as.alloc.size));
        break;
    case GCT_EV_empty:
        note_empty(inference, event);
        break;
    case GCT_EV_alloc_pinned:
    case GCT_EV_block_alloc:
        note_old_allocation(inference, event);
        break;
    case GCT_EV_collection_begin:
    case GCT_EV_collection_end:
        note_collection(inference, event);
        break;
    case GCT_EV_finish_gray_stack_end:
    case GCT_EV_sweep_begin:
        inference->is_freeing_nursery = event->kind == GCT_EV_finish_gray_stack_end;
        break;
    case GCT_EV_world_stopping: /* Mono always names the thread here, but `convert` cannot */
        inference->was_converted |=
            GCT_HAS(event, world_stopping, thread) && event->as.world_stopping.thread == 0;
        break;
    default:
        break;
    }
    inference->seen[event->kind] = true;
}

static bool has_seen_enough(const struct inference *inference)
{
    return inference->has_nursery && inference->begun[0] && inference->ended[1] &&
           inference->seen[GCT_EV_alloc] && inference->seen[GCT_EV_mark];
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct inference *inference = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        /* A second header begins the trace of another process. */
        if (event->kind == GCT_EV_header && event->entry > inference->context->scope.first_entry)
            return false;
        note_event(inference, event);
        if (has_seen_enough(inference))
            return false;
    }
    return true;
}

/* The size of SGen's nursery is a power of two, and the nursery is aligned to that size. */
static struct bounds nursery_around(struct bounds young)
{
    if (young.start >= young.end)
        return (struct bounds){0};
    uint64_t size = 1;
    while (size < young.end - young.start && size < 1ULL << 62)
        size *= 2;
    struct bounds aligned = bounds_of(young.start - young.start % size, size);
    return aligned.end >= young.end ? aligned : young;
}

static bool dialect_has(enum gct_sgen_dialect dialect, enum gct_kind kind)
{
    struct gct_sgen_shape shape;
    return gct_sgen_shape_of_kind(dialect, kind, &shape);
}

/* An ordinary build of SGen logs none of the heavy kinds, and a converted trace has only those
 * that its collector logged. So a kind is not promised if a collection that must have needed it has
 * ended without it. */
static void infer_promises(bool *promised, const struct inference *inference,
                           enum gct_sgen_dialect dialect)
{
    const bool *seen = inference->seen;
    bool is_heavy = seen[GCT_EV_alloc] || seen[GCT_EV_scan_begin] || seen[GCT_EV_mark];
    bool has_collected = inference->ended[0] || inference->ended[1];
    for (size_t i = 0; i < G_N_ELEMENTS(heavy_kinds); i++)
        promised[heavy_kinds[i]] = is_heavy && dialect_has(dialect, heavy_kinds[i]);
    promised[GCT_EV_empty] &= seen[GCT_EV_empty] || !has_collected;
    promised[GCT_EV_scan_begin] &= seen[GCT_EV_scan_begin] || !has_collected;
    promised[GCT_EV_mark] &= seen[GCT_EV_mark] || !inference->ended[1];
    /* Liveness cannot be decided unless the trace shows where each collection ends. */
    promised[GCT_EV_mark] &= dialect_has(dialect, GCT_EV_collection_end);
}

static void finish(void *state)
{
    g_autofree struct inference *inference = state;
    g_tree_unref(inference->first_blocks);
    const gct_reader *reader = inference->context->reader;
    enum gct_sgen_dialect dialect =
        gct_sgen_made_by_calls(reader) ? GCT_SGEN_2014 : gct_sgen_source_variant(reader).dialect;
    struct bounds nursery = nursery_around(inference->young);
    struct gct_inferred_declarations inferred = {
        .nursery_start = nursery.start,
        .nursery_size = nursery.end - nursery.start,
        .logs_pauses = inference->seen[GCT_EV_world_restarting],
        .logs_end_of_tracing = dialect_has(dialect, GCT_EV_finish_gray_stack_end),
        /* No event marks the start of a run, so all of these signs have to agree. */
        .shows_start_of_run = !inference->misses_start && inference->begun[0] &&
                              inference->begun[1] && inference->first_allocation == nursery.start &&
                              inference->seen[GCT_EV_block_alloc],
        /* A file that `convert` wrote has the order of its source. The older dialects name no
         * thread, so they give no sign of whether they were converted. */
        .may_be_reordered = inference->was_converted || dialect < GCT_SGEN_4_2,
        .is_untested_release = dialect != GCT_SGEN_V1,
    };
    infer_promises(inferred.promised, inference, dialect);
    inference->done(inference->state, &inferred);
}

static void infer(gct_driver *driver, gct_inference_callback *done, void *state)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_alloc,          GCT_EV_alloc_pinned,    GCT_EV_pin,
        GCT_EV_mark,           GCT_EV_scan_begin,      GCT_EV_empty,
        GCT_EV_block_alloc,    GCT_EV_sweep_begin,     GCT_EV_collection_begin,
        GCT_EV_collection_end, GCT_EV_header,          GCT_EV_finish_gray_stack_end,
        GCT_EV_world_stopping, GCT_EV_world_restarting};
    const struct gct_context *context = gct_driver_context(driver);
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, context->scope.first_entry, UINT64_MAX);
    gct_filter_set_times(filter, context->scope.first_ns, UINT64_MAX);
    struct inference *inference = g_new(struct inference, 1);
    *inference =
        (struct inference){.context = context,
                           .done = done,
                           .state = state,
                           .young.start = UINT64_MAX,
                           .first_blocks = g_tree_new_full(compare_bounds, NULL, g_free, NULL)};
    gct_driver_add(driver,
                   (struct gct_consumer){
                       .filter = filter, .consume = consume, .finish = finish, .state = inference});
}

#define SGEN_KNOWLEDGE                                                                         \
    .name = "SGen", .tested_release = "Mono 4.8", .allocates_white = true, .infer = infer,     \
    .deviations = {                                                                            \
        .large_bytes = GCT_SGEN_LARGE_BYTES,                                                   \
        .pinned_size_slack = 8,           /* for strings */                                    \
        .store_slot_slack = 16,           /* for structs that are copied */                    \
        .nursery_growth = 64,             /* a dynamic nursery grows from 512 KiB to 32 MiB */ \
        .has_unlogged_allocations = true, /* of thread objects */                              \
        .has_unlogged_scans = true,       /* of ephemeron tables */                            \
    }

/* A trace that the calls of <gctrail/sgen.h> made has the recorder's own events too. */
static const struct gct_known_collector sgen_of_calls = {.may_declare = true, SGEN_KNOWLEDGE};
static const struct gct_known_collector sgen_of_file = {SGEN_KNOWLEDGE};

static bool is_from_sgen_file(const gct_reader *reader)
{
    return gct_reader_property(reader, GCT_SGEN_DIALECT_KEY) != NULL;
}

bool gct_is_sgen_trace(const gct_reader *reader)
{
    return is_from_sgen_file(reader) || gct_sgen_made_by_calls(reader);
}

/* The pieces of a rotated recording are numbered from 0, and the property lists them in order. */
static bool lacks_first_pieces(const gct_reader *reader)
{
    const char *pieces = gct_reader_property(reader, GCT_PIECES_KEY);
    return pieces && !g_str_has_suffix(pieces, ".0") && !strstr(pieces, ".0, ");
}

void gct_add_sgen_traits(const gct_reader *reader, struct gct_traits *traits)
{
    if (!gct_is_sgen_trace(reader))
        return;
    static const struct gct_pause_catalogue pauses = {.forces_collections_to_unload = true};
    traits->pauses = &pauses;
    traits->times_only_pauses = true;
    traits->movement = GCT_OBJECTS_MOVE;
    traits->has_generations = true;
    traits->large_object_bytes = GCT_SGEN_MAX_SMALL_BYTES;
    traits->logs_size_of_moves = true;
    traits->collector = is_from_sgen_file(reader) ? &sgen_of_file : &sgen_of_calls;
    if (is_from_sgen_file(reader)) {
        traits->has_threads = false;
        traits->survives_kill = false;
        traits->lacks_first_pieces = lacks_first_pieces(reader);
    }
}
