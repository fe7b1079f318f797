/* Keeps the thread that has written each address since the last phase event. */
#include "analyze/replay/check/references/write_order.h"

#define SEVERAL_THREADS UINT64_MAX
#define MAX_ADDRESSES (1U << 18)

void gct_write_order_init(struct gct_write_order *order)
{
    *order = (struct gct_write_order){.writers = g_hash_table_new(NULL, NULL)};
}

void gct_write_order_clear(struct gct_write_order *order)
{
    g_hash_table_unref(order->writers);
}

bool gct_note_write(struct gct_write_order *order, const struct gct_heap_model *model,
                    const struct gct_step *step, uint64_t address)
{
    gct_note_thread(order, step->event);
    if (model->guarantees->has_exact_order)
        return !step->is_late;
    bool is_new_phase = order->phase_entry != model->collector.phase_entry;
    if (is_new_phase || g_hash_table_size(order->writers) == MAX_ADDRESSES) {
        g_hash_table_remove_all(order->writers);
        order->has_forgotten_writers = !is_new_phase;
        order->phase_entry = model->collector.phase_entry;
    }
    uint64_t thread = step->event->thread ? step->event->thread : SEVERAL_THREADS;
    uint64_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(order->writers, GCT_KEY(address)));
    bool is_racy = earlier == SEVERAL_THREADS || (earlier != 0 && earlier != thread) ||
                   (order->has_forgotten_writers && order->has_several_threads);
    if (earlier != thread)
        g_hash_table_insert(order->writers, GCT_KEY(address),
                            GCT_KEY(is_racy ? SEVERAL_THREADS : thread));
    /* Just after a gap or the start of the replay, the missing events may include a write that was
     * really made after this one. */
    bool follows_cut = !model->knows_all_objects && model->collector.phase_entry == 0;
    return !is_racy && !follows_cut && !step->is_late;
}
