/* Spans between two events, and events that stand alone. A span belongs to the scope in which it
 * begins. One whose end is missing becomes a mark, so that no length is made up. */
#include "analyze/event_row.h"
#include "analyze/timeline/tracks.h"

/* What tells apart the spans of one sort that are open at once. */
enum owner { BY_GENERATION, BY_THREAD, BY_FIRST_FIELD };

struct sort {
    enum gct_kind begin;
    enum gct_kind end; /* GCT_EV_NONE if the one event tells all */
    enum owner owner;
    const char *name; /* NULL for a collection, which is named by its generation */
    const char *category;
    const char *track;
};

#define COLLECTION(begin, end)                              \
    {                                                       \
        begin, end, BY_GENERATION, NULL, "collection", NULL \
    }
#define PHASE(begin, end, owner, name)             \
    {                                              \
        begin, end, owner, name, "phase", "Phases" \
    }

static const struct sort sorts[] = {
    COLLECTION(GCT_EV_collection_begin, GCT_EV_collection_end),
    COLLECTION(GCT_EV_collection, GCT_EV_NONE),
    PHASE(GCT_EV_mark_start, GCT_EV_mark_end, BY_GENERATION, "mark"),
    PHASE(GCT_EV_reclaim_start, GCT_EV_reclaim_end, BY_GENERATION, "reclaim"),
    PHASE(GCT_EV_sweep_begin, GCT_EV_sweep_end, BY_GENERATION, "sweep"),
    PHASE(GCT_EV_finish_gray_stack_start, GCT_EV_finish_gray_stack_end, BY_GENERATION,
          "finish gray stack"),
    PHASE(GCT_EV_major_card_table_scan_start, GCT_EV_major_card_table_scan_end, BY_THREAD,
          "scan major cards"),
    PHASE(GCT_EV_los_card_table_scan_start, GCT_EV_los_card_table_scan_end, BY_THREAD,
          "scan large object cards"),
    PHASE(GCT_EV_snapshot_begin, GCT_EV_snapshot_end, BY_FIRST_FIELD, "snapshot"),
    PHASE(GCT_EV_domain_unload_begin, GCT_EV_domain_unload_end, BY_FIRST_FIELD, "unload domain"),
    {GCT_EV_finalizer_run_begin, GCT_EV_finalizer_run_end, BY_THREAD, "run finalizers", "finalizer",
     "Finalizers"},
    {GCT_EV_monitor_contended, GCT_EV_monitor_acquired, BY_THREAD, "wait for a lock", "lock",
     "Lock waits"},
    {GCT_EV_exception_throw, GCT_EV_NONE, BY_THREAD, "throw", "exception", "Exceptions"},
    {GCT_EV_lost, GCT_EV_NONE, BY_THREAD, "events lost", "recording", "Recording"},
    {GCT_EV_recorder_wait, GCT_EV_NONE, BY_THREAD, "wait for the recorder", "recording",
     "Recording"},
};

/* The fields of the events above are all whole numbers, so a copy is whole. */
struct open_span {
    const struct sort *sort;
    uint64_t owner;
    struct gct_event begin;
};

struct painter {
    struct gct_tracks *tracks;
    gct_row_maker *rows;
    GHashTable *open;
};

static guint hash_span(const void *data)
{
    const struct open_span *span = data;
    return g_int64_hash(&span->owner) ^ (guint)span->sort->begin;
}

static gboolean is_same_span(const void *left, const void *right)
{
    const struct open_span *a = left;
    const struct open_span *b = right;
    return a->sort == b->sort && a->owner == b->owner;
}

static uint64_t owner_of(const struct sort *sort, const struct gct_event *event)
{
    if (sort->owner == BY_THREAD)
        return event->thread ^ (uint64_t)event->worker << 48;
    if (!sort->name)
        return (uint64_t)event->as.collection_begin.generation;
    return event->present & 1 ? event->as.values[0].u : 0;
}

