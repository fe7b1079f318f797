/* Hands each event to the trackers that want it, and puts their results together in a view. */
#include "analyze/live/live.h"

#include "analyze/live/holdings.h"
#include "analyze/live/series.h"
#include "analyze/pauses/totals.h"
#include "analyze/profile/allocations.h"
#include "analyze/profile/call_tracker.h"
#include "analyze/profile/repeated_allocations.h"
#include "base/rounding.h"
#include "trace/resident_size.h"

#include <gctrail/record.h>

/* The events of this much of the latest time may not have reached the file yet. */
#define IN_TRANSIT_NS (500 * GCT_NS_PER_MS)

/* Each part of the model has a filter of its own. */
enum part { PAUSES, SAMPLES, CALLS, OWN, PARTS };

struct gct_live {
    const struct gct_context *context;
    enum gct_allocs_by by;
    gct_filter *filters[PARTS];
    uint8_t wanting[GCT_KIND_LIMIT]; /* for each kind, the set of parts that want it */
    uint64_t latest_ns;
    uint64_t unbroken_from_ns; /* the model has had every allocation since this time */
    uint64_t gap_entry;        /* the first entry after a gap, until the pauses have heard of it */
    bool has_begun;
    struct gct_live_coverage coverage;

    gct_pause_finder *finder; /* NULL after the end */
    gct_pauses *pauses;
    guint counted_pauses; /* of those in the list */
    struct gct_collection_times pause_times;

    gct_rows *rows;
    gct_holdings *holdings;
    struct gct_repeated_allocations repeats;
    struct gct_call_tracker calls; /* its methods are NULL unless the sites come from calls */
    uint64_t level;
    unsigned levels; /* the set of those that have been in force */

    struct gct_resident_finder resident;
    uint64_t peak_resident_bytes;
    struct gct_series series;
};

static void set_level(gct_live *live, uint64_t level, uint64_t time_ns)
{
    if (live->level == GCT_LEVEL_GC)
        live->unbroken_from_ns = MAX(live->unbroken_from_ns, time_ns);
    /* A size limit keeps the changes of level from the part that it has removed. */
    if (time_ns <= live->series.first_ns) {
        live->levels = 0;
        gct_series_init(&live->series, live->series.first_ns);
    }
    live->level = level;
    live->levels |= level <= GCT_LEVEL_OBJECTS ? 1U << level : 0;
    gct_series_set_lack(&live->series, time_ns, level == GCT_LEVEL_GC);
}

gct_live *gct_live_new(const struct gct_context *context, enum gct_allocs_by by)
{
    static const enum gct_kind kinds[] = {GCT_EV_alloc_sample, GCT_EV_level_change,
                                          GCT_EV_heap_size, GCT_EV_pause_sizes, GCT_EV_swept_size};
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    gct_live *live = g_new0(gct_live, 1);
    live->context = context;
    live->by = by;
    for (enum part part = 0; part < PARTS; part++)
        live->filters[part] =
            part == OWN ? gct_kind_filter(kinds, G_N_ELEMENTS(kinds)) : gct_empty_filter();
    live->latest_ns = live->unbroken_from_ns = info->start_ns;
    live->gap_entry = UINT64_MAX;
    live->coverage.lacks_start = info->first_entry > 0;
    live->finder = gct_pause_finder_new(context, live->filters[PAUSES], &live->pauses);
    live->rows = gct_rows_new(context, by);
    live->holdings = gct_holdings_new(context, live->rows, live->pauses, live->filters[SAMPLES]);
    live->repeats = gct_repeated_allocations_start(context, live->filters[OWN]);
    live->resident = gct_resident_finder_start(context, live->filters[OWN]);
    gct_series_init(&live->series, info->start_ns);
    set_level(live, context->traits.first_level, info->start_ns);
    return live;
}

void gct_live_free(gct_live *live)
{
    gct_holdings_free(live->holdings);
    gct_rows_free(live->rows);
    g_clear_pointer(&live->finder, gct_pause_finder_end);
    gct_pauses_free(live->pauses);
    gct_repeated_allocations_clear(&live->repeats);
    if (live->calls.methods) {
        gct_call_tracker_clear(&live->calls);
        gct_methods_free(live->calls.methods);
    }
    for (enum part part = 0; part < PARTS; part++)
        gct_filter_free(live->filters[part]);
    g_free(live);
}

