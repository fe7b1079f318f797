/* Counts exceptions, handles and finalizers, and times the waits for locks. */
#include "analyze/profile/runtime_events.h"

struct wait {
    struct gct_monitor *monitor; /* NULL if the thread is not waiting */
    uint64_t since_ns;
};

static void for_each_table(struct gct_runtime_events *events, void (*apply)(struct gct_counts *))
{
    apply(&events->throws_by_site);
    apply(&events->clauses_by_method);
    apply(&events->handles_created_by_site);
    apply(&events->handles_freed_by_site);
    apply(&events->finalized_by_type);
    apply(&events->by_stack);
}

static uint32_t type_number(struct gct_runtime_events *events, const char *name)
{
    uint32_t number = gct_number(&events->type_numbers, (uintptr_t)name);
    if (number == events->type_names->len)
        g_ptr_array_add(events->type_names, (void *)name);
    return number;
}

void gct_runtime_events_init(struct gct_runtime_events *events, struct gct_methods *methods)
{
    *events = (struct gct_runtime_events){
        .monitors = g_ptr_array_new_with_free_func(g_free),
        .stacks_by_figure = gct_multimap_new(NULL, NULL),
        .methods = methods,
        .type_numbers = gct_numbering_new(),
        .type_names = g_ptr_array_new(),
        .locks = gct_address_map_new(),
        .waits = gct_keyed_array_new(sizeof(struct wait)),
    };
    type_number(events, NULL); /* an unknown type must have the number 0 */
    for_each_table(events, gct_counts_init);
}

void gct_runtime_events_clear(struct gct_runtime_events *events)
{
    for_each_table(events, gct_counts_clear);
    g_hash_table_unref(events->stacks_by_figure);
    gct_keyed_array_clear(&events->waits);
    gct_address_map_free(events->locks);
    g_ptr_array_unref(events->type_names);
    gct_numbering_clear(&events->type_numbers);
    g_clear_pointer(&events->object_types, gct_address_map_free);
    g_ptr_array_unref(events->monitors);
}

void gct_runtime_events_follow_types(struct gct_runtime_events *events)
{
    events->object_types = gct_address_map_new();
}

void gct_runtime_events_follow_alloc(struct gct_runtime_events *events, uint64_t address,
                                     const char *type)
{
    if (events->monitors->len > 0)
        gct_address_map_set(events->locks, address, 0);
    if (events->object_types)
        gct_address_map_set(events->object_types, address, type_number(events, type));
}

void gct_runtime_events_follow_move(struct gct_runtime_events *events,
                                    const struct gct_copy_fields *copy)
{
    if (events->monitors->len > 0)
        gct_address_map_move(events->locks, copy->from, copy->to);
    if (events->object_types)
        gct_address_map_move(events->object_types, copy->from, copy->to);
}

static const char *type_at(const struct gct_runtime_events *events, uint64_t address)
{
    return events->object_types
               ? events->type_names->pdata[gct_address_map_get(events->object_types, address)]
               : NULL;
}

static void count_stack(struct gct_runtime_events *events, const void *figure,
                        struct gct_call_site call_site)
{
    if (call_site.stack)
        gct_counts_add(&events->by_stack, (struct gct_count){figure, call_site.stack, 0, 1});
}

static void add_handle(struct gct_runtime_events *events, const struct gct_event *event,
                       struct gct_call_site call_site)
{
    bool is_created = event->kind == GCT_EV_handle_created;
    uint64_t kind =
        is_created ? event->as.handle_created.handle_kind : event->as.handle_freed.handle_kind;
    if (kind >= GCT_HANDLE_KINDS)
        return;
    struct gct_handle_counts *handles = &events->handles[kind];
    uint64_t *figure = is_created ? &handles->created : &handles->freed;
    ++*figure;
    handles->live = is_created ? handles->live + 1 : handles->live - (handles->live > 0);
    handles->max_live = MAX(handles->max_live, handles->live);
    gct_counts_add(is_created ? &events->handles_created_by_site : &events->handles_freed_by_site,
                   (struct gct_count){NULL, gct_name_of(call_site.site), kind, 1});
    count_stack(events, figure, call_site);
}

