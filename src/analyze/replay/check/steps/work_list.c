/* Matches each enqueue with a dequeue, and each dequeue with a scan. */
#include "analyze/replay/check/steps/work_list.h"

struct work_list {
    struct gct_findings *findings;
    /* The enqueues and dequeues that have not been matched yet. The newest enqueues are in `stack`,
     * where matching them is fast if the collector uses its list as a stack. The rest are in
     * `counted`, by address. */
    GArray *stack;
    GHashTable *counted;
    GArray *taken;      /* for each thread, the object that it has dequeued and not begun to scan */
    GHashTable *takers; /* from gct_scanner_of to one more than the index in `taken` */
    guint last_taker;   /* the index that was last looked up, which the next event usually needs */
    uint64_t enqueues;  /* those that will have been judged when tracing ends */
};

/* `entry` comes first so that gct_compare_keys can sort these. */
struct item {
    uint64_t entry;
    uint64_t address;
    /* Enqueues minus dequeues. If threads are unordered, a dequeue may come first. */
    int64_t balance;
    int64_t optional; /* how many of the enqueues the collector may drop */
};

/* The object that a thread last took from the list. */
struct taken {
    uint64_t scanner;
    uint64_t address; /* 0 once its scan has begun */
    uint64_t entry;
};

static void *create(struct gct_findings *findings)
{
    if (!findings->applies[GCT_GRAY_SCANNED])
        return NULL;
    struct work_list *list = g_new(struct work_list, 1);
    *list = (struct work_list){
        .findings = findings,
        .stack = g_array_new(FALSE, FALSE, sizeof(struct item)),
        .counted = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .taken = g_array_new(FALSE, FALSE, sizeof(struct taken)),
        .takers = g_hash_table_new(gct_hash_scanner, NULL),
    };
    return list;
}

static void destroy(void *state)
{
    struct work_list *list = state;
    g_array_unref(list->stack);
    g_hash_table_unref(list->counted);
    g_array_unref(list->taken);
    g_hash_table_unref(list->takers);
    g_free(list);
}

static void forget(void *state)
{
    struct work_list *list = state;
    g_array_set_size(list->stack, 0);
    g_hash_table_remove_all(list->counted);
    g_array_set_size(list->taken, 0);
    g_hash_table_remove_all(list->takers);
    list->enqueues = 0;
}

static void count(struct work_list *list, struct item change)
{
    struct item *item = g_hash_table_lookup(list->counted, GCT_KEY(change.address));
    if (!item) {
        g_hash_table_insert(list->counted, GCT_KEY(change.address),
                            g_memdup2(&change, sizeof change));
        return;
    }
    item->balance += change.balance;
    item->optional += change.optional;
    if (item->balance == 0)
        g_hash_table_remove(list->counted, GCT_KEY(change.address));
}

static void count_stack(struct work_list *list)
{
    for (guint i = 0; i < list->stack->len; i++)
        count(list, g_array_index(list->stack, struct item, i));
    g_array_set_size(list->stack, 0);
}

static void begin_collection(void *state, const struct gct_step *step)
{
    (void)step;
    struct work_list *list = state;
    /* A replay that began in the middle of a collection has missed enqueues and dequeues. */
    const struct gct_collection_state *outer = &list->findings->model->collector.outer;
    if (outer->is_open && !outer->saw_begin)
        forget(list);
}

/* A barrier may put work on the list between collections, and a collector that wipes its marks
 * drops that work. */
static bool is_between_collections(const struct work_list *list)
{
    const struct gct_collector_state *collector = &list->findings->model->collector;
    return collector->guarantees->design.is_declared && !gct_is_tracing(collector, 0) &&
           !gct_is_tracing(collector, collector->outer.generation);
}

static void enqueue(void *state, const struct gct_step *step)
{
    struct work_list *list = state;
    const struct gct_event *event = step->event;
    struct item item = {event->entry, event->as.gray_enqueue.value, 1,
                        is_between_collections(list)};
    list->enqueues += !item.optional;
    g_array_append_val(list->stack, item);
}

static struct taken *taken_by(struct work_list *list, const struct gct_event *event)
{
    uint64_t scanner = gct_scanner_of(event);
    if (list->last_taker >= list->taken->len ||
        g_array_index(list->taken, struct taken, list->last_taker).scanner != scanner) {
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(list->takers, GCT_KEY(scanner)));
        if (number == 0)
            return NULL;
        list->last_taker = number - 1;
    }
    return &g_array_index(list->taken, struct taken, list->last_taker);
}

