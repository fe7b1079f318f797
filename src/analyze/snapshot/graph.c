/* References come as addresses, often of objects that have yet to come. They are stored as a page
 * and a place, and resolved in place once every object is known. */
#include "analyze/snapshot/graph.h"

#include "analyze/snapshot/address_index.h"
#include "analyze/snapshot/doubts.h"
#include "analyze/snapshot/stale_roots.h"
#include "format/hurry.h"

#define MAX_OBJECT_BYTES (1ULL << 40)
#define MAX_HEAP_BYTES (1ULL << 62) /* so that no sum or difference of sizes overflows */
#define MAX_FIRST_CAPACITY (1U << 22)
#define LEAST_HURRIED_EVENTS 20000U /* that are worth a thread */

/* A reference that does not follow its object. */
struct stray {
    uint64_t from;
    uint64_t to;
    uint16_t offset;
};

struct loader {
    gct_graph *graph;
    struct gct_address_index index;
    struct gct_numbering vtables;
    size_t object_capacity;
    size_t reference_capacity;
    uint16_t *places; /* of the references, whose `targets` are pages until they are resolved */
    GArray *strays;
    GArray *root_addresses;
    struct gct_snapshot_totals_fields seen;
    bool has_doubts;
};

static void grow_objects(struct loader *loader)
{
    gct_graph *graph = loader->graph;
    size_t capacity = loader->object_capacity *= 2;
    graph->addresses = GCT_RENEW_ARRAY(uint64_t, graph->addresses, capacity);
    graph->sizes = GCT_RENEW_ARRAY(uint64_t, graph->sizes, capacity);
    graph->layout_of = GCT_RENEW_ARRAY(uint32_t, graph->layout_of, capacity);
    graph->first_reference = GCT_RENEW_ARRAY(uint32_t, graph->first_reference, capacity);
}

static void grow_references(struct loader *loader)
{
    gct_graph *graph = loader->graph;
    size_t capacity = loader->reference_capacity *= 2;
    graph->targets = GCT_RENEW_ARRAY(uint32_t, graph->targets, capacity);
    loader->places = GCT_RENEW_ARRAY(uint16_t, loader->places, capacity);
    if (graph->offsets || gct_legend_has_fields(graph->legend))
        graph->offsets = GCT_RENEW_ARRAY(uint16_t, graph->offsets, capacity);
}

static void add_object(struct loader *loader, const struct gct_snapshot_object_fields *fields)
{
    gct_graph *graph = loader->graph;
    loader->seen.objects++;
    if (graph->count == loader->object_capacity)
        grow_objects(loader);
    uint32_t layout = gct_number(&loader->vtables, fields->vtable);
    if (layout == graph->layouts->len) {
        struct gct_layout added = {fields->vtable, gct_legend_type(graph->legend, fields->vtable)};
        g_array_append_val(graph->layouts, added);
    }
    uint64_t size = fields->size;
    if (size >= MAX_OBJECT_BYTES || graph->bytes >= MAX_HEAP_BYTES) {
        graph->oddities.impossible_sizes++;
        size = 0;
    }
    uint32_t object = graph->count++;
    graph->addresses[object] = fields->obj;
    graph->sizes[object] = size;
    graph->layout_of[object] = layout;
    graph->first_reference[object] = graph->reference_count;
    graph->bytes += size;
}

static uint16_t doubtful_offset(struct loader *loader)
{
    gct_graph *graph = loader->graph;
    loader->has_doubts = true;
    if (!graph->offsets)
        graph->offsets = GCT_NEW_ARRAY0(uint16_t, loader->reference_capacity);
    return GCT_DOUBTFUL_OFFSET;
}

static void add_reference(struct loader *loader, const struct gct_snapshot_reference_fields *fields)
{
    gct_graph *graph = loader->graph;
    loader->seen.references++;
    if (fields->value == 0)
        return;
    uint16_t offset =
        fields->doubtful ? doubtful_offset(loader) : (uint16_t)MIN(fields->offset, GCT_FAR_OFFSET);
    if (graph->count == 0 || graph->addresses[graph->count - 1] != fields->obj) {
        struct stray stray = {fields->obj, fields->value, offset};
        g_array_append_val(loader->strays, stray);
        return;
    }
    if (graph->reference_count == loader->reference_capacity)
        grow_references(loader);
    uint32_t reference = graph->reference_count++;
    graph->targets[reference] = gct_index_page(&loader->index, fields->value);
    loader->places[reference] = gct_place_in_page(fields->value);
    if (graph->offsets)
        graph->offsets[reference] = offset;
}

