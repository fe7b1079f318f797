/* Tells whether a write to an address is certainly the last one so far. Unless the trace has exact
 * order, it is not if another thread has written there since the last phase event. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_WRITE_ORDER_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_WRITE_ORDER_H

#include "analyze/replay/model/heap_model.h"

struct gct_write_order {
    GHashTable *writers; /* from an address to the thread that has written it since `phase_entry` */
    uint64_t phase_entry;
    bool has_forgotten_writers; /* there have been too many addresses since then */
    uint64_t first_thread;
    bool has_several_threads;
};

void gct_write_order_init(struct gct_write_order *order);
void gct_write_order_clear(struct gct_write_order *order);

static inline void gct_note_thread(struct gct_write_order *order, const struct gct_event *event)
{
    if (order->first_thread == 0)
        order->first_thread = event->thread;
    order->has_several_threads |= event->thread != order->first_thread;
}

/* Notes that the step writes to `address`, and returns whether that is certainly the last write. */
bool gct_note_write(struct gct_write_order *order, const struct gct_heap_model *model,
                    const struct gct_step *step, uint64_t address);

#endif
