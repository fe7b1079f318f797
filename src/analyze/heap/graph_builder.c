/* Turns the events of a snapshot into its graph.
 *
 * A reference arrives as an address, often of an object that has not arrived yet. The builder
 * stores it as a page and an offset in that page, and replaces the page with the object's number
 * once every object is known. */
#include "analyze/heap/graph_builder.h"

#include "analyze/heap/address_index.h"
#include "analyze/heap/ambiguous.h"
#include "analyze/heap/stale_roots.h"

#include <assert.h>

#define MAX_OBJECT_BYTES (1ULL << 40)
#define MAX_HEAP_BYTES (1ULL << 62) /* so that no sum or difference of sizes overflows */
#define MAX_FIRST_CAPACITY (1U << 22)

/* A reference whose event does not directly follow the events of the object that contains it. */
struct detached_reference {
    uint64_t from;
    uint64_t to;
    uint64_t table; /* only for the reference from an ephemeron's key to its value */
    uint16_t offset;
};

struct gct_graph_builder {
    gct_graph *graph;
    struct gct_address_index index;
    struct gct_numbering vtables;
    size_t object_capacity;
    size_t reference_capacity;
    uint16_t *page_offsets; /* by reference; until they are resolved, `targets` holds the pages */
    GArray *detached;       /* of struct detached_reference */
    GArray *root_addresses; /* for each of the graph's roots, the address that it points to */
    uint64_t event_count;
    struct gct_snapshot_totals_fields seen;
    struct gct_inconsistencies inconsistencies;
    bool has_ambiguity;
};

static void grow_objects(gct_graph_builder *builder)
{
    gct_graph *graph = builder->graph;
    size_t capacity = builder->object_capacity *= 2;
    graph->addresses = GCT_RENEW_ARRAY(uint64_t, graph->addresses, capacity);
    graph->sizes = GCT_RENEW_ARRAY(uint64_t, graph->sizes, capacity);
    graph->vtable_of = GCT_RENEW_ARRAY(uint32_t, graph->vtable_of, capacity);
    graph->first_reference = GCT_RENEW_ARRAY(uint32_t, graph->first_reference, capacity);
}

static void grow_references(gct_graph_builder *builder)
{
    gct_graph *graph = builder->graph;
    size_t capacity = builder->reference_capacity *= 2;
    graph->targets = GCT_RENEW_ARRAY(uint32_t, graph->targets, capacity);
    builder->page_offsets = GCT_RENEW_ARRAY(uint16_t, builder->page_offsets, capacity);
    if (graph->offsets || gct_metadata_has_fields(graph->metadata))
        graph->offsets = GCT_RENEW_ARRAY(uint16_t, graph->offsets, capacity);
}

static void add_object(gct_graph_builder *builder, const struct gct_snapshot_object_fields *fields)
{
    gct_graph *graph = builder->graph;
    builder->seen.objects++;
    if (graph->count == builder->object_capacity)
        grow_objects(builder);
    uint32_t vtable = gct_number(&builder->vtables, fields->vtable);
    if (vtable == graph->vtables->len) {
        struct gct_graph_vtable added = {fields->vtable,
                                         gct_metadata_type(graph->metadata, fields->vtable)};
        g_array_append_val(graph->vtables, added);
    }
    uint64_t size = fields->size;
    if (size >= MAX_OBJECT_BYTES || graph->bytes >= MAX_HEAP_BYTES) {
        builder->inconsistencies.impossible_sizes++;
        size = 0;
    }
    uint32_t object = graph->count++;
    graph->addresses[object] = fields->obj;
    graph->sizes[object] = size;
    graph->vtable_of[object] = vtable;
    graph->first_reference[object] = graph->reference_count;
    graph->bytes += size;
}

static void keep_offsets(gct_graph_builder *builder)
{
    if (!builder->graph->offsets)
        builder->graph->offsets = GCT_NEW_ARRAY0(uint16_t, builder->reference_capacity);
}

static uint16_t ambiguous_offset(gct_graph_builder *builder)
{
    builder->has_ambiguity = true;
    keep_offsets(builder);
    return GCT_AMBIGUOUS_OFFSET;
}