static void add_root(struct loader *loader, const struct gct_event *event)
{
    loader->seen.roots++;
    if (event->as.snapshot_root.obj == 0)
        return;
    struct gct_root root = gct_legend_root(loader->graph->legend, event);
    loader->has_doubts |= root.is_doubtful;
    g_array_append_val(loader->graph->roots, root);
    g_array_append_val(loader->root_addresses, event->as.snapshot_root.obj);
}

static bool lacks_events(const struct loader *loader, const struct gct_snapshot *snapshot,
                         uint64_t events)
{
    if (!snapshot->has_totals)
        return events != snapshot->last_entry - snapshot->first_entry + 1;
    return loader->seen.objects != snapshot->totals.objects ||
           loader->seen.references != snapshot->totals.references ||
           loader->seen.roots != snapshot->totals.roots;
}

/* The next event of the snapshot. NULL at its end, where a later event stays in the scan. */
static inline const struct gct_event *next_in(struct gct_scan *scan,
                                              const struct gct_snapshot *snapshot)
{
    while ((scan->left > 0 || gct_scan_refill(scan)) && scan->next->entry <= snapshot->last_entry) {
        const struct gct_event *event = gct_scan_next(scan);
        if (event->entry >= snapshot->first_entry)
            return event;
    }
    return NULL;
}

static void read_events(struct loader *loader, struct gct_scan *scan, struct gct_snapshot *snapshot)
{
    uint64_t events = 0;
    for (const struct gct_event *event = NULL; (event = next_in(scan, snapshot)); events++) {
        if (event->kind == GCT_EV_snapshot_reference)
            add_reference(loader, &event->as.snapshot_reference);
        else if (event->kind == GCT_EV_snapshot_object)
            add_object(loader, &event->as.snapshot_object);
        else if (event->kind == GCT_EV_snapshot_root)
            add_root(loader, event);
        if (!gct_graph_can_hold(loader->seen.objects, loader->seen.references)) {
            snapshot->flaw = GCT_SNAPSHOT_TOO_LARGE;
            break;
        }
    }
    loader->graph->logged_roots = loader->seen.roots;
    if (!snapshot->flaw && lacks_events(loader, snapshot, events))
        snapshot->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
    loader->graph->first_reference[loader->graph->count] = loader->graph->reference_count;
}

/* Events of every kind are read, since a count of them shows damage wherever it was first met. */
static void read_in_own_pass(struct loader *loader, const struct gct_subject *subject,
                             struct gct_snapshot *snapshot)
{
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, snapshot->first_entry, snapshot->last_entry);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    if (snapshot->last_entry - snapshot->first_entry >= LEAST_HURRIED_EVENTS)
        gct_reader_hurry(subject->reader, GCT_CALLS_AS_EVENTS);
    read_events(loader, &scan, snapshot);
    gct_scan_end(&scan);
}

static void compare_neighbours(gct_graph *graph, const struct gct_address_index *index)
{
    uint32_t page_count = 0;
    g_autofree uint32_t *pages = gct_index_sorted_pages(index, graph->addresses, &page_count);
    uint32_t before = GCT_NONE;
    for (uint32_t i = 0; i < page_count; i++) {
        for (uint32_t at = index->first[pages[i]]; at < index->first[pages[i] + 1]; at++) {
            uint32_t object = index->objects[at];
            if (before != GCT_NONE && graph->addresses[before] == graph->addresses[object]) {
                graph->oddities.duplicates++;
                continue;
            }
            if (before != GCT_NONE &&
                graph->sizes[before] > graph->addresses[object] - graph->addresses[before])
                graph->oddities.overlaps++;
            before = object;
        }
    }
}