static void report(const struct work_list *list, enum gct_violation violation, uint64_t address,
                   uint64_t entry)
{
    const struct gct_object *object = gct_map_at(&list->findings->model->objects, address);
    gct_add_finding(list->findings, (struct gct_finding){GCT_GRAY_SCANNED, violation, address,
                                                         object ? object->vtable : 0,
                                                         .evidence = GCT_EVIDENCE(entry)});
}

/* Whether the program has freed the object while it was on the list. */
static bool may_have_been_freed(const struct gct_heap_model *model, uint64_t address,
                                uint64_t listed_at)
{
    const struct gct_object *object = gct_map_at(&model->objects, address);
    return model->guarantees->design.frees_without_tracing &&
           (!object || object->arrived_at > listed_at);
}

static void check_scanned(const struct work_list *list, const struct taken *taken)
{
    const struct gct_heap_model *model = list->findings->model;
    if (taken->address != 0 && !may_have_been_freed(model, taken->address, taken->entry))
        report(list, GCT_DEQUEUED_NOT_SCANNED, taken->address, taken->entry);
}

static void dequeue(void *state, const struct gct_step *step)
{
    struct work_list *list = state;
    const struct gct_event *event = step->event;
    uint64_t address = event->as.gray_dequeue.value;
    GArray *stack = list->stack;
    if (stack->len > 0 && g_array_index(stack, struct item, stack->len - 1).address == address) {
        stack->len--;
    } else {
        count_stack(list);
        count(list, (struct item){event->entry, address, .balance = -1});
    }
    if (is_between_collections(list))
        return;
    const struct taken now = {gct_scanner_of(event), address, event->entry};
    struct taken *taken = taken_by(list, event);
    if (!taken) {
        g_array_append_val(list->taken, now);
        g_hash_table_insert(list->takers, GCT_KEY(now.scanner), GUINT_TO_POINTER(list->taken->len));
        return;
    }
    check_scanned(list, taken);
    *taken = now;
}

static void begin_scan(void *state, const struct gct_step *step)
{
    struct work_list *list = state;
    const struct gct_event *event = step->event;
    struct taken *taken = taken_by(list, event);
    if (taken && taken->address == event->as.scan_begin.obj)
        taken->address = 0;
}

static void check_balance(const struct work_list *list, const struct item *item)
{
    const struct gct_heap_model *model = list->findings->model;
    if (item->balance > item->optional && !may_have_been_freed(model, item->address, item->entry))
        report(list, GCT_LEFT_ON_WORK_LIST, item->address, item->entry);
    else if (item->balance < 0 && !model->guarantees->design.marks_outside_collections)
        report(list, GCT_DEQUEUED_NOT_ENQUEUED, item->address, item->entry);
}

static void end_tracing(void *state)
{
    struct work_list *list = state;
    const struct gct_collector_state *collector = &list->findings->model->collector;
    if (collector->nested.is_open)
        return; /* the list also has the unfinished work of the outer collection */
    for (guint i = 0; i < list->taken->len; i++)
        check_scanned(list, &g_array_index(list->taken, struct taken, i));
    count_stack(list);
    g_autoptr(GList) left = g_list_sort(g_hash_table_get_values(list->counted), gct_compare_keys);
    /* A nested collection may move the objects on the list, and update the list without events. */
    bool is_comparable =
        collector->outer.saw_begin &&
        !(collector->outer.has_nested && collector->guarantees->design.moves != GCT_MOVES_NOTHING);
    for (const GList *link = left; is_comparable && link; link = link->next)
        check_balance(list, link->data);
    list->findings->judged[GCT_GRAY_SCANNED] += collector->outer.saw_begin ? list->enqueues : 0;
    forget(list);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_gray_enqueue, enqueue},
    {GCT_EV_gray_dequeue, dequeue},
    {GCT_EV_scan_begin, begin_scan},
    {GCT_EV_collection_begin, begin_collection},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_work_list_rules = {create,           destroy,
                                                   handlers,         .end_tracing = end_tracing,
                                                   .forget = forget, .forgets_on_abort = true};
