#include "analyze/check/gray.h"

#include <inttypes.h>

struct item {
    uint64_t entry;
    uint64_t address;
    int64_t balance; /* enqueues less dequeues, which may come first where threads are unordered */
};

struct taken {
    uint64_t thread;
    uint16_t worker;
    uint64_t address; /* or 0 */
    uint64_t entry;
};

void gct_gray_init(struct gct_gray *gray, struct gct_findings *findings)
{
    *gray = (struct gct_gray){
        .findings = findings,
        .stack = g_array_new(FALSE, FALSE, sizeof(struct item)),
        .counted = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .taken = g_array_new(FALSE, FALSE, sizeof(struct taken)),
    };
}

void gct_gray_clear(struct gct_gray *gray)
{
    g_array_unref(gray->stack);
    g_hash_table_unref(gray->counted);
    g_array_unref(gray->taken);
}

void gct_gray_forget(struct gct_gray *gray)
{
    g_array_set_size(gray->stack, 0);
    g_hash_table_remove_all(gray->counted);
    g_array_set_size(gray->taken, 0);
}

static void count(struct gct_gray *gray, struct item change)
{
    struct item *item = g_hash_table_lookup(gray->counted, GCT_KEY(change.address));
    if (!item) {
        g_hash_table_insert(gray->counted, GCT_KEY(change.address),
                            g_memdup2(&change, sizeof change));
        return;
    }
    item->balance += change.balance;
    if (item->balance == 0)
        g_hash_table_remove(gray->counted, GCT_KEY(change.address));
}

static void count_stack(struct gct_gray *gray)
{
    for (guint i = 0; i < gray->stack->len; i++)
        count(gray, g_array_index(gray->stack, struct item, i));
    g_array_set_size(gray->stack, 0);
}

void gct_gray_begin_collection(struct gct_gray *gray)
{
    /* Part of what is on the list so far was put there, or taken off, unseen. */
    const struct gct_collection *outer = &gray->findings->heap->cycle.outer;
    if (outer->is_open && !outer->is_whole)
        gct_gray_forget(gray);
}

void gct_gray_enqueue(struct gct_gray *gray, const struct gct_event *event)
{
    struct item item = {event->entry, event->as.gray_enqueue.value, 1};
    g_array_append_val(gray->stack, item);
}

static struct taken *taken_by(const struct gct_gray *gray, const struct gct_event *event)
{
    for (guint i = 0; i < gray->taken->len; i++) {
        struct taken *taken = &g_array_index(gray->taken, struct taken, i);
        if (taken->thread == event->thread && taken->worker == event->worker)
            return taken;
    }
    return NULL;
}

static struct gct_finding about(const struct gct_gray *gray, uint64_t address, uint64_t entry)
{
    const struct gct_object *object = gct_map_at(&gray->findings->heap->objects, address);
    return (struct gct_finding){GCT_GRAY_SCANNED, address, object ? object->vtable : 0,
                                .evidence = GCT_EVIDENCE(entry)};
}

static void check_scanned(const struct gct_gray *gray, const struct taken *taken)
{
    if (taken->address != 0)
        gct_report(gray->findings, about(gray, taken->address, taken->entry),
                   "taken from the work list at %" PRIu64 " and never scanned, so what only it "
                   "refers to is lost",
                   taken->entry);
}

void gct_gray_dequeue(struct gct_gray *gray, const struct gct_event *event)
{
    uint64_t address = event->as.gray_dequeue.value;
    GArray *stack = gray->stack;
    if (stack->len > 0 && g_array_index(stack, struct item, stack->len - 1).address == address) {
        stack->len--;
    } else {
        count_stack(gray);
        count(gray, (struct item){event->entry, address, -1});
    }
    const struct taken now = {event->thread, event->worker, address, event->entry};
    struct taken *taken = taken_by(gray, event);
    if (!taken) {
        g_array_append_val(gray->taken, now);
        return;
    }
    check_scanned(gray, taken);
    *taken = now;
}

void gct_gray_begin_scan(struct gct_gray *gray, const struct gct_event *event)
{
    struct taken *taken = taken_by(gray, event);
    if (taken && taken->address == event->as.scan_begin.obj)
        taken->address = 0;
}

void gct_gray_end_tracing(struct gct_gray *gray)
{
    const struct gct_cycle *cycle = &gray->findings->heap->cycle;
    if (cycle->nested.is_open)
        return; /* the outer collection's work is on the list too */
    for (guint i = 0; i < gray->taken->len; i++)
        check_scanned(gray, &g_array_index(gray->taken, struct taken, i));
    count_stack(gray);
    g_autoptr(GList) left =
        g_list_sort(g_hash_table_get_values(gray->counted), gct_compare_entries);
    for (const GList *link = left; cycle->outer.is_whole && link; link = link->next) {
        const struct item *item = link->data;
        gct_report(gray->findings, about(gray, item->address, item->entry),
                   item->balance > 0
                       ? "put on the work list at %" PRIu64 ", and still there when tracing ended"
                       : "taken from the work list at %" PRIu64 ", but never put on it",
                   item->entry);
    }
    gct_gray_forget(gray);
}