static void add_reference(gct_graph_builder *builder,
                          const struct gct_snapshot_reference_fields *fields)
{
    gct_graph *graph = builder->graph;
    builder->seen.references++;
    if (fields->value == 0)
        return;
    uint16_t offset = fields->doubtful ? ambiguous_offset(builder)
                                       : (uint16_t)MIN(fields->offset, GCT_FAR_OFFSET);
    if (graph->count == 0 || graph->addresses[graph->count - 1] != fields->obj) {
        struct detached_reference reference = {fields->obj, fields->value, 0, offset};
        g_array_append_val(builder->detached, reference);
        return;
    }
    if (graph->reference_count == builder->reference_capacity)
        grow_references(builder);
    uint32_t reference = graph->reference_count++;
    graph->targets[reference] = gct_index_page(&builder->index, fields->value);
    builder->page_offsets[reference] = gct_offset_in_page(fields->value);
    if (graph->offsets)
        graph->offsets[reference] = offset;
}

static void add_ephemeron(gct_graph_builder *builder,
                          const struct gct_snapshot_ephemeron_fields *fields)
{
    builder->seen.references++;
    if (fields->value == 0)
        return;
    keep_offsets(builder);
    struct detached_reference reference = {fields->key, fields->value, fields->table,
                                           GCT_EPHEMERON_OFFSET};
    g_array_append_val(builder->detached, reference);
}

static void add_root(gct_graph_builder *builder, const struct gct_event *event)
{
    builder->seen.roots++;
    if (event->as.snapshot_root.obj == 0)
        return;
    struct gct_root root = gct_metadata_root(builder->graph->metadata, event);
    builder->has_ambiguity |= root.is_ambiguous;
    g_array_append_val(builder->graph->roots, root);
    g_array_append_val(builder->root_addresses, event->as.snapshot_root.obj);
}

gct_graph_builder *gct_graph_builder_new(const gct_snapshot_set *set, struct gct_snapshot *snapshot)
{
    gct_metadata_select(set->metadata, snapshot->first_entry, snapshot->last_entry);
    gct_graph *graph = g_new(gct_graph, 1);
    *graph = (gct_graph){.context = set->context,
                         .metadata = set->metadata,
                         .snapshot = snapshot,
                         .vtables = g_array_new(FALSE, FALSE, sizeof(struct gct_graph_vtable)),
                         .roots = g_array_new(FALSE, FALSE, sizeof(struct gct_root)),
                         .ephemerons = g_array_new(FALSE, FALSE, sizeof(struct gct_ephemeron))};
    gct_graph_builder *builder = g_new(gct_graph_builder, 1);
    *builder = (gct_graph_builder){.graph = graph,
                                   .index = gct_index_new(),
                                   .vtables = gct_numbering_new(),
                                   .detached =
                                       g_array_new(FALSE, FALSE, sizeof(struct detached_reference)),
                                   .root_addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    /* Start with large arrays. Pages that stay untouched cost nothing, whereas a small array must
     * be copied each time that it grows. */
    builder->object_capacity = builder->reference_capacity =
        (size_t)MIN(snapshot->last_entry - snapshot->first_entry, MAX_FIRST_CAPACITY) / 2 + 1;
    grow_objects(builder);
    grow_references(builder);
    return builder;
}

void gct_graph_builder_add(gct_graph_builder *builder, const struct gct_event *events, size_t count)
{
    if (builder->graph->snapshot->flaw == GCT_SNAPSHOT_TOO_LARGE)
        return;
    builder->event_count += count;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_snapshot_reference)
            add_reference(builder, &event->as.snapshot_reference);
        else if (event->kind == GCT_EV_snapshot_object)
            add_object(builder, &event->as.snapshot_object);
        else if (event->kind == GCT_EV_snapshot_root)
            add_root(builder, event);
        else if (event->kind == GCT_EV_snapshot_ephemeron)
            add_ephemeron(builder, &event->as.snapshot_ephemeron);
    }
    /* The limit is far enough below 2^32 for one batch of events to exceed it safely. */
    if (!gct_fits_in_graph(builder->seen.objects, builder->seen.references))
        builder->graph->snapshot->flaw = GCT_SNAPSHOT_TOO_LARGE;
}

static bool lacks_events(const gct_graph_builder *builder)
{
    const struct gct_snapshot *snapshot = builder->graph->snapshot;
    if (!snapshot->has_totals)
        return builder->event_count != snapshot->last_entry - snapshot->first_entry + 1;
    return builder->seen.objects != snapshot->totals.objects ||
           builder->seen.references != snapshot->totals.references ||
           builder->seen.roots != snapshot->totals.roots;
}

