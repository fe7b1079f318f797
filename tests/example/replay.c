/* Where each rule of a sound trace is checked:
 *
 *     add_extent       no-overlap
 *     known_object     known-object, moved-once
 *     keep_in_place    marked-once, pinned-stays
 *     move             pinned-stays, blocks, phases
 *     free_range       live-not-freed
 *     use_value, reach no-dangling
 *     dequeue          gray-scanned
 *     end_tracing      gray-scanned, remembered-scanned, reached-survives, staged-pinned
 *     end_collection   swept-in-time, weak-follows
 *     replay_event     blocks, phases, no-missing-remset */
#include "replay.h"

#include <inttypes.h>

/* An object or a block. Collections are numbered from 1, minor and major together. */
struct extent {
    uint64_t start, size, vtable;
    uint64_t kept_in; /* the last collection that pinned or marked it */
    uint64_t moved_to;
};

struct replay {
    const struct gct_event *event;
    bool exact_order;
    struct extent nursery;
    GTree *objects, *blocks; /* of struct extent, by start */
    GHashTable *remembered;  /* old slots that the next minor must scan */
    GHashTable *due;         /* those that the minor under way has not scanned yet */
    GHashTable *weak_links;  /* to their objects */
    GArray *stored;          /* values that must be alive by the next pause */
    GArray *reached;         /* values that must survive this collection */
    GArray *staged;          /* young objects that must stay in place */
    GArray *gray;
    uint64_t dequeued;                    /* and not scanned yet */
    uint64_t scanned_slot, scanned_value; /* the latest */
    uint64_t collection;
    bool paused, collecting, major;
};