/* Taking events. */

static void note_gap(gct_live *live, uint64_t missed_events)
{
    const struct gct_trace_info *info = gct_reader_info(live->context->reader);
    live->coverage.missed_events += missed_events;
    live->gap_entry = info->first_entry;
    live->unbroken_from_ns = MAX(live->unbroken_from_ns, info->start_ns);
    gct_series_skip_to(&live->series, info->start_ns);
    gct_sample_stream_note_gap(gct_holdings_stream(live->holdings));
}

static bool takes_sites_from_calls(const gct_live *live)
{
    return gct_is_by_code(live->by) && gct_rows_use_alloc_events(live->rows) &&
           gct_trace_has(live->context, GCT_EV_method_enter);
}

static void start_tracking_calls(gct_live *live)
{
    live->calls.methods = gct_methods_new(live->context->names, false);
    gct_call_tracker_init(&live->calls);
    gct_filter_add_families(live->filters[CALLS], GCT_FAMILY_BIT(CALL));
    gct_filter_add_kind(live->filters[CALLS], GCT_EV_thread_unregister);
}

/* Alloc events and calls can be most of a trace, so they are read only while they are of use. */
static gct_filter *choose_kinds(gct_live *live)
{
    const struct gct_context *context = live->context;
    gct_filter *filter = gct_filter_new();
    bool needs_alloc_events =
        !gct_needs_stacks(context->names, live->by) || !gct_trace_has(context, GCT_EV_alloc_sample);
    for (unsigned kind = GCT_EV_NONE + 1; kind < GCT_KIND_LIMIT; kind++) {
        unsigned parts =
            needs_alloc_events && gct_is_alloc_event(&(struct gct_event){.kind = (uint16_t)kind})
                ? 1U << OWN
                : 0;
        for (enum part part = 0; part < PARTS; part++)
            if (gct_filter_has_kind(live->filters[part], kind) &&
                (part != CALLS || takes_sites_from_calls(live)))
                parts |= 1U << part;
        live->wanting[kind] = (uint8_t)parts;
        if (parts)
            gct_filter_add_kind(filter, kind);
    }
    return filter;
}

gct_filter *gct_live_begin(gct_live *live, enum gct_names_change change, uint64_t missed_events)
{
    if (missed_events > 0 && live->has_begun)
        note_gap(live, missed_events);
    live->has_begun = true;
    gct_rows_note_names(live->rows, change);
    gct_pause_finder_update(live->finder, live->filters[PAUSES]);
    gct_sample_tracker_update(gct_stream_tracker(gct_holdings_stream(live->holdings)));
    if (takes_sites_from_calls(live) && !live->calls.methods)
        start_tracking_calls(live);
    return choose_kinds(live);
}

static void add_allocation(gct_live *live, const struct gct_event *event)
{
    bool has_call_site = event->kind != GCT_EV_alloc_sample && live->wanting[GCT_EV_method_enter];
    const char *site = has_call_site ? gct_open_calls_site(&live->calls, event->thread) : NULL;
    uint64_t bytes = gct_rows_add(live->rows, event, site, live->level == GCT_LEVEL_OBJECTS);
    gct_series_point_at(&live->series, event->time_ns)->allocated_bytes += bytes;
}

static void set_used_size(gct_live *live, uint64_t time_ns, uint64_t bytes)
{
    if (bytes != GCT_UNKNOWN_SIZE)
        gct_series_set_size(&live->series, GCT_LIVE_USED, time_ns, bytes);
}

static void add_own_event(gct_live *live, const struct gct_event *event)
{
    struct gct_resident_size_fields reading;
    if (gct_repeated_allocations_take(&live->repeats, event))
        return;
    if (event->kind == GCT_EV_alloc_sample || gct_is_alloc_event(event)) {
        add_allocation(live, event);
    } else if (event->kind == GCT_EV_level_change) {
        set_level(live, event->as.level_change.level, event->time_ns);
    } else if (event->kind == GCT_EV_heap_size) {
        gct_series_set_size(&live->series, GCT_LIVE_HEAP, event->time_ns, event->as.heap_size.size);
    } else if (event->kind == GCT_EV_pause_sizes) {
        set_used_size(live, event->time_ns, event->as.pause_sizes.bytes_after);
    } else if (event->kind == GCT_EV_swept_size) {
        set_used_size(live, event->time_ns, event->as.swept_size.bytes_after);
    } else if (gct_resident_finder_read(&live->resident, event, &reading)) {
        live->peak_resident_bytes = MAX(live->peak_resident_bytes, MAX(reading.size, reading.peak));
        if (reading.size > 0)
            gct_series_set_size(&live->series, GCT_LIVE_RESIDENT, event->time_ns, reading.size);
    }
}

