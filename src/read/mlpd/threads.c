/* Finds the places at which a new thread takes over the id of one that has ended. */
#include "read/mlpd/threads.h"

struct successor {
    struct gct_mlpd_place from;
    uint64_t id;
};

/* An item of the set `reused_threads`: one of Mono's ids, and the later threads that have had
 * it. */
struct handle {
    uint64_t handle;
    GArray *successors;
};

static void free_handle(void *data)
{
    struct handle *handle = data;
    g_array_unref(handle->successors);
    g_free(handle);
}

static void add_successor(struct gct_mlpd_capture *capture, uint64_t key,
                          struct successor successor)
{
    struct handle *handle = g_hash_table_lookup(capture->reused_threads, &key);
    if (!handle) {
        handle = g_new(struct handle, 1);
        *handle = (struct handle){key, g_array_new(FALSE, FALSE, sizeof successor)};
        g_hash_table_add(capture->reused_threads, handle);
    }
    g_array_append_val(handle->successors, successor);
}

/* Returns where a thread begins. A thread logs a few records before its start and after its end,
 * but always in buffers of its own. */
static struct gct_mlpd_place first_place(const struct gct_mlpd_capture *capture,
                                         const struct gct_mlpd_note *start,
                                         const struct gct_mlpd_note *earlier_end)
{
    const struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(capture, start->buffer);
    bool is_own = buffer->thread == start->id &&
                  gct_mlpd_precedes(earlier_end->place, gct_mlpd_buffer_start(buffer));
    return is_own ? gct_mlpd_buffer_start(buffer) : start->place;
}

static bool is_about_thread(const struct gct_mlpd_note *note)
{
    return note->kind == GCT_EV_thread_register || note->kind == GCT_EV_thread_unregister;
}

void gct_mlpd_find_threads(struct gct_mlpd_capture *capture, const GArray *notes)
{
    const struct gct_mlpd_note *all = (const void *)notes->data;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < capture->buffers->len; i++)
        g_hash_table_add(taken, &gct_mlpd_buffer_at(capture, i)->thread);
    for (guint i = 0; i < notes->len; i++)
        if (is_about_thread(&all[i]))
            g_hash_table_add(taken, (void *)&all[i].id);

    capture->reused_threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_handle, NULL);
    g_autoptr(GHashTable) latest = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t id = 0;
    for (guint i = 0; i < notes->len; i++) {
        const struct gct_mlpd_note *note = &all[i];
        if (!is_about_thread(note))
            continue;
        const struct gct_mlpd_note *before = g_hash_table_lookup(latest, &note->id);
        g_hash_table_insert(latest, (void *)&note->id, (void *)note);
        if (note->kind != GCT_EV_thread_register || !before || before->kind == note->kind)
            continue;
        do
            id++;
        while (g_hash_table_contains(taken, &id));
        add_successor(capture, note->id,
                      (struct successor){first_place(capture, note, before), id});
    }
}

struct gct_mlpd_thread gct_mlpd_thread_at(const struct gct_mlpd_capture *capture, uint64_t handle,
                                          struct gct_mlpd_place place)
{
    const struct handle *reused = g_hash_table_lookup(capture->reused_threads, &handle);
    if (!reused)
        return (struct gct_mlpd_thread){handle, GCT_MLPD_NEVER};
    const struct successor *all = (const void *)reused->successors->data;
    guint begun = gct_mlpd_count_up_to(reused->successors, place);
    return (struct gct_mlpd_thread){begun > 0 ? all[begun - 1].id : handle,
                                    begun < reused->successors->len ? all[begun].from
                                                                    : GCT_MLPD_NEVER};
}
