#include "analyze/call_steps.h"

#include "analyze/profile/profile.h"

struct thread {
    uint64_t id;
    uint64_t last_ns;
    GPtrArray *open; /* of struct gct_method, the outermost first */
};

struct follower {
    struct gct_call_stacks calls; /* decides which leave ends which call */
    GHashTable *threads;
    bool is_in_scope;
    gct_take_call_step *take;
    void *state;
};

static void free_thread(void *data)
{
    struct thread *thread = data;
    g_ptr_array_unref(thread->open);
    g_free(thread);
}

static void step(const struct follower *follower, struct thread *thread, uint64_t time_ns,
                 struct gct_method *method, bool began_earlier)
{
    thread->last_ns = MAX(thread->last_ns, time_ns);
    if (follower->is_in_scope)
        follower->take(follower->state,
                       &(struct gct_call_step){thread->id, thread->last_ns, method, began_earlier});
}

static void leave_to(const struct follower *follower, struct thread *thread, size_t depth,
                     uint64_t time_ns)
{
    while (thread->open->len > depth) {
        g_ptr_array_remove_index(thread->open, thread->open->len - 1);
        step(follower, thread, time_ns, NULL, false);
    }
}

static void add_event(struct follower *follower, const struct gct_event *event)
{
    struct thread *thread = g_hash_table_lookup(follower->threads, &event->thread);
    if (!thread) {
        thread = g_memdup2(&(struct thread){event->thread, 0, g_ptr_array_new()}, sizeof *thread);
        g_hash_table_insert(follower->threads, &thread->id, thread);
    }
    if (gct_is_call_event(event))
        gct_call_stacks_take(&follower->calls, event, event + 1);
    else
        gct_call_stacks_end_thread(&follower->calls, event->thread, event->time_ns);
    if (event->kind == GCT_EV_method_enter) {
        struct gct_method *method =
            gct_find_method(follower->calls.methods, event->as.method_enter.method, event->entry);
        g_ptr_array_add(thread->open, method);
        step(follower, thread, event->time_ns, method, false);
    }
    leave_to(follower, thread, gct_call_stacks_depth(&follower->calls, event->thread),
             event->time_ns);
    if (event->kind == GCT_EV_thread_unregister)
        g_hash_table_remove(follower->threads, &event->thread);
}

static void begin_scope(struct follower *follower, uint64_t time_ns)
{
    follower->is_in_scope = true;
    g_autoptr(GList) threads = g_hash_table_get_values(follower->threads);
    for (const GList *item = threads; item; item = item->next) {
        struct thread *thread = item->data;
        thread->last_ns = time_ns;
        for (guint i = 0; i < thread->open->len; i++)
            step(follower, thread, time_ns, thread->open->pdata[i], true);
    }
}

static void end_scope(const struct follower *follower, uint64_t time_ns)
{
    g_autoptr(GList) threads = g_hash_table_get_values(follower->threads);
    for (const GList *item = threads; item; item = item->next)
        leave_to(follower, item->data, 0, time_ns);
}

void gct_follow_call_steps(const struct gct_subject *subject, struct gct_methods *methods,
                           gct_take_call_step *take, void *state)
{
    static const enum gct_kind kinds[] = {GCT_EV_method_enter, GCT_EV_method_leave,
                                          GCT_EV_method_unwind, GCT_EV_thread_unregister};
    const struct gct_scope *scope = &subject->scope;
    uint64_t first_ns =
        scope->first_entry > 0 ? gct_time_of_entry(subject, scope->first_entry) : scope->first_ns;
    uint64_t last_ns = scope->last_entry < UINT64_MAX
                           ? gct_time_of_entry(subject, scope->last_entry)
                           : scope->last_ns;
    g_autoptr(GHashTable) threads =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_thread);
    struct follower follower = {.threads = threads, .take = take, .state = state};
    gct_call_stacks_init(&follower.calls, methods, NULL);

    /* From the start, since the calls that are open as the scope begins lie in it too. */
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    for (guint i = 0; i < scope->threads->len; i++)
        gct_filter_add_thread(filter, g_array_index(scope->threads, uint64_t, i));
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (!follower.is_in_scope && event->entry >= scope->first_entry &&
            event->time_ns >= scope->first_ns)
            begin_scope(&follower, first_ns);
        if (follower.is_in_scope &&
            (event->entry > scope->last_entry || event->time_ns > scope->last_ns))
            break;
        add_event(&follower, event);
    }
    gct_scan_end(&scan);
    if (!follower.is_in_scope)
        begin_scope(&follower, first_ns);
    end_scope(&follower, MIN(last_ns, gct_reader_info(subject->reader)->end_ns));
    gct_call_stacks_clear(&follower.calls);
}
