/* Matches each enqueue with a dequeue, and each dequeue with a scan. */
#include "analyze/replay/check/work_list.h"

/* `entry` comes first so that gct_compare_keys can sort these. */
struct item {
    uint64_t entry;
    uint64_t address;
    /* Enqueues minus dequeues. If threads are unordered, a dequeue may come first. */
    int64_t balance;
};

/* The object that a thread last took from the list. */
struct taken {
    uint64_t thread;
    uint16_t worker;
    uint64_t address; /* 0 once its scan has begun */
    uint64_t entry;
};

void gct_work_list_init(struct gct_work_list *list, struct gct_findings *findings)
{
    *list = (struct gct_work_list){
        .findings = findings,
        .stack = g_array_new(FALSE, FALSE, sizeof(struct item)),
        .counted = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .taken = g_array_new(FALSE, FALSE, sizeof(struct taken)),
    };
}

void gct_work_list_clear(struct gct_work_list *list)
{
    g_array_unref(list->stack);
    g_hash_table_unref(list->counted);
    g_array_unref(list->taken);
}

void gct_work_list_forget(struct gct_work_list *list)
{
    g_array_set_size(list->stack, 0);
    g_hash_table_remove_all(list->counted);
    g_array_set_size(list->taken, 0);
}

static void count(struct gct_work_list *list, struct item change)
{
    struct item *item = g_hash_table_lookup(list->counted, GCT_KEY(change.address));
    if (!item) {
        g_hash_table_insert(list->counted, GCT_KEY(change.address),
                            g_memdup2(&change, sizeof change));
        return;
    }
    item->balance += change.balance;
    if (item->balance == 0)
        g_hash_table_remove(list->counted, GCT_KEY(change.address));
}

static void count_stack(struct gct_work_list *list)
{
    for (guint i = 0; i < list->stack->len; i++)
        count(list, g_array_index(list->stack, struct item, i));
    g_array_set_size(list->stack, 0);
}

void gct_work_list_begin_collection(struct gct_work_list *list)
{
    /* A replay that began in the middle of a collection has missed enqueues and dequeues. */
    const struct gct_collection_state *outer = &list->findings->model->collector.outer;
    if (outer->is_open && !outer->saw_begin)
        gct_work_list_forget(list);
}

void gct_work_list_enqueue(struct gct_work_list *list, const struct gct_event *event)
{
    struct item item = {event->entry, event->as.gray_enqueue.value, 1};
    g_array_append_val(list->stack, item);
}

static struct taken *taken_by(const struct gct_work_list *list, const struct gct_event *event)
{
    for (guint i = 0; i < list->taken->len; i++) {
        struct taken *taken = &g_array_index(list->taken, struct taken, i);
        if (taken->thread == event->thread && taken->worker == event->worker)
            return taken;
    }
    return NULL;
}

static void report(const struct gct_work_list *list, enum gct_violation violation, uint64_t address,
                   uint64_t entry)
{
    const struct gct_object *object = gct_map_at(&list->findings->model->objects, address);
    gct_add_finding(list->findings, (struct gct_finding){GCT_GRAY_SCANNED, violation, address,
                                                         object ? object->vtable : 0,
                                                         .evidence = GCT_EVIDENCE(entry)});
}

static void check_scanned(const struct gct_work_list *list, const struct taken *taken)
{
    if (taken->address != 0)
        report(list, GCT_DEQUEUED_NOT_SCANNED, taken->address, taken->entry);
}

void gct_work_list_dequeue(struct gct_work_list *list, const struct gct_event *event)
{
    uint64_t address = event->as.gray_dequeue.value;
    GArray *stack = list->stack;
    if (stack->len > 0 && g_array_index(stack, struct item, stack->len - 1).address == address) {
        stack->len--;
    } else {
        count_stack(list);
        count(list, (struct item){event->entry, address, -1});
    }
    const struct taken now = {event->thread, event->worker, address, event->entry};
    struct taken *taken = taken_by(list, event);
    if (!taken) {
        g_array_append_val(list->taken, now);
        return;
    }
    check_scanned(list, taken);
    *taken = now;
}

void gct_work_list_begin_scan(struct gct_work_list *list, const struct gct_event *event)
{
    struct taken *taken = taken_by(list, event);
    if (taken && taken->address == event->as.scan_begin.obj)
        taken->address = 0;
}

void gct_work_list_end_tracing(struct gct_work_list *list)
{
    const struct gct_collector_state *collector = &list->findings->model->collector;
    if (collector->nested.is_open)
        return; /* the list also has the unfinished work of the outer collection */
    for (guint i = 0; i < list->taken->len; i++)
        check_scanned(list, &g_array_index(list->taken, struct taken, i));
    count_stack(list);
    g_autoptr(GList) left = g_list_sort(g_hash_table_get_values(list->counted), gct_compare_keys);
    for (const GList *link = left; collector->outer.saw_begin && link; link = link->next) {
        const struct item *item = link->data;
        report(list, item->balance > 0 ? GCT_LEFT_ON_WORK_LIST : GCT_DEQUEUED_NOT_ENQUEUED,
               item->address, item->entry);
    }
    gct_work_list_forget(list);
}
