/* A k-way merge of rings. It takes all the events of one context record at a time. */
#include "container/merge.h"

#include <string.h>

bool gct_ring_view_set_head(struct gct_ring_view *view, uint64_t base, uint64_t head_address)
{
    uint64_t bytes = head_address - base;
    if (bytes % sizeof(uint64_t) != 0 || bytes / sizeof(uint64_t) >= view->capacity)
        return false;
    view->head = (size_t)(bytes / sizeof(uint64_t));
    return true;
}

/* Returns where the run of records at the view's position ends: at the head, or at the end of the
 * ring if a wrap record comes first. */
static size_t stretch_end(const struct gct_ring_view *view)
{
    return view->position <= view->head ? view->head : view->capacity;
}

static void skip_damage(struct gct_ring_view *view)
{
    view->position = view->head;
    view->damaged = true;
}

/* Steps over context records and wrap records. Returns whether an event before the cutoff
 * follows. */
static bool find_event(const struct gct_merge *merge, struct gct_ring_view *view)
{
    while (view->position != view->head) {
        size_t words = stretch_end(view) - view->position;
        const uint64_t *record = view->words + view->position;
        if (words > 0 && gct_record_kind(*record) != 0)
            return true;
        if (words > 0 && *record == GCT_WRAP_HEADER && view->head < view->position) {
            view->position = 0;
        } else if (words >= GCT_CONTEXT_RECORD_WORDS && *record == GCT_CONTEXT_RECORD_HEADER) {
            struct gct_context_record context;
            memcpy(&context, record, sizeof context);
            if (context.sequence > merge->last_sequence || context.time_ns > merge->last_ns)
                return false;
            view->context = context;
            view->position += GCT_CONTEXT_RECORD_WORDS;
        } else {
            skip_damage(view);
        }
    }
    return false;
}

static bool comes_before(const struct gct_ring_view *a, const struct gct_ring_view *b)
{
    if (a->context.sequence != b->context.sequence)
        return a->context.sequence < b->context.sequence;
    /* A tie goes to the ring that comes first in the file. The views lie in one array in that
     * order, so their addresses decide. */
    return a->context.time_ns != b->context.time_ns ? a->context.time_ns < b->context.time_ns
                                                    : a < b;
}

void gct_merge_add(struct gct_merge *merge, struct gct_ring_view *view)
{
    if (!find_event(merge, view))
        return;
    size_t at = merge->heap_size++;
    for (; at > 0 && comes_before(view, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = view;
}

static void replace_top(struct gct_merge *merge, struct gct_ring_view *view)
{
    size_t at = 0;
    for (size_t child = 1; child < merge->heap_size; at = child, child = 2 * at + 1) {
        if (child + 1 < merge->heap_size &&
            comes_before(merge->heap[child + 1], merge->heap[child]))
            child++;
        if (!comes_before(merge->heap[child], view))
            break;
        merge->heap[at] = merge->heap[child];
    }
    merge->heap[at] = view;
}

void gct_merge_announce_loss(struct gct_merge *merge, enum gct_family family, uint64_t count,
                             uint64_t until_ns)
{
    uint64_t header = family == GCT_FAMILY_UNKNOWN ? GCT_RECORD_HEADER(GCT_EV_lost, 3)
                                                   : GCT_RECORD_HEADER(GCT_WIRE_LOST_FAMILY, 4);
    const uint64_t record[] = {header, count, until_ns, family};
    const uint64_t *next = record;
    gct_encoder_set_context(merge->encoder,
                            (struct gct_event_context){.time_ns = merge->latest_ns});
    gct_encoder_take(merge->encoder, &next, record + gct_record_words(header));
    merge->announced[family] += count;
}

bool gct_merge_fill(struct gct_merge *merge)
{
    while (merge->heap_size > 0) {
        struct gct_ring_view *view = merge->heap[0];
        const struct gct_context_record *context = &view->context;
        bool late = context->sequence < merge->highest_sequence;
        if (!late)
            merge->highest_sequence = context->sequence;
        if (context->time_ns > merge->latest_ns)
            merge->latest_ns = context->time_ns;
        gct_encoder_set_context(
            merge->encoder,
            (struct gct_event_context){context->time_ns, context->thread, context->worker, late});

        const uint64_t *next = view->words + view->position;
        enum gct_take why =
            gct_encoder_take(merge->encoder, &next, view->words + stretch_end(view));
        view->position = (size_t)(next - view->words);
        if (why == GCT_TAKE_FULL)
            return true;
        if (why == GCT_TAKE_INVALID)
            skip_damage(view);
        replace_top(merge, find_event(merge, view) ? view : merge->heap[--merge->heap_size]);
    }
    return false;
}
