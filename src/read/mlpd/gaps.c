/* Marks the gaps that damaged buffers leave. A thread's buffers are in time order, so its lost
 * events lie between two of its readable buffers. Damaged bytes without a header may have belonged
 * to any thread. */
#include "read/mlpd/gaps.h"

/* `before` and `after` are NULL where the thread has no such buffer. */
static void mark(struct gct_mlpd_capture *capture, uint64_t thread,
                 const struct gct_mlpd_buffer *before, const struct gct_mlpd_buffer *after)
{
    struct gct_mlpd_place from = {capture->origin, 0};
    if (before)
        from = (struct gct_mlpd_place){before->last_time, before->offset + before->length};
    uint64_t until_ns =
        after ? MAX(after->first_time, from.time) - capture->origin : capture->trace->info.end_ns;
    struct gct_mlpd_derived_event derived = {.place = from,
                                             .thread = thread,
                                             .kind = GCT_EV_lost,
                                             .present = GCT_MLPD_FIELD(lost, count) |
                                                        GCT_MLPD_FIELD(lost, until_ns)};
    gct_mlpd_append_derived(
        capture, derived,
        (const gct_value[]){[GCT_MLPD_FIELD_INDEX(lost, until_ns)] = {.u = until_ns}});
}

void gct_mlpd_mark_gaps(struct gct_mlpd_capture *capture)
{
    g_autoptr(GHashTable) last_read = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) threads_with_loss = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t ownerless_at = 0;
    for (guint i = 0; i < capture->buffers->len; i++) {
        struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(capture, i);
        if (!buffer->has_owner) {
            ownerless_at = buffer->offset;
        } else if (buffer->is_lost) {
            g_hash_table_add(threads_with_loss, &buffer->thread);
        } else if (buffer->length > 0) {
            const struct gct_mlpd_buffer *before = g_hash_table_lookup(last_read, &buffer->thread);
            if (g_hash_table_remove(threads_with_loss, &buffer->thread) ||
                (before && before->offset < ownerless_at))
                mark(capture, buffer->thread, before, buffer);
            g_hash_table_insert(last_read, &buffer->thread, buffer);
        }
    }
    for (guint i = 0; i < capture->buffers->len; i++) {
        const uint64_t *thread = &gct_mlpd_buffer_at(capture, i)->thread;
        if (g_hash_table_remove(threads_with_loss, thread))
            mark(capture, *thread, g_hash_table_lookup(last_read, thread), NULL);
    }
}
