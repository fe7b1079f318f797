#include "format/mlpd/joining.h"

#include "format/mlpd/mlpd.h"

/* A pass skips no finer than this, so a joined buffer stays a small part of its file. */
#define PARTS_OF_FILE 4096U
#define LEAST_LIMIT_BYTES (68U << 10) /* Mono follows each full buffer with one of a few bytes */

/* Roots are surveyed a second time, which is for single buffers. */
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

/* A thread begins where its first buffer does, so that one has to stay a head. */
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
    head->births += tail->births;
    head->has_stacks |= tail->has_stacks;
    head->has_birth_stacks |= tail->has_birth_stacks;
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