static void draw(const struct painter *painter, const struct open_span *span,
                 enum gct_moment_kind kind, uint64_t start_ns, uint64_t end_ns)
{
    const struct sort *sort = span->sort;
    struct gct_event_row row;
    gct_make_row(painter->rows, &span->begin, false, &row);
    struct gct_fact facts[GCT_MAX_MOMENT_FACTS] = {
        {{gct_place_keys[GCT_PLACE_ENTRY], NULL}, row.place[GCT_PLACE_ENTRY]},
        {{gct_place_keys[GCT_PLACE_THREAD], NULL}, row.place[GCT_PLACE_THREAD]}};
    size_t count = 2;
    for (size_t i = 0; i < row.fact_count; i++)
        facts[count++] = row.facts[i];
    if (kind == GCT_MARK && sort->end != GCT_EV_NONE)
        facts[count++] = (struct gct_fact){{"end_missing", NULL}, GCT_CELL(BOOL, u, true)};
    g_autofree char *generation =
        sort->name ? NULL : g_strdup_printf("generation %" G_GINT64_FORMAT, (gint64)span->owner);
    g_autofree char *track = sort->name ? NULL : g_strconcat("Collections, ", generation, NULL);
    gct_tracks_place(painter->tracks, track ? track : sort->track,
                     (struct gct_moment){.kind = kind,
                                         .time_ns = start_ns,
                                         .category = sort->category,
                                         .name = generation ? generation : sort->name,
                                         .facts = facts,
                                         .fact_count = count},
                     end_ns);
}

static void draw_without_end(const struct painter *painter, const struct open_span *span)
{
    const struct gct_event *event = &span->begin;
    uint64_t time_ns = event->time_ns;
    if (event->kind == GCT_EV_recorder_wait)
        draw(painter, span, GCT_SPAN_BEGINS,
             time_ns - MIN(time_ns, event->as.recorder_wait.duration_ns), time_ns);
    else if (event->kind == GCT_EV_lost && event->as.lost.until_ns > time_ns)
        draw(painter, span, GCT_SPAN_BEGINS, time_ns, event->as.lost.until_ns);
    else
        draw(painter, span, GCT_MARK, time_ns, time_ns);
}

static int compare_entries(const void *left, const void *right)
{
    uint64_t a = ((const struct open_span *)left)->begin.entry;
    uint64_t b = ((const struct open_span *)right)->begin.entry;
    return (a > b) - (a < b);
}

static void abandon_all(const struct painter *painter)
{
    g_autoptr(GList) spans = g_list_sort(g_hash_table_get_keys(painter->open), compare_entries);
    for (const GList *item = spans; item; item = item->next)
        draw_without_end(painter, item->data);
    g_hash_table_remove_all(painter->open);
}

static void add_event(const struct painter *painter, const struct sort *sort,
                      const struct gct_event *event, bool is_in_scope)
{
    struct open_span span = {sort, owner_of(sort, event), *event};
    bool begins = event->kind == sort->begin;
    const struct open_span *open = g_hash_table_lookup(painter->open, &span);
    if (open && !begins && event->time_ns >= open->begin.time_ns)
        draw(painter, open, GCT_SPAN_BEGINS, open->begin.time_ns, event->time_ns);
    else if (open)
        draw_without_end(painter, open);
    g_hash_table_remove(painter->open, &span);
    if (begins && is_in_scope && sort->end == GCT_EV_NONE)
        draw_without_end(painter, &span);
    else if (begins && is_in_scope)
        g_hash_table_add(painter->open, g_memdup2(&span, sizeof span));
}

void gct_draw_phases(struct gct_tracks *tracks)
{
    const struct gct_subject *subject = tracks->subject;
    const struct sort *sort_of[GCT_KIND_LIMIT] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(sorts); i++)
        sort_of[sorts[i].begin] = sort_of[sorts[i].end] = &sorts[i];
    sort_of[GCT_EV_monitor_failed] = sort_of[GCT_EV_monitor_acquired];
    gct_filter *filter = gct_filter_new();
    for (unsigned kind = GCT_EV_NONE + 1; kind < GCT_KIND_LIMIT; kind++)
        if (sort_of[kind])
            gct_filter_add_kind(filter, kind);

    gct_filter *scope = gct_scope_filter(&subject->scope);
    g_autofree gct_row_maker *rows = gct_row_maker_new(subject);
    g_autoptr(GHashTable) open = g_hash_table_new_full(hash_span, is_same_span, g_free, NULL);
    const struct painter painter = {tracks, rows, open};
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        /* Across a gap, the end that comes next may be that of a later span. */
        if (gct_marks_gap(event))
            abandon_all(&painter);
        add_event(&painter, sort_of[event->kind], event,
                  gct_filter_passes(scope, subject->reader, event));
    }
    gct_scan_end(&scan);
    abandon_all(&painter);
    gct_filter_free(scope);
}