#define KEY(address) GSIZE_TO_POINTER(address)
#define REQUIRE(condition)                                                              \
    do {                                                                                \
        if (!(condition)) {                                                             \
            fail_msg("entry %" PRIu64 " breaks: %s", replay->event->entry, #condition); \
            abort(); /* not reached, which cmocka does not declare */                   \
        }                                                                               \
    } while (0)

static int compare_addresses(gconstpointer left, gconstpointer right, gpointer unused)
{
    (void)unused;
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

/* The last extent that overlaps the range, or NULL. */
static struct extent *overlapping(GTree *extents, uint64_t start, uint64_t size)
{
    GTreeNode *after = g_tree_lower_bound(extents, KEY(start + size));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(extents);
    struct extent *extent = node ? g_tree_node_value(node) : NULL;
    return extent && extent->start + extent->size > start ? extent : NULL;
}

static struct extent *add_extent(struct replay *replay, GTree *extents, struct extent extent)
{
    REQUIRE(!overlapping(extents, extent.start, extent.size));
    struct extent *added = g_memdup2(&extent, sizeof extent);
    g_tree_insert(extents, KEY(extent.start), added);
    return added;
}

static bool is_young(const struct replay *replay, uint64_t address)
{
    return address - replay->nursery.start < replay->nursery.size;
}

static bool is_kept(const struct replay *replay, const struct extent *object)
{
    return object->kept_in == replay->collection;
}

static struct extent *object_at(struct replay *replay, uint64_t address)
{
    struct extent *object = g_tree_lookup(replay->objects, KEY(address));
    REQUIRE(object);
    return object;
}

static struct extent *known_object(struct replay *replay, uint64_t address, uint64_t vtable,
                                   uint64_t size)
{
    struct extent *object = object_at(replay, address);
    REQUIRE(object->vtable == vtable && object->size == size && !object->moved_to);
    return object;
}

static void keep_in_place(struct replay *replay, uint64_t address, uint64_t vtable, uint64_t size)
{
    struct extent *object = known_object(replay, address, vtable, size);
    REQUIRE(replay->collecting && !is_kept(replay, object));
    REQUIRE(replay->major || is_young(replay, address));
    object->kept_in = replay->collection;
}

static void move(struct replay *replay, const struct gct_copy_fields *copy)
{
    struct extent *from = known_object(replay, copy->from, copy->vtable, copy->size);
    REQUIRE(replay->paused && is_young(replay, copy->from) && !is_kept(replay, from));
    REQUIRE(overlapping(replay->blocks, copy->to, copy->size));
    from->moved_to = copy->to;
    add_extent(replay, replay->objects,
               (struct extent){.start = copy->to, .size = copy->size, .vtable = copy->vtable});
}

static void free_range(struct replay *replay, uint64_t start, uint64_t size)
{
    for (struct extent *object; (object = overlapping(replay->objects, start, size));) {
        REQUIRE(object->start >= start && object->start + object->size <= start + size);
        REQUIRE(replay->collecting && !is_kept(replay, object));
        REQUIRE(replay->major || is_young(replay, object->start));
        g_tree_remove(replay->objects, KEY(object->start));
    }
}

static void use_value(struct replay *replay, uint64_t value)
{
    if (replay->exact_order)
        object_at(replay, value);
    else
        g_array_append_val(replay->stored, value);
}

static void note_slot(struct replay *replay, uint64_t slot, uint64_t value)
{
    if (!is_young(replay, slot) && is_young(replay, value))
        g_hash_table_add(replay->remembered, KEY(slot));
}

static void reach(struct replay *replay, uint64_t slot, uint64_t value)
{
    REQUIRE(replay->collecting);
    replay->scanned_slot = slot;
    replay->scanned_value = value;
    if (value) {
        object_at(replay, value);
        g_array_append_val(replay->reached, value);
    }
}

static void scan_slot(struct replay *replay, const struct gct_scan_process_reference_fields *scan)
{
    REQUIRE(scan->ptr - scan->obj < object_at(replay, scan->obj)->size);
    g_hash_table_remove(replay->due, KEY(scan->ptr));
    reach(replay, scan->ptr, scan->value);
}

static void update_slot(struct replay *replay, const struct gct_ptr_update_fields *update)
{
    REQUIRE(update->ptr == replay->scanned_slot && update->old_value == replay->scanned_value);
    REQUIRE(object_at(replay, update->old_value)->moved_to == update->new_value);
    known_object(replay, update->new_value, update->vtable, update->size);
}

static void dequeue(struct replay *replay, uint64_t value)
{
    GArray *gray = replay->gray;
    REQUIRE(!replay->dequeued && gray->len > 0);
    REQUIRE(g_array_index(gray, uint64_t, gray->len - 1) == value);
    g_array_set_size(gray, gray->len - 1);
    replay->dequeued = value;
}

static void begin_collection(struct replay *replay, int64_t generation)
{
    REQUIRE(replay->paused && !replay->collecting);
    for (guint i = 0; i < replay->stored->len; i++)
        object_at(replay, g_array_index(replay->stored, uint64_t, i));
    g_array_set_size(replay->stored, 0);

    replay->collection++;
    replay->collecting = true;
    replay->major = generation > 0;
    GHashTable *emptied = replay->due;
    replay->due = replay->remembered;
    replay->remembered = emptied;
    if (replay->major)
        g_hash_table_remove_all(replay->due);
}

static void end_tracing(struct replay *replay)
{
    REQUIRE(replay->gray->len == 0 && !replay->dequeued);
    REQUIRE(g_hash_table_size(replay->due) == 0);
    for (guint i = 0; i < replay->reached->len; i++) {
        struct extent *object = object_at(replay, g_array_index(replay->reached, uint64_t, i));
        if (replay->major || is_young(replay, object->start))
            REQUIRE(object->moved_to || is_kept(replay, object));
    }
    for (guint i = 0; i < replay->staged->len; i++)
        REQUIRE(is_kept(replay, object_at(replay, g_array_index(replay->staged, uint64_t, i))));
    g_array_set_size(replay->reached, 0);
    g_array_set_size(replay->staged, 0);
}

static gboolean require_survivor(gpointer start, gpointer object, gpointer context)
{
    struct replay *replay = context;
    if (replay->major || is_young(replay, (uintptr_t)start))
        REQUIRE(is_kept(replay, object));
    return FALSE;
}

static void require_live_target(gpointer link, gpointer target, gpointer replay)
{
    (void)link;
    object_at(replay, (uintptr_t)target);
}

static void end_collection(struct replay *replay)
{
    REQUIRE(replay->paused && replay->collecting);
    g_tree_foreach(replay->objects, require_survivor, replay);
    g_hash_table_foreach(replay->weak_links, require_live_target, replay);
    replay->collecting = false;
}

static void replay_event(struct replay *replay, const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    replay->event = event;
    switch (event->kind) {
    case GCT_EV_heap_space:
        if (as->heap_space.moving)
            replay->nursery =
                (struct extent){.start = as->heap_space.start, .size = as->heap_space.size};
        break;
    case GCT_EV_world_stopped:
    case GCT_EV_world_restarting:
        REQUIRE(replay->paused == (event->kind == GCT_EV_world_restarting));
        replay->paused = !replay->paused;
        break;
    case GCT_EV_collection_begin:
        begin_collection(replay, as->collection_begin.generation);
        break;
    case GCT_EV_finish_gray_stack_end:
        end_tracing(replay);
        break;
    case GCT_EV_collection_end:
        end_collection(replay);
        break;
    case GCT_EV_alloc:
        REQUIRE(!replay->paused);
        add_extent(replay, replay->objects,
                   (struct extent){
                       .start = as->alloc.obj, .size = as->alloc.size, .vtable = as->alloc.vtable});
        break;
    case GCT_EV_alloc_sample:
        known_object(replay, as->alloc_sample.obj, as->alloc_sample.vtable, as->alloc_sample.size);
        break;
    case GCT_EV_copy:
        move(replay, &as->copy);
        break;
    case GCT_EV_empty:
        free_range(replay, as->empty.start, as->empty.size);
        break;
    case GCT_EV_block_alloc:
        add_extent(replay, replay->blocks,
                   (struct extent){.start = as->block_alloc.addr, .size = as->block_alloc.size});
        break;
    case GCT_EV_block_free:
        REQUIRE(!overlapping(replay->objects, as->block_free.addr, as->block_free.size));
        REQUIRE(g_tree_remove(replay->blocks, KEY(as->block_free.addr)));
        break;
    case GCT_EV_pin_stage:
        g_array_append_vals(replay->staged, &as->pin_stage.addr, 1);
        break;
    case GCT_EV_pin:
        keep_in_place(replay, as->pin.obj, as->pin.vtable, as->pin.size);
        break;
    case GCT_EV_mark:
        REQUIRE(overlapping(replay->blocks, as->mark.obj, as->mark.size));
        keep_in_place(replay, as->mark.obj, as->mark.vtable, as->mark.size);
        break;
    case GCT_EV_gray_enqueue:
        g_array_append_vals(replay->gray, &as->gray_enqueue.value, 1);
        break;
    case GCT_EV_gray_dequeue:
        dequeue(replay, as->gray_dequeue.value);
        break;
    case GCT_EV_scan_begin:
        known_object(replay, as->scan_begin.obj, as->scan_begin.vtable, as->scan_begin.size);
        REQUIRE(replay->dequeued == as->scan_begin.obj);
        replay->dequeued = 0;
        break;
    case GCT_EV_scan_process_reference:
        scan_slot(replay, &as->scan_process_reference);
        break;
    case GCT_EV_scan_root:
        reach(replay, as->scan_root.ptr, as->scan_root.value);
        break;
    case GCT_EV_ptr_update:
        update_slot(replay, &as->ptr_update);
        break;
    case GCT_EV_missing_remset:
        REQUIRE(as->missing_remset.value_pinned);
        break;
    case GCT_EV_wbarrier:
        REQUIRE(!replay->paused);
        use_value(replay, as->wbarrier.value);
        note_slot(replay, as->wbarrier.ptr, as->wbarrier.value);
        break;
    case GCT_EV_global_remset:
        REQUIRE(is_kept(replay, object_at(replay, as->global_remset.value)));
        note_slot(replay, as->global_remset.ptr, as->global_remset.value);
        break;
    case GCT_EV_dislink_add:
        use_value(replay, as->dislink_add.obj);
        REQUIRE(g_hash_table_insert(replay->weak_links, KEY(as->dislink_add.link),
                                    KEY(as->dislink_add.obj)));
        break;
    case GCT_EV_dislink_update:
        REQUIRE(!g_hash_table_insert(replay->weak_links, KEY(as->dislink_update.link),
                                     KEY(as->dislink_update.obj)));
        break;
    case GCT_EV_dislink_remove:
        REQUIRE(g_hash_table_remove(replay->weak_links, KEY(as->dislink_remove.link)));
        break;
    default:
        break;
    }
}

void replay_trace(const char *path, bool exact_order)
{
    g_autoptr(GTree) objects = g_tree_new_full(compare_addresses, NULL, NULL, g_free);
    g_autoptr(GTree) blocks = g_tree_new_full(compare_addresses, NULL, NULL, g_free);
    g_autoptr(GHashTable) remembered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) due = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) weak_links = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) staged = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) gray = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct replay replay = {
        .exact_order = exact_order,
        .objects = objects,
        .blocks = blocks,
        .remembered = remembered,
        .due = due,
        .weak_links = weak_links,
        .stored = stored,
        .reached = reached,
        .staged = staged,
        .gray = gray,
    };

    struct events events = {.reader = open_trace(path)};
    for (const struct gct_event *event; (event = next_event(&events));)
        replay_event(&replay, event);
    assert_true(replay.collection > 0 && !replay.paused);
    assert_int_equal(g_hash_table_size(weak_links), 0);
    gct_reader_close(events.reader);
}
