/* Keeps the references and the tracked objects, and the queues that join them. */
#include "analyze/replay/check/references/reference_table.h"

void gct_join_queue(struct gct_membership *member, GQueue *queue)
{
    if (member->queue)
        g_queue_unlink(member->queue, &member->link);
    member->queue = queue;
    if (queue)
        g_queue_push_tail_link(queue, &member->link);
}

static guint hash_place(const void *key)
{
    const struct gct_place *place = key;
    uint64_t id = place->container ? place->container->id : 0;
    return gct_hash_pair(id, place->offset);
}

static gboolean is_same_place(const void *left, const void *right)
{
    const struct gct_place *a = left;
    const struct gct_place *b = right;
    return a->container == b->container && a->offset == b->offset;
}

static void free_reference(void *data)
{
    struct gct_reference *reference = data;
    g_free(reference->loss);
    g_free(reference);
}

static void free_tracked(void *data)
{
    struct gct_tracked_object *tracked = data;
    g_free(tracked->loss);
    g_free(tracked);
}

void gct_reference_table_init(struct gct_reference_table *table)
{
    *table = (struct gct_reference_table){
        .objects = g_hash_table_new_full(NULL, NULL, NULL, free_tracked),
        .references = g_hash_table_new_full(hash_place, is_same_place, free_reference, NULL),
        .stale = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
}

void gct_reference_table_clear(struct gct_reference_table *table)
{
    g_hash_table_unref(table->stale);
    g_hash_table_unref(table->references);
    g_hash_table_unref(table->objects);
}

struct gct_tracked_object *gct_track(struct gct_reference_table *table,
                                     const struct gct_object *object)
{
    struct gct_tracked_object *tracked = gct_find_tracked(table, object);
    if (!tracked) {
        tracked = g_new0(struct gct_tracked_object, 1);
        tracked->id = object->id;
        tracked->schedule.link.data = tracked;
        g_hash_table_insert(table->objects, GCT_KEY(object->id), tracked);
        table->buckets[object->id % GCT_TRACKED_BUCKETS]++;
    }
    if (!(object->flags & GCT_OBJECT_MOVED))
        tracked->address = object->extent.start;
    return tracked;
}

void gct_untrack(struct gct_reference_table *table, struct gct_tracked_object *tracked)
{
    gct_remove_references(table, &tracked->held);
    gct_remove_references(table, &tracked->incoming);
    gct_join_queue(&tracked->schedule, NULL);
    table->buckets[tracked->id % GCT_TRACKED_BUCKETS]--;
    g_hash_table_remove(table->objects, GCT_KEY(tracked->id));
}

struct gct_reference *gct_find_reference(const struct gct_reference_table *table,
                                         struct gct_place place)
{
    return g_hash_table_lookup(table->references, &place);
}

struct gct_reference *gct_add_reference(struct gct_reference_table *table,
                                        const struct gct_reference *reference)
{
    gct_remove_reference(table, gct_find_reference(table, reference->place));
    struct gct_reference *added = g_memdup2(reference, sizeof *reference);
    added->in_holder.data = added->peers.link.data = added->wait.link.data = added;
    g_hash_table_add(table->references, added);
    if (added->holder)
        g_queue_push_tail_link(&added->holder->held, &added->in_holder);
    if (added->target) {
        added->peers.queue = &added->target->incoming;
        g_queue_push_nth_link(added->peers.queue, added->is_doubtful ? -1 : 0, &added->peers.link);
    }
    return added;
}

void gct_remove_reference(struct gct_reference_table *table, struct gct_reference *reference)
{
    if (!reference)
        return;
    GQueue *peers = reference->peers.queue;
    gct_join_queue(&reference->peers, NULL);
    gct_join_queue(&reference->wait, NULL);
    if (reference->loss && g_queue_is_empty(peers)) {
        g_hash_table_remove(table->stale, GCT_KEY(reference->loss->address));
        table->stale_count--;
    }
    if (reference->holder)
        g_queue_unlink(&reference->holder->held, &reference->in_holder);
    g_hash_table_remove(table->references, reference);
}

void gct_remove_references(struct gct_reference_table *table, GQueue *references)
{
    while (!g_queue_is_empty(references))
        gct_remove_reference(table, g_queue_peek_head(references));
}

void gct_make_stale(struct gct_reference_table *table, struct gct_reference *reference,
                    const struct gct_target_loss *loss)
{
    struct gct_stale_address *stale = gct_find_stale(table, loss->address);
    if (!stale) {
        stale = g_new0(struct gct_stale_address, 1);
        g_hash_table_insert(table->stale, GCT_KEY(loss->address), stale);
        table->stale_count++;
    }
    gct_join_queue(&reference->peers, &stale->references);
    reference->target = NULL;
    reference->loss = g_memdup2(loss, sizeof *loss);
}
