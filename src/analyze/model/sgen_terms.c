/* All that the heap model knows about SGen. Its traces declare nothing, so this works out what
 * they would: the nursery, the promises, whether the beginning is there, and the quirks. The facts
 * were observed on Mono 4.8. */
#include "analyze/model/terms.h"
#include "format/sgen/variant.h"

#define MAX_SMALL_BYTES 8000
#define GENERATIONS 2

static const struct gct_quirks quirks = {
    .large_bytes = MAX_SMALL_BYTES,
    .pinned_size_slack = 8, /* strings */
    .store_slot_slack = 16, /* copied structs */
    .nursery_growth = 64,   /* a dynamic nursery, from 512 KiB to 32 MiB */
    .silent_births = true,  /* thread objects */
    .silent_scans = true,   /* ephemeron tables */
};

/* What a heavy build logs without fail, if its dialect has the entry. */
static const enum gct_kind heavy_kinds[] = {
    GCT_EV_alloc,        GCT_EV_copy,           GCT_EV_empty,
    GCT_EV_pin,          GCT_EV_mark,           GCT_EV_scan_begin,
    GCT_EV_gray_enqueue, GCT_EV_gray_dequeue,   GCT_EV_scan_process_reference,
    GCT_EV_block_alloc,  GCT_EV_block_free,     GCT_EV_block_set_state,
    GCT_EV_dislink_add,  GCT_EV_dislink_update, GCT_EV_dislink_remove,
};

/* What the first few collections show. */
struct survey {
    bool seen[GCT_KIND_LIMIT];
    bool begun[GENERATIONS];
    bool ended[GENERATIONS];
    uint64_t low, high; /* of the addresses known to be young */
    bool has_nursery;
    bool in_minor;
    bool in_nursery_gaps;
    uint64_t first_birth;
    struct gct_extents first_blocks; /* allocated before the first collection */
    bool misses_start;
    bool was_converted;
};

static void add_young(struct survey *survey, uint64_t start, uint64_t size)
{
    if (survey->has_nursery)
        return;
    survey->low = MIN(survey->low, start);
    survey->high = MAX(survey->high, gct_extent_end(gct_extent_of(start, size)));
}

/* The collecting thread frees the nursery's gaps right after tracing. Where no entry marks that
 * moment, they are the ranges that a minor frees among young objects. */
static void note_empty(struct survey *survey, const struct gct_event *event)
{
    struct gct_extent range = gct_extent_of(event->as.empty.start, event->as.empty.size);
    bool among_young = survey->in_minor && !survey->seen[GCT_EV_finish_gray_stack_end] &&
                       range.start <= survey->high && gct_extent_end(range) >= survey->low;
    if (event->worker == 0 && (survey->in_nursery_gaps || among_young))
        add_young(survey, range.start, range.size);
}

static void note_start(struct survey *survey, const struct gct_event *event)
{
    struct gct_extent extent =
        gct_extent_of(event->as.block_alloc.addr, event->as.block_alloc.size);
    if (survey->seen[GCT_EV_collection_begin])
        return;
    if (event->kind == GCT_EV_alloc_pinned) {
        survey->misses_start |= event->as.alloc_pinned.size <= MAX_SMALL_BYTES &&
                                !gct_extents_find(&survey->first_blocks, extent.start);
    } else if (extent.size > 0 && !gct_extents_overlapping(&survey->first_blocks, extent)) {
        gct_extents_add(&survey->first_blocks, g_memdup2(&extent, sizeof extent));
    }
}

static void note_collection(struct survey *survey, const struct gct_event *event)
{
    size_t generation = event->as.collection_begin.generation != 0;
    if (event->kind == GCT_EV_collection_begin) {
        survey->misses_start |=
            !survey->seen[GCT_EV_alloc] ||
            (!survey->begun[generation] && event->as.collection_begin.index != 0);
        survey->begun[generation] = true;
    } else if (survey->begun[generation]) {
        survey->ended[generation] = true;
        survey->has_nursery |= survey->in_minor || survey->seen[GCT_EV_finish_gray_stack_end];
    }
    survey->in_minor = event->kind == GCT_EV_collection_begin && generation == 0;
    survey->in_nursery_gaps = false;
}

static void note_event(struct survey *survey, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_alloc:
    case GCT_EV_pin: /* small old objects get a mark instead */
        if (event->as.alloc.size > MAX_SMALL_BYTES)
            return;
        if (event->kind == GCT_EV_alloc && !survey->seen[GCT_EV_alloc])
            survey->first_birth = event->as.alloc.obj;
        add_young(survey, event->as.alloc.obj, event->as.alloc.size);
        break;
    case GCT_EV_empty:
        note_empty(survey, event);
        break;
    case GCT_EV_alloc_pinned:
    case GCT_EV_block_alloc:
        note_start(survey, event);
        break;
    case GCT_EV_collection_begin:
    case GCT_EV_collection_end:
        note_collection(survey, event);
        break;
    case GCT_EV_finish_gray_stack_end:
    case GCT_EV_sweep_begin:
        survey->in_nursery_gaps = event->kind == GCT_EV_finish_gray_stack_end;
        break;
    case GCT_EV_world_stopping: /* Mono always names the thread, and `convert` cannot */
        survey->was_converted |=
            GCT_HAS(event, world_stopping, thread) && event->as.world_stopping.thread == 0;
        break;
    default:
        break;
    }
    survey->seen[event->kind] = true;
}