static void add_call_event(gct_live *live, const struct gct_event *event)
{
    if (gct_is_call_event(event))
        gct_call_tracker_take(&live->calls, event, event + 1);
    else if (event->kind == GCT_EV_thread_unregister)
        gct_call_tracker_end_thread(&live->calls, event->thread, event->time_ns);
}

/* A pause must not be taken to last across a gap, which the flag on this event prevents. */
static void add_event_after_gap(gct_live *live, struct gct_event event)
{
    live->gap_entry = UINT64_MAX;
    event.flags |= GCT_EVENT_AFTER_GAP;
    gct_pause_finder_add(live->finder, &event);
}

static void count_pauses(gct_live *live)
{
    const GArray *list = live->pauses->list;
    for (; live->counted_pauses < list->len; live->counted_pauses++) {
        const struct gct_pause *pause = gct_pause_at(list, live->counted_pauses);
        live->pause_times.count++;
        live->pause_times.total_ns += pause->duration_ns;
        live->pause_times.max_ns = MAX(live->pause_times.max_ns, pause->duration_ns);
        struct gct_series_point *point = gct_series_point_at(&live->series, pause->start_ns);
        point->max_pause_ns = MAX(point->max_pause_ns, pause->duration_ns);
    }
    gct_pause_finder_keep_latest(live->finder, GCT_LIVE_MAX_PAUSES);
    live->counted_pauses = list->len;
}

void gct_live_add(gct_live *live, const struct gct_event *events, size_t count)
{
    gct_sample_stream *stream = gct_holdings_stream(live->holdings);
    for (const struct gct_event *event = events; event < events + count; event++) {
        unsigned parts = live->wanting[event->kind];
        live->latest_ns = MAX(live->latest_ns, event->time_ns);
        if (event->entry >= live->gap_entry || event->flags & GCT_EVENT_AFTER_GAP)
            add_event_after_gap(live, *event);
        else if (parts & 1U << PAUSES)
            gct_pause_finder_add(live->finder, event);
        if (parts & 1U << SAMPLES)
            gct_sample_stream_add(stream, event);
        if (parts & 1U << CALLS)
            add_call_event(live, event);
        if (parts & 1U << OWN)
            add_own_event(live, event);
    }
    count_pauses(live);
    /* The cause of the latest pause may be among the next events. */
    const GArray *list = live->pauses->list;
    if (list->len > 0)
        gct_sample_stream_release(stream, gct_pause_at(list, list->len - 1)->entry);
}

void gct_live_settle(gct_live *live, bool is_last)
{
    count_pauses(live);
    live->latest_ns = MAX(live->latest_ns, gct_reader_info(live->context->reader)->end_ns);
    if (!is_last) {
        gct_sample_stream_release(gct_holdings_stream(live->holdings),
                                  gct_open_pause_entry(live->finder));
        return;
    }
    g_clear_pointer(&live->finder, gct_pause_finder_end);
    gct_holdings_end(live->holdings);
}

/* The view. */

static uint64_t known_if(bool is_known, uint64_t value)
{
    return is_known ? value : GCT_LIVE_UNKNOWN;
}

static void show_pauses(const gct_live *live, gct_live_view *view)
{
    const gct_pauses *pauses = live->pauses;
    /* That the readable part of a damaged trace has no pause says nothing about the program. */
    bool has_count = live->pause_times.count > 0 || !view->coverage.may_hide_pauses;
    view->collections = known_if(pauses->collections > 0 || has_count, pauses->collections);
    view->pause_count = known_if(pauses->are_known && has_count, live->pause_times.count);
    view->pause_total_ns = known_if(pauses->are_known && has_count, live->pause_times.total_ns);
    view->pause_max_ns =
        known_if(pauses->are_known && live->pause_times.count > 0, live->pause_times.max_ns);
    g_autoptr(GArray) copies = g_array_copy(pauses->list);
    if (live->finder)
        gct_pause_finder_name_work(live->finder, copies);
    for (guint i = pauses->are_known ? copies->len : 0; i-- > 0;) {
        struct gct_pause pause = *gct_pause_at(copies, i);
        uint64_t stack = gct_details_of(&pause)->stack;
        pause.site = gct_live_view_location(
            view, stack ? gct_site_location(live->context->names, stack) : pause.site);
        pause.details = NULL;
        view->recent_pauses[view->recent_pause_count++] = pause;
    }
}