void gct_graph_drop_cut_references(gct_graph *graph)
{
    uint32_t kept = 0;
    uint32_t next = 0;
    for (uint32_t object = 0; object < graph->count; object++) {
        graph->first_reference[object] = kept;
        for (; next < graph->first_reference[object + 1]; next++) {
            graph->targets[kept] = graph->targets[next];
            if (graph->offsets)
                graph->offsets[kept] = graph->offsets[next];
            kept += graph->targets[kept] != GCT_NONE;
        }
    }
    graph->first_reference[graph->count] = graph->reference_count = kept;
}

static void resolve_references(struct loader *loader)
{
    gct_graph *graph = loader->graph;
    graph->oddities.dangling =
        gct_index_resolve(&loader->index, graph->targets, loader->places, graph->reference_count);
    if (graph->oddities.dangling > 0)
        gct_graph_drop_cut_references(graph);
}

/* Returns how many of those that hold anything name no object. */
static uint64_t resolve_roots(struct loader *loader)
{
    uint64_t dangling = 0;
    GArray *roots = loader->graph->roots;
    guint kept = 0;
    for (guint i = 0; i < roots->len; i++) {
        struct gct_root root = g_array_index(roots, struct gct_root, i);
        root.object =
            gct_index_find(&loader->index, g_array_index(loader->root_addresses, uint64_t, i));
        if (root.object != GCT_NONE)
            g_array_index(roots, struct gct_root, kept++) = root;
        else if (root.hold != GCT_HOLD_WEAK)
            dangling++;
    }
    g_array_set_size(roots, kept);
    return dangling;
}

struct link {
    uint32_t from;
    uint32_t to;
    uint16_t offset;
};

/* Returns every object's new number, to be freed. A duplicate gets that of the first. */
static uint32_t *drop_duplicates(gct_graph *graph, const struct gct_address_index *index)
{
    uint32_t *renumbered = GCT_NEW_ARRAY(uint32_t, graph->count);
    uint32_t kept = 0;
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t first = gct_index_find(index, graph->addresses[object]);
        if (first < object) {
            renumbered[object] = renumbered[first];
            graph->bytes -= graph->sizes[object];
            continue;
        }
        graph->addresses[kept] = graph->addresses[object];
        graph->sizes[kept] = graph->sizes[object];
        graph->layout_of[kept] = graph->layout_of[object];
        renumbered[object] = kept++;
    }
    graph->count = kept;
    return renumbered;
}

static GArray *list_links(const struct loader *loader)
{
    gct_graph *graph = loader->graph;
    GArray *links = g_array_new(FALSE, FALSE, sizeof(struct link));
    for (uint32_t from = 0; from < graph->count; from++) {
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            struct link link = {from, graph->targets[i], graph->offsets ? graph->offsets[i] : 0};
            g_array_append_val(links, link);
        }
    }
    for (guint i = 0; i < loader->strays->len; i++) {
        struct stray stray = g_array_index(loader->strays, struct stray, i);
        struct link link = {gct_index_find(&loader->index, stray.from),
                            gct_index_find(&loader->index, stray.to), stray.offset};
        if (link.from != GCT_NONE && link.to != GCT_NONE)
            g_array_append_val(links, link);
        else
            graph->oddities.dangling++;
    }
    return links;
}

/* The slow way, for a snapshot with duplicates or strays. */
static void rebuild(struct loader *loader)
{
    gct_graph *graph = loader->graph;
    g_autoptr(GArray) links = list_links(loader);
    g_autofree uint32_t *renumbered = drop_duplicates(graph, &loader->index);
    for (guint i = 0; i < graph->roots->len; i++) {
        struct gct_root *root = &g_array_index(graph->roots, struct gct_root, i);
        root->object = renumbered[root->object];
    }
    while (loader->reference_capacity < links->len)
        grow_references(loader);
    graph->reference_count = links->len;
    memset(graph->first_reference, 0, ((size_t)graph->count + 1) * sizeof(uint32_t));
    for (guint i = 0; i < links->len; i++)
        graph->first_reference[renumbered[g_array_index(links, struct link, i).from]]++;
    for (uint32_t object = 0; object < graph->count; object++)
        graph->first_reference[object + 1] += graph->first_reference[object];
    for (guint i = links->len; i-- > 0;) {
        struct link link = g_array_index(links, struct link, i);
        uint32_t at = --graph->first_reference[renumbered[link.from]];
        graph->targets[at] = renumbered[link.to];
        if (graph->offsets)
            graph->offsets[at] = link.offset;
    }
}