static bool is_complete(const struct survey *survey)
{
    return survey->has_nursery && survey->begun[0] && survey->ended[1] &&
           survey->seen[GCT_EV_alloc] && survey->seen[GCT_EV_mark];
}

static void take_survey(struct survey *survey, const struct gct_subject *subject)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_alloc,          GCT_EV_alloc_pinned,    GCT_EV_pin,
        GCT_EV_mark,           GCT_EV_scan_begin,      GCT_EV_empty,
        GCT_EV_block_alloc,    GCT_EV_sweep_begin,     GCT_EV_collection_begin,
        GCT_EV_collection_end, GCT_EV_header,          GCT_EV_finish_gray_stack_end,
        GCT_EV_world_stopping, GCT_EV_world_restarting};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, subject->scope.first_entry, UINT64_MAX);
    gct_filter_set_times(filter, subject->scope.first_ns, UINT64_MAX);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL;
         !is_complete(survey) && (event = gct_scan_next(&scan));) {
        if (event->kind == GCT_EV_header && event->entry > subject->scope.first_entry)
            break;
        note_event(survey, event);
    }
    gct_scan_end(&scan);
}

/* SGen aligns its nursery to its size, a power of two. */
static struct gct_extent nursery_of(const struct survey *survey)
{
    struct gct_extent seen = {survey->low, survey->high - survey->low};
    uint64_t size = 1;
    while (size < seen.size && size < 1ULL << 62)
        size *= 2;
    struct gct_extent aligned = gct_extent_of(seen.start - seen.start % size, size);
    return gct_extent_covers(aligned, seen) ? aligned : seen;
}

static bool dialect_has(enum gct_sgen_dialect dialect, enum gct_kind kind)
{
    struct gct_sgen_shape shape;
    return gct_sgen_shape_of_kind(dialect, kind, &shape);
}

/* A light build logs none of these, and a converted trace only what its collector did. So a kind
 * is not promised if a collection that needed it has gone by without. */
static void make_promises(struct gct_terms *terms, const struct survey *survey,
                          enum gct_sgen_dialect dialect)
{
    const bool *seen = survey->seen;
    bool is_heavy = seen[GCT_EV_alloc] || seen[GCT_EV_scan_begin] || seen[GCT_EV_mark];
    bool has_collected = survey->ended[0] || survey->ended[1];
    for (size_t i = 0; i < G_N_ELEMENTS(heavy_kinds); i++)
        terms->promised[heavy_kinds[i]] = is_heavy && dialect_has(dialect, heavy_kinds[i]);
    terms->promised[GCT_EV_empty] &= seen[GCT_EV_empty] || !has_collected;
    terms->promised[GCT_EV_scan_begin] &= seen[GCT_EV_scan_begin] || !has_collected;
    terms->promised[GCT_EV_mark] &= seen[GCT_EV_mark] || !survey->ended[1];
    /* Without an end to each collection nothing can be held against it. */
    terms->promised[GCT_EV_mark] &= dialect_has(dialect, GCT_EV_collection_end);
}

void gct_terms_of_sgen(struct gct_terms *terms, const struct gct_subject *subject)
{
    struct survey survey = {.low = UINT64_MAX};
    gct_extents_init(&survey.first_blocks, g_free);
    take_survey(&survey, subject);
    gct_extents_clear(&survey.first_blocks);

    enum gct_sgen_dialect dialect = gct_sgen_made_by_calls(subject->reader)
                                        ? GCT_SGEN_2014
                                        : gct_sgen_origin(subject->reader).dialect;
    make_promises(terms, &survey, dialect);
    struct gct_space nursery = {.generation = 0, .moving = true};
    if (survey.low < survey.high) {
        nursery.extent = nursery_of(&survey);
        g_array_append_val(terms->spaces, nursery);
    }
    terms->outside.generation = terms->oldest_generation = 1;
    terms->has_spaces = terms->marks_newcomers = true;
    terms->logs_pauses = survey.seen[GCT_EV_world_restarting];
    terms->logs_end_of_tracing = dialect_has(dialect, GCT_EV_finish_gray_stack_end);
    /* Nothing marks a file's first entry as the run's first, short of all these signs. */
    terms->starts_empty &= !survey.misses_start && survey.begun[0] && survey.begun[1] &&
                           survey.first_birth == nursery.extent.start &&
                           survey.seen[GCT_EV_block_alloc];
    /* Dialects that name no thread give no sign of having been converted. */
    terms->exact_order &= !survey.was_converted && dialect >= GCT_SGEN_4_2;
    terms->quirks = quirks;
    terms->advice = GCT_HEAVY_ADVICE;
    if (dialect != GCT_SGEN_V1)
        terms->caveat =
            "SGen's events are taken to mean what they do in Mono 4.8; another release, "
            "and a parallel collector above all, may differ";
}