static void add_clause(struct gct_runtime_events *events, const struct gct_event *event)
{
    const struct gct_exception_clause_fields *clause = &event->as.exception_clause;
    if (clause->clause_kind >= GCT_CLAUSE_KINDS)
        return;
    const struct gct_location *location =
        gct_names_location(events->methods->names, clause->method, event->entry);
    const char *method = location
                             ? location->name
                             : gct_find_method(events->methods, clause->method, event->entry)->name;
    events->clauses[clause->clause_kind]++;
    gct_counts_add(&events->clauses_by_method,
                   (struct gct_count){NULL, method, clause->clause_kind, 1});
}

static void begin_wait(struct gct_runtime_events *events, const struct gct_event *event,
                       struct gct_call_site call_site)
{
    uint64_t address = event->as.monitor_contended.obj;
    uint32_t number = gct_address_map_get(events->locks, address);
    if (number == 0) {
        struct gct_monitor first = {address, type_at(events, address),
                                    .site = gct_name_of(call_site.site)};
        g_ptr_array_add(events->monitors, g_memdup2(&first, sizeof first));
        number = events->monitors->len;
        gct_address_map_set(events->locks, address, number);
    }
    struct gct_monitor *monitor = events->monitors->pdata[number - 1];
    monitor->contentions++;
    events->contentions++;
    count_stack(events, monitor, call_site);
    struct wait *wait = gct_keyed_item(&events->waits, event->thread);
    *wait = (struct wait){monitor, event->time_ns};
}

/* `wait` may be NULL. */
static void end_wait(struct wait *wait, uint64_t end_ns)
{
    struct gct_monitor *monitor = wait ? g_steal_pointer(&wait->monitor) : NULL;
    if (!monitor)
        return;
    uint64_t wait_ns = end_ns - MIN(end_ns, wait->since_ns);
    monitor->wait_ns += wait_ns;
    monitor->max_wait_ns = MAX(monitor->max_wait_ns, wait_ns);
}

void gct_runtime_events_add(struct gct_runtime_events *events, const struct gct_event *event,
                            struct gct_call_site call_site)
{
    switch (event->kind) {
    case GCT_EV_exception_throw:
        events->throws++;
        gct_counts_add(&events->throws_by_site,
                       (struct gct_count){type_at(events, event->as.exception_throw.obj),
                                          call_site.site, 0, 1});
        count_stack(events, &events->throws, call_site);
        break;
    case GCT_EV_exception_clause:
        add_clause(events, event);
        break;
    case GCT_EV_handle_created:
    case GCT_EV_handle_freed:
        add_handle(events, event, call_site);
        break;
    case GCT_EV_finalizer_begin:
        events->finalized++;
        gct_counts_add(
            &events->finalized_by_type,
            (struct gct_count){type_at(events, event->as.finalizer_begin.obj), .amount = 1});
        break;
    case GCT_EV_monitor_contended:
        begin_wait(events, event, call_site);
        break;
    case GCT_EV_monitor_acquired:
    case GCT_EV_monitor_failed:
    case GCT_EV_thread_unregister:
        events->locks_acquired += event->kind == GCT_EV_monitor_acquired;
        events->locks_failed += event->kind == GCT_EV_monitor_failed;
        end_wait(gct_keyed_find(&events->waits, event->thread), event->time_ns);
        break;
    default:
        break;
    }
}

void gct_runtime_events_finish(struct gct_runtime_events *events, uint64_t time_ns)
{
    for (guint i = 0; i < events->waits.items->len; i++)
        end_wait(&g_array_index(events->waits.items, struct wait, i), time_ns);
    g_clear_pointer(&events->object_types, gct_address_map_free); /* it can be large */
    gct_sort_highest_first(events->monitors, offsetof(struct gct_monitor, wait_ns));
    for_each_table(events, gct_counts_sort);
    for (guint i = 0; i < events->by_stack.all->len; i++) {
        const struct gct_count *count = gct_count_at(&events->by_stack, i);
        gct_multimap_add(events->stacks_by_figure, count->what, count);
    }
}
