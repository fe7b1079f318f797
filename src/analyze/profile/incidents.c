#include "analyze/profile/incidents.h"

#include "analyze/profile/followed.h"

struct wait {
    struct gct_monitor *monitor;
    uint64_t since_ns;
};

static void for_each_counts(struct gct_incidents *incidents, void (*act)(struct gct_counts *))
{
    act(&incidents->throws_by_site);
    act(&incidents->clauses_by_method);
    act(&incidents->created_by_site);
    act(&incidents->freed_by_site);
    act(&incidents->finalized_by_type);
    act(&incidents->by_stack);
}

void gct_incidents_init(struct gct_incidents *incidents, struct gct_methods *methods,
                        bool follows_types)
{
    *incidents = (struct gct_incidents){
        .monitors = g_ptr_array_new_with_free_func(g_free),
        .methods = methods,
        .types = follows_types ? gct_object_types_new() : NULL,
        .locks = gct_followed_new(),
        .waits = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    for_each_counts(incidents, gct_counts_init);
}

void gct_incidents_clear(struct gct_incidents *incidents)
{
    for_each_counts(incidents, gct_counts_clear);
    g_hash_table_unref(incidents->waits);
    g_hash_table_unref(incidents->locks);
    g_clear_pointer(&incidents->types, gct_object_types_free);
    g_ptr_array_unref(incidents->monitors);
}

void gct_incidents_note_birth(struct gct_incidents *incidents, uint64_t address, const char *type)
{
    if (incidents->monitors->len > 0)
        gct_follow(incidents->locks, address, NULL);
    if (incidents->types)
        gct_object_types_set(incidents->types, address, type);
}

void gct_incidents_note_move(struct gct_incidents *incidents, const struct gct_copy_fields *copy)
{
    if (incidents->monitors->len > 0)
        gct_follow_move(incidents->locks, copy);
    if (incidents->types)
        gct_object_types_move(incidents->types, copy->from, copy->to);
}

static const char *type_of(const struct gct_incidents *incidents, uint64_t address)
{
    return incidents->types ? gct_object_types_find(incidents->types, address) : NULL;
}

static void add_stack(struct gct_incidents *incidents, const void *owner,
                      struct gct_whereabouts whereabouts)
{
    if (whereabouts.stack)
        gct_counts_add(&incidents->by_stack, (struct gct_count){owner, whereabouts.stack, 0, 1});
}

static void add_handle(struct gct_incidents *incidents, const struct gct_event *event,
                       struct gct_whereabouts whereabouts)
{
    uint64_t kind = event->as.handle_created.handle_kind;
    if (kind >= GCT_HANDLE_KINDS)
        return;
    struct gct_handle_tally *tally = &incidents->handles[kind];
    bool is_made = event->kind == GCT_EV_handle_created;
    uint64_t *figure = is_made ? &tally->created : &tally->freed;
    ++*figure;
    tally->live = is_made ? tally->live + 1 : tally->live - (tally->live > 0);
    tally->most_live = MAX(tally->most_live, tally->live);
    gct_counts_add(is_made ? &incidents->created_by_site : &incidents->freed_by_site,
                   (struct gct_count){NULL, whereabouts.site, kind, 1});
    add_stack(incidents, figure, whereabouts);
}

static void add_clause(struct gct_incidents *incidents, const struct gct_event *event)
{
    const struct gct_exception_clause_fields *clause = &event->as.exception_clause;
    if (clause->clause_kind >= GCT_CLAUSE_KINDS)
        return;
    const char *method = gct_find_method(incidents->methods, clause->method, event->entry)->name;
    incidents->clauses[clause->clause_kind]++;
    gct_counts_add(&incidents->clauses_by_method,
                   (struct gct_count){NULL, method, clause->clause_kind, 1});
}

static void begin_wait(struct gct_incidents *incidents, const struct gct_event *event,
                       struct gct_whereabouts whereabouts)
{
    uint64_t address = event->as.monitor_contended.obj;
    struct gct_monitor *monitor = gct_followed_note(incidents->locks, address);
    if (!monitor) {
        monitor = g_new(struct gct_monitor, 1);
        *monitor =
            (struct gct_monitor){address, type_of(incidents, address), .site = whereabouts.site};
        g_ptr_array_add(incidents->monitors, monitor);
        gct_follow(incidents->locks, address, monitor);
    }
    monitor->contentions++;
    incidents->contentions++;
    add_stack(incidents, monitor, whereabouts);
    const struct wait wait = {monitor, event->time_ns};
    g_hash_table_insert(incidents->waits, GSIZE_TO_POINTER(event->thread),
                        g_memdup2(&wait, sizeof wait));
}

static void charge_wait(const struct wait *wait, uint64_t time_ns)
{
    uint64_t wait_ns = time_ns - MIN(time_ns, wait->since_ns);
    wait->monitor->wait_ns += wait_ns;
    wait->monitor->max_wait_ns = MAX(wait->monitor->max_wait_ns, wait_ns);
}

static void end_wait(struct gct_incidents *incidents, const struct gct_event *event)
{
    const struct wait *wait =
        g_hash_table_lookup(incidents->waits, GSIZE_TO_POINTER(event->thread));
    incidents->acquired += event->kind == GCT_EV_monitor_acquired;
    incidents->failed += event->kind == GCT_EV_monitor_failed;
    if (wait)
        charge_wait(wait, event->time_ns);
    g_hash_table_remove(incidents->waits, GSIZE_TO_POINTER(event->thread));
}

void gct_incidents_add(struct gct_incidents *incidents, const struct gct_event *event,
                       struct gct_whereabouts whereabouts)
{
    uint64_t object = event->as.values[0].u;
    switch (event->kind) {
    case GCT_EV_exception_throw:
        incidents->throws++;
        gct_counts_add(&incidents->throws_by_site,
                       (struct gct_count){type_of(incidents, object), whereabouts.site, 0, 1});
        add_stack(incidents, &incidents->throws, whereabouts);
        break;
    case GCT_EV_exception_clause:
        add_clause(incidents, event);
        break;
    case GCT_EV_handle_created:
    case GCT_EV_handle_freed:
        add_handle(incidents, event, whereabouts);
        break;
    case GCT_EV_finalizer_begin:
        incidents->finalized++;
        gct_counts_add(&incidents->finalized_by_type,
                       (struct gct_count){type_of(incidents, object), .amount = 1});
        break;
    case GCT_EV_monitor_contended:
        begin_wait(incidents, event, whereabouts);
        break;
    case GCT_EV_monitor_acquired:
    case GCT_EV_monitor_failed:
    case GCT_EV_thread_unregister:
        end_wait(incidents, event);
        break;
    default:
        break;
    }
}

static int compare_waits(const void *left, const void *right)
{
    uint64_t a = (*(const struct gct_monitor *const *)left)->wait_ns;
    uint64_t b = (*(const struct gct_monitor *const *)right)->wait_ns;
    return (a < b) - (a > b);
}

void gct_incidents_end(struct gct_incidents *incidents, uint64_t time_ns)
{
    GHashTableIter waits;
    g_hash_table_iter_init(&waits, incidents->waits);
    for (void *wait = NULL; g_hash_table_iter_next(&waits, NULL, &wait);)
        charge_wait(wait, time_ns);
    g_ptr_array_sort(incidents->monitors, compare_waits);
    for_each_counts(incidents, gct_counts_sort);
}

const char *gct_handle_kind_name(uint64_t kind)
{
    static const char *const names[GCT_HANDLE_KINDS] = {"weak", "weaktrack", "normal", "pinned"};
    return names[kind];
}

const char *gct_clause_kind_name(uint64_t kind)
{
    static const char *const names[GCT_CLAUSE_KINDS] = {"catch", "filter", "finally", "invalid",
                                                        "fault"};
    return names[kind];
}