static void count_duplicates_and_overlaps(gct_graph_builder *builder)
{
    const gct_graph *graph = builder->graph;
    const struct gct_address_index *index = &builder->index;
    g_autoptr(GArray) pages = gct_index_sorted_pages(index, graph->addresses);
    uint32_t before = GCT_NONE;
    for (guint i = 0; i < pages->len; i++) {
        uint32_t page = g_array_index(pages, struct gct_numbered, i).number;
        for (uint32_t at = index->first[page]; at < index->first[page + 1]; at++) {
            uint32_t object = index->objects[at];
            if (before != GCT_NONE && graph->addresses[before] == graph->addresses[object]) {
                builder->inconsistencies.duplicates++;
                continue;
            }
            if (before != GCT_NONE &&
                graph->sizes[before] > graph->addresses[object] - graph->addresses[before])
                builder->inconsistencies.overlaps++;
            before = object;
        }
    }
}

/* Removes the roots that point to no object. Returns how many of those were not weak. */
static uint64_t resolve_roots(gct_graph_builder *builder)
{
    uint64_t dangling = 0;
    GArray *roots = builder->graph->roots;
    guint kept = 0;
    for (guint i = 0; i < roots->len; i++) {
        struct gct_root root = g_array_index(roots, struct gct_root, i);
        root.object =
            gct_index_find(&builder->index, g_array_index(builder->root_addresses, uint64_t, i));
        if (root.object != GCT_NONE)
            g_array_index(roots, struct gct_root, kept++) = root;
        else if (root.strength != GCT_ROOT_WEAK)
            dangling++;
    }
    g_array_set_size(roots, kept);
    return dangling;
}

struct edge {
    uint32_t from;
    uint32_t to;
    uint16_t offset;
};

static int compare_sources(const void *left, const void *right)
{
    return gct_order(((const struct edge *)left)->from, ((const struct edge *)right)->from);
}

/* Returns the detached references as edges, sorted by their source, and lists the ephemerons. */
static GArray *resolve_detached(gct_graph_builder *builder)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    for (guint i = 0; i < builder->detached->len; i++) {
        struct detached_reference reference =
            g_array_index(builder->detached, struct detached_reference, i);
        struct edge edge = {gct_index_find(&builder->index, reference.from),
                            gct_index_find(&builder->index, reference.to), reference.offset};
        if (edge.from == GCT_NONE || edge.to == GCT_NONE) {
            builder->inconsistencies.dangling++;
            continue;
        }
        g_array_append_val(edges, edge);
        if (edge.offset != GCT_EPHEMERON_OFFSET)
            continue;
        struct gct_ephemeron ephemeron = {gct_pair_key(edge.from, edge.to),
                                          gct_index_find(&builder->index, reference.table)};
        if (ephemeron.table != GCT_NONE)
            g_array_append_val(builder->graph->ephemerons, ephemeron);
    }
    g_array_sort(edges, compare_sources);
    return edges;
}

/* Puts the detached references after the other references of their objects. It works in place and
 * from the end, because most snapshots of some runtimes have a few ephemerons. */
static void attach_references(gct_graph_builder *builder)
{
    gct_graph *graph = builder->graph;
    g_autoptr(GArray) edges = resolve_detached(builder);
    const struct edge *all = (const void *)edges->data;
    uint32_t left = edges->len;
    graph->reference_count += left;
    while (builder->reference_capacity < graph->reference_count)
        grow_references(builder);
    for (uint32_t object = graph->count; left > 0; object--) {
        uint32_t end = graph->first_reference[object];
        graph->first_reference[object] += left;
        for (; left > 0 && all[left - 1].from == object - 1; left--) {
            graph->targets[end + left - 1] = all[left - 1].to;
            if (graph->offsets)
                graph->offsets[end + left - 1] = all[left - 1].offset;
        }
        for (uint32_t i = end; left > 0 && i-- > graph->first_reference[object - 1];) {
            graph->targets[i + left] = graph->targets[i];
            if (graph->offsets)
                graph->offsets[i + left] = graph->offsets[i];
        }
    }
}

/* Returns an array with the new number of each object, which the caller frees. A duplicate gets the
 * number of the first object at its address. */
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
        graph->vtable_of[kept] = graph->vtable_of[object];
        renumbered[object] = kept++;
    }
    graph->count = kept;
    return renumbered;
}

static GArray *list_edges(const gct_graph *graph)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    for (uint32_t from = 0; from < graph->count; from++) {
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            struct edge edge = {from, graph->targets[i], graph->offsets ? graph->offsets[i] : 0};
            g_array_append_val(edges, edge);
        }
    }
    return edges;
}