/* Returns the length of the steps of the rate, or 0 if there is no rate. */
static uint64_t rate_window_ns(const gct_live *live, uint64_t settled_ns)
{
    uint64_t step = settled_ns / GCT_RATE_STEP_NS;
    uint64_t first_ns = (step - MIN(step, GCT_RATE_STEPS - 1)) * GCT_RATE_STEP_NS;
    if (!live->context->traits.has_clock || live->level == GCT_LEVEL_GC)
        return 0;
    /* The steps may hold bytes from before a recent break, which would count for too short a time.
     */
    if (live->unbroken_from_ns > MAX(first_ns, live->series.first_ns))
        return 0;
    return gct_time_between(MAX(first_ns, live->series.first_ns), settled_ns);
}

static uint64_t rate_of(uint64_t bytes, uint64_t window_ns)
{
    return window_ns > 0 ? gct_rounded((double)bytes * GCT_NS_PER_S / (double)window_ns)
                         : GCT_LIVE_UNKNOWN;
}

struct candidate {
    struct gct_live_row shown;
    const struct gct_row *row;
    bool is_chosen;
};

static int compare_candidates(const void *a, const void *b, void *order)
{
    return gct_compare_live_rows(&(*(struct candidate *const *)a)->shown,
                                 &(*(struct candidate *const *)b)->shown,
                                 *(enum gct_live_order *)order);
}

static void choose_rows(gct_live *live, GArray *candidates, const struct gct_live_request *request,
                        gct_live_view *view)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(candidates->len);
    for (guint i = 0; i < candidates->len; i++)
        g_ptr_array_add(sorted, &g_array_index(candidates, struct candidate, i));
    for (enum gct_live_order order = 0; order < GCT_LIVE_ORDERS; order++) {
        if (order != request->order && !request->needs_every_order)
            continue;
        g_ptr_array_sort_with_data(sorted, compare_candidates, &order);
        for (guint i = 0; i < MIN(sorted->len, request->rows); i++) {
            struct candidate *candidate = sorted->pdata[i];
            if (candidate->is_chosen)
                continue;
            candidate->is_chosen = true;
            gct_rows_describe(live->rows, candidate->row, view, &candidate->shown);
            g_array_append_val(view->rows, candidate->shown);
        }
    }
    view->omitted_rows = candidates->len - view->rows->len;
    gct_live_view_sort(view, request->order);
}

/* Returns the rows that have anything to show, as struct candidate, and sets the view's totals. */
static GArray *sum_rows(gct_live *live, uint64_t settled_ns, bool knows_held, gct_live_view *view)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    const GPtrArray *list = gct_rows_list(live->rows);
    uint64_t window_ns = rate_window_ns(live, settled_ns);
    uint64_t recent_bytes = 0;
    struct gct_fates total = {0};
    for (guint i = 0; i < list->len; i++) {
        const struct gct_row *row = list->pdata[i];
        struct gct_live_row shown = {.key = row->key,
                                     .allocated_bytes = row->allocated_bytes,
                                     .allocated_count = row->allocated_count,
                                     .bytes_per_second = rate_of(row->recent_bytes, window_ns),
                                     .held_bytes = GCT_LIVE_UNKNOWN,
                                     .live_bytes = GCT_LIVE_UNKNOWN,
                                     .growth_bytes = GCT_LIVE_UNKNOWN,
                                     .growth_ns = GCT_LIVE_UNKNOWN};
        if (knows_held) {
            struct gct_fates fates = gct_holdings_show(live->holdings, row, settled_ns, &shown);
            gct_add_fates(&total, &fates);
        }
        view->allocated_bytes += row->allocated_bytes;
        view->allocated_count += row->allocated_count;
        recent_bytes += row->recent_bytes;
        if (row->allocated_bytes > 0 || row->allocated_count > 0 ||
            (knows_held && shown.held_bytes > 0))
            g_array_append_vals(candidates, &(struct candidate){shown, row, false}, 1);
    }
    view->bytes_per_second = rate_of(recent_bytes, window_ns);
    view->held_bytes = known_if(knows_held, gct_rounded(total.live.bytes + total.unproven.bytes));
    view->live_bytes = known_if(knows_held, gct_known_live_bytes(live->holdings, &total));
    return candidates;
}