static bool has_dangling_root(const struct loader *loader)
{
    for (guint i = 0; i < loader->root_addresses->len; i++)
        if (gct_index_find(&loader->index, g_array_index(loader->root_addresses, uint64_t, i)) ==
            GCT_NONE)
            return true;
    return false;
}

static void resolve(struct loader *loader, const struct gct_subject *subject)
{
    gct_graph *graph = loader->graph;
    gct_index_build(&loader->index, graph->addresses, graph->count);
    compare_neighbours(graph, &loader->index);
    resolve_references(loader);
    bool is_stale = gct_roots_may_be_stale(subject) && has_dangling_root(loader);
    if (is_stale)
        gct_follow_moves(subject, graph->snapshot, loader->root_addresses);
    uint64_t dangling_roots = resolve_roots(loader);
    if (graph->oddities.duplicates > 0 || loader->strays->len > 0)
        rebuild(loader);
    if (is_stale && dangling_roots > 0 && !graph->snapshot->flaw)
        graph->guessed_roots = gct_guess_roots(graph);
    else
        graph->oddities.dangling += dangling_roots;
}

struct gct_graph *gct_graph_load(const gct_snapshots *snapshots, struct gct_snapshot *snapshot)
{
    return gct_graph_load_from(snapshots, snapshot, NULL);
}

struct gct_graph *gct_graph_load_from(const gct_snapshots *snapshots, struct gct_snapshot *snapshot,
                                      struct gct_scan *scan)
{
    if (snapshot->flaw == GCT_SNAPSHOT_TOO_LARGE)
        return NULL;
    gct_legend_turn_to(snapshots->legend, snapshot->first_entry, snapshot->last_entry);
    gct_graph *graph = g_new(gct_graph, 1);
    *graph = (gct_graph){.legend = snapshots->legend,
                         .snapshot = snapshot,
                         .layouts = g_array_new(FALSE, FALSE, sizeof(struct gct_layout)),
                         .roots = g_array_new(FALSE, FALSE, sizeof(struct gct_root))};
    g_autoptr(GArray) strays = g_array_new(FALSE, FALSE, sizeof(struct stray));
    g_autoptr(GArray) root_addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct loader loader = {.graph = graph,
                            .index = gct_index_new(),
                            .vtables = gct_numbering_new(),
                            .strays = strays,
                            .root_addresses = root_addresses};
    /* Room that stays untouched costs nothing, and growing small arrays copies them. */
    loader.object_capacity = loader.reference_capacity =
        (size_t)MIN(snapshot->last_entry - snapshot->first_entry, MAX_FIRST_CAPACITY) / 2 + 1;
    grow_objects(&loader);
    grow_references(&loader);
    if (scan)
        read_events(&loader, scan, snapshot);
    else
        read_in_own_pass(&loader, snapshots->subject, snapshot);
    if (snapshot->flaw == GCT_SNAPSHOT_TOO_LARGE)
        g_clear_pointer(&graph, gct_graph_free);
    else
        resolve(&loader, snapshots->subject);
    g_free(loader.places);
    gct_numbering_clear(&loader.vtables);
    gct_index_clear(&loader.index);
    if (graph && loader.has_doubts)
        gct_settle_doubts(graph);
    return graph;
}

void gct_graph_free(struct gct_graph *graph)
{
    g_free(graph->addresses);
    g_free(graph->certainty);
    g_free(graph->sizes);
    g_free(graph->layout_of);
    g_free(graph->first_reference);
    g_free(graph->targets);
    g_free(graph->offsets);
    g_array_unref(graph->layouts);
    g_array_unref(graph->roots);
    g_free(graph);
}

uint32_t gct_graph_object_around(const gct_graph *graph, uint64_t address)
{
    uint32_t found = GCT_NONE;
    for (uint32_t object = 0; object < graph->count; object++) {
        uint64_t start = graph->addresses[object];
        if (start <= address && address - start < MAX(graph->sizes[object], 1) &&
            (found == GCT_NONE || start > graph->addresses[found]))
            found = object;
    }
    return found;
}