/* This is slow, but a normal snapshot has no duplicates. */
static void merge_duplicates(gct_graph_builder *builder)
{
    gct_graph *graph = builder->graph;
    g_autoptr(GArray) edges = list_edges(graph);
    g_autofree uint32_t *renumbered = drop_duplicates(graph, &builder->index);
    for (guint i = 0; i < graph->roots->len; i++) {
        struct gct_root *root = &g_array_index(graph->roots, struct gct_root, i);
        root->object = renumbered[root->object];
    }
    for (guint i = 0; i < graph->ephemerons->len; i++) {
        struct gct_ephemeron *entry = &g_array_index(graph->ephemerons, struct gct_ephemeron, i);
        *entry = (struct gct_ephemeron){gct_pair_key(renumbered[entry->key_and_value >> 32],
                                                     renumbered[(uint32_t)entry->key_and_value]),
                                        renumbered[entry->table]};
    }
    memset(graph->first_reference, 0, ((size_t)graph->count + 1) * sizeof(uint32_t));
    for (guint i = 0; i < edges->len; i++)
        graph->first_reference[renumbered[g_array_index(edges, struct edge, i).from]]++;
    for (uint32_t object = 0; object < graph->count; object++)
        graph->first_reference[object + 1] += graph->first_reference[object];
    for (guint i = edges->len; i-- > 0;) {
        struct edge edge = g_array_index(edges, struct edge, i);
        uint32_t at = --graph->first_reference[renumbered[edge.from]];
        graph->targets[at] = renumbered[edge.to];
        if (graph->offsets)
            graph->offsets[at] = edge.offset;
    }
}

static bool has_dangling_root(const gct_graph_builder *builder)
{
    const GArray *addresses = builder->root_addresses;
    for (guint i = 0; i < addresses->len; i++)
        if (gct_index_find(&builder->index, g_array_index(addresses, uint64_t, i)) == GCT_NONE)
            return true;
    return false;
}

static void resolve(gct_graph_builder *builder)
{
    gct_graph *graph = builder->graph;
    graph->first_reference[graph->count] = graph->reference_count;
    gct_index_build(&builder->index, graph->addresses, graph->count);
    count_duplicates_and_overlaps(builder);
    builder->inconsistencies.dangling = gct_index_resolve(
        &builder->index, graph->targets, builder->page_offsets, graph->reference_count);
    if (builder->inconsistencies.dangling > 0)
        gct_graph_compact_references(graph);
    bool is_stale = graph->context->traits.logs_roots_before_move && has_dangling_root(builder);
    if (is_stale)
        gct_update_stale_roots(graph->context, graph->snapshot, builder->root_addresses);
    uint64_t dangling_roots = resolve_roots(builder);
    attach_references(builder);
    if (builder->inconsistencies.duplicates > 0)
        merge_duplicates(builder);
    g_array_sort(graph->ephemerons, gct_compare_keys);
    if (is_stale && dangling_roots > 0 && !graph->snapshot->flaw)
        graph->guessed_roots = gct_guess_roots(graph);
    else
        builder->inconsistencies.dangling += dangling_roots;
}

gct_graph *gct_graph_builder_finish(gct_graph_builder *builder)
{
    gct_graph *graph = builder->graph;
    struct gct_snapshot *snapshot = builder->graph->snapshot;
    if (!snapshot->flaw && lacks_events(builder))
        snapshot->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
    if (snapshot->flaw == GCT_SNAPSHOT_TOO_LARGE) {
        g_clear_pointer(&graph, gct_graph_free);
    } else {
        resolve(builder);
        snapshot->objects = graph->count;
        snapshot->bytes = graph->bytes;
        snapshot->roots = builder->seen.roots;
        snapshot->inconsistencies = builder->inconsistencies;
        if (graph->guessed_roots > 0)
            snapshot->guessed_root_kind = gct_root_at(graph, graph->roots->len - 1)->kind;
    }
    g_free(builder->page_offsets);
    gct_numbering_clear(&builder->vtables);
    gct_index_clear(&builder->index);
    g_array_unref(builder->detached);
    g_array_unref(builder->root_addresses);
    /* This comes after the index has been freed, to keep peak memory low. */
    if (graph && builder->has_ambiguity)
        gct_resolve_ambiguity(graph);
    g_free(builder);
    assert(!graph || gct_graph_check(graph));
    return graph;
}