static void show_allocations(gct_live *live, const struct gct_live_request *request,
                             uint64_t settled_ns, gct_live_view *view)
{
    const struct gct_context *context = live->context;
    const gct_sample_stream *stream = gct_holdings_stream(live->holdings);
    const gct_survivors *survivors = gct_stream_survivors(stream);
    struct gct_live_coverage *coverage = &view->coverage;
    coverage->has_checks = gct_holdings_update(live->holdings);
    coverage->awaits_samples = gct_sample_tracker_awaits_table(gct_stream_tracker(stream));
    coverage->has_lost_samples = survivors->misses_changes;
    struct gct_row_totals totals = gct_rows_sum(live->rows, settled_ns);
    g_autoptr(GArray) candidates =
        sum_rows(live, settled_ns, coverage->has_checks && !coverage->awaits_samples, view);
    choose_rows(live, candidates, request, view);
    view->live_at_ns =
        known_if(survivors->knows_live && context->traits.has_clock, survivors->live_at_ns);

    bool was_sampling = live->levels & 1U << GCT_LEVEL_SAMPLED;
    bool was_recording =
        (was_sampling || live->levels & 1U << GCT_LEVEL_OBJECTS) &&
        (gct_trace_has(context, GCT_EV_alloc_sample) || gct_trace_has_alloc_events(context));
    if (view->allocated_count == 0 && !was_recording) {
        view->allocated_bytes = view->allocated_count = view->bytes_per_second = GCT_LIVE_UNKNOWN;
        for (guint i = 0; i < view->rows->len; i++) {
            struct gct_live_row *row = &g_array_index(view->rows, struct gct_live_row, i);
            row->allocated_bytes = row->allocated_count = row->bytes_per_second = GCT_LIVE_UNKNOWN;
        }
        return;
    }
    bool counts_alloc_events = gct_rows_use_alloc_events(live->rows);
    view->is_estimated = !context->traits.samples_every_allocation &&
                         (totals.samples > 0 || was_sampling || !counts_alloc_events);
    coverage->has_batches = totals.has_batches;
    coverage->lacks_lines =
        live->by == GCT_ALLOCS_BY_LINE && !totals.has_lines && candidates->len > 0;
    coverage->sites_come_from_calls = takes_sites_from_calls(live);
    coverage->lacks_stacks = counts_alloc_events && gct_needs_stacks(context->names, live->by) &&
                             !coverage->sites_come_from_calls;
}

gct_live_view *gct_live_look(gct_live *live, const struct gct_live_request *request)
{
    bool has_clock = live->context->traits.has_clock;
    uint64_t settled_ns = MAX(live->latest_ns, gct_time_between(IN_TRANSIT_NS, request->now_ns));
    gct_live_view *view = gct_live_view_new();
    view->by = live->by;
    view->coverage = live->coverage;
    view->coverage.misses_gc_level = live->levels & 1U << GCT_LEVEL_GC;
    view->coverage.may_hide_pauses = gct_damage_may_hide_pauses(&request->completeness);
    view->coverage.is_at_gc_level = live->level == GCT_LEVEL_GC;
    view->first_ns = known_if(has_clock, live->series.first_ns);
    view->now_ns = known_if(has_clock, MAX(live->latest_ns, request->now_ns));
    view->heap_bytes = live->series.sizes[GCT_LIVE_HEAP];
    view->used_bytes = live->series.sizes[GCT_LIVE_USED];
    view->resident_bytes = live->series.sizes[GCT_LIVE_RESIDENT];
    view->peak_resident_bytes = known_if(live->peak_resident_bytes > 0, live->peak_resident_bytes);
    show_pauses(live, view);
    show_allocations(live, request, settled_ns, view);
    if (has_clock)
        gct_series_show(&live->series, settled_ns, view);
    return view;
}
