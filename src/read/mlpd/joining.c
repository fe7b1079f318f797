/* Decides which buffers can be joined, and combines their entries in the index. */
#include "read/mlpd/joining.h"

#include "read/mlpd/mlpd.h"

/* A pass can skip only whole buffers, so a joined buffer is limited to this fraction of the
 * file. */
#define PARTS_OF_FILE 4096U
#define LEAST_LIMIT_BYTES (68U << 10) /* Mono follows each full buffer with a tiny one */

/* A buffer with roots is indexed a second time, which works only if it has not been joined. */
static bool is_plain(const struct gct_mlpd_buffer *buffer)
{
    return !buffer->is_lost && !buffer->is_cut && !buffer->steps_back && buffer->length > 0 &&
           !gct_mlpd_has_kind(&buffer->kinds, GCT_EV_snapshot_root);
}

static uint64_t joined_length(const struct gct_mlpd_buffer *head,
                              const struct gct_mlpd_buffer *tail)
{
    return tail->offset + tail->length - head->offset;
}

/* threads.c takes the start of a thread's first buffer as the start of the thread, so that buffer
 * must not be joined to an earlier one. */
static bool can_join(const struct gct_mlpd_buffer *head, const struct gct_mlpd_buffer *tail)
{
    return is_plain(head) && is_plain(tail) && head->thread == tail->thread &&
           head->offset + head->length + GCT_MLPD_BUFFER_HEADER_BYTES == tail->offset &&
           head->last_time <= tail->first_time &&
           !gct_mlpd_has_kind(&tail->kinds, GCT_EV_thread_register);
}

static void join(struct gct_mlpd_buffer *head, const struct gct_mlpd_buffer *tail)
{
    head->length = (uint32_t)joined_length(head, tail);
    head->is_joined = true;
    gct_mlpd_add_kinds(&head->kinds, &tail->kinds);
    head->last_time = tail->last_time;
    head->entries += tail->entries;
    head->allocations += tail->allocations;
    head->has_stacks |= tail->has_stacks;
    head->has_allocation_stacks |= tail->has_allocation_stacks;
}

uint32_t *gct_mlpd_join_buffers(GArray *buffers, guint first, uint64_t file_bytes)
{
    struct gct_mlpd_buffer *all = (void *)buffers->data;
    uint64_t limit =
        CLAMP(file_bytes / PARTS_OF_FILE, LEAST_LIMIT_BYTES, GCT_MLPD_MAX_PAYLOAD_BYTES);
    uint32_t *indexes = g_new(uint32_t, buffers->len - first);
    guint kept = first;
    for (guint i = first; i < buffers->len; i++) {
        if (kept > 0 && can_join(&all[kept - 1], &all[i]) &&
            joined_length(&all[kept - 1], &all[i]) <= limit)
            join(&all[kept - 1], &all[i]);
        else
            all[kept++] = all[i];
        indexes[i - first] = kept - 1;
    }
    g_array_set_size(buffers, kept);
    return indexes;
}
