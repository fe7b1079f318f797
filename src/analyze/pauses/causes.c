/* Infers the causes of pauses from the events around them; see causes.h. */
#include "analyze/pauses/causes.h"

#include "trace/pause_catalogue.h"
#include "trace/teardown.h"

#define NO_ENTRY UINT64_MAX

/* A pause that a thread began for a forced collection. */
struct forced_pause {
    uint64_t entry;
    int64_t generation;
};

struct thread {
    uint64_t id;
    enum gct_pause_cause request; /* what its next collection is for */
    bool is_in_pause;
    /* Its latest pauses, newest first, as far back as each was forced. */
    struct forced_pause forced[2];
    unsigned forced_count;
    bool has_just_unloaded;
    bool only_unloads;
    bool takes_snapshots;
};

struct gct_cause_finder {
    const struct gct_context *context;
    const struct gct_pause_catalogue *known;
    struct gct_pause_index *pauses;
    struct gct_teardown_finder teardown;
    GHashTable *threads; /* a set of struct thread */
    bool is_unloading;
    /* The latest two pauses, if they look like those of a shutdown. */
    uint64_t final_collection;
    uint64_t final_unload;
    bool is_on_snapshot_thread; /* of the latest pause */
    bool is_major;              /* likewise */
    bool owes_snapshot;         /* an earlier major pause has had none */
};

gct_cause_finder *gct_cause_finder_new(const struct gct_context *context,
                                       struct gct_pause_index *pauses, gct_filter *filter)
{
    static const struct gct_pause_catalogue nothing;
    static const enum gct_kind kinds[] = {GCT_EV_collection_requested, GCT_EV_collection_force,
                                          GCT_EV_domain_unload_begin,  GCT_EV_domain_unload_end,
                                          GCT_EV_thread_name,          GCT_EV_thread_unregister};
    bool has_requests = gct_trace_has(context, GCT_EV_collection_requested) ||
                        gct_trace_has(context, GCT_EV_collection_force);
    if (gct_trace_has(context, GCT_EV_pause_cause) || !(has_requests || context->traits.pauses))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    gct_cause_finder *finder = g_new(gct_cause_finder, 1);
    *finder = (gct_cause_finder){
        .context = context,
        .known = context->traits.pauses ? context->traits.pauses : &nothing,
        .pauses = pauses,
        .teardown = gct_teardown_finder_start(context, filter),
        .threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .final_collection = NO_ENTRY,
        .final_unload = NO_ENTRY};
    return finder;
}

static struct thread *thread_with_id(const gct_cause_finder *finder, uint64_t id)
{
    struct thread *thread = g_hash_table_lookup(finder->threads, &id);
    if (!thread) {
        thread = g_memdup2(&(struct thread){.id = id}, sizeof *thread);
        g_hash_table_add(finder->threads, thread);
    }
    return thread;
}

static void set_cause(const gct_cause_finder *finder, uint64_t entry, enum gct_pause_cause cause)
{
    struct gct_pause *pause = gct_find_pause(finder->pauses, entry);
    if (pause)
        pause->cause = cause;
}

/* Requests. */

static enum gct_pause_cause cause_of_request(const gct_cause_finder *finder,
                                             const struct gct_collection_requested_fields *request)
{
    uint64_t large_bytes = finder->context->traits.large_object_bytes;
    if (request->requested_size == 0)
        return request->force ? GCT_PAUSE_FOR_REQUEST : GCT_PAUSE_FOR_UNKNOWN;
    return large_bytes > 0 && request->requested_size > large_bytes ? GCT_PAUSE_FOR_LARGE_OBJECT
                                                                    : GCT_PAUSE_FOR_ALLOCATION;
}

/* Uses up the thread's request, and returns what it was for. */
static enum gct_pause_cause serve_request(const gct_cause_finder *finder, struct thread *thread)
{
    enum gct_pause_cause cause = thread->request;
    thread->request = GCT_PAUSE_FOR_UNKNOWN;
    struct gct_pause *pause = &finder->pauses->latest;
    if (thread->is_in_pause && pause->cause == GCT_PAUSE_FOR_UNKNOWN)
        pause->cause = cause;
    return cause;
}

/* Unloads. */

static void explain_unload(gct_cause_finder *finder, struct thread *thread)
{
    const struct forced_pause *forced = thread->forced;
    finder->pauses->latest.cause = GCT_PAUSE_FOR_OTHER;
    if (thread->forced_count == 2 && forced[0].generation == 0 && forced[1].generation > 0) {
        set_cause(finder, forced[0].entry, GCT_PAUSE_FOR_OTHER);
        set_cause(finder, forced[1].entry, GCT_PAUSE_FOR_OTHER);
        thread->has_just_unloaded = true;
    } else if (thread->forced_count > 0 && forced[0].generation > 0) {
        /* Only if no pause follows is it clear that this collection was the runtime's own. */
        set_cause(finder, forced[0].entry, GCT_PAUSE_FOR_UNKNOWN);
        finder->final_collection = forced[0].entry;
        finder->final_unload = finder->pauses->latest.entry;
    }
    thread->forced_count = 0;
}

static void follow_unloads(gct_cause_finder *finder, const struct gct_event *event, bool is_forced)
{
    /* Where events do not say which thread wrote them, this one has the runtime's handle. */
    struct thread *thread = thread_with_id(finder, finder->context->traits.has_threads
                                                       ? event->thread
                                                       : event->as.world_stopping.thread);
    struct forced_pause pause = {finder->pauses->latest.entry, event->as.world_stopping.generation};
    bool follows_unload = thread->has_just_unloaded;
    thread->has_just_unloaded = false;
    finder->final_collection = finder->final_unload = NO_ENTRY;
    if (finder->is_unloading) {
        explain_unload(finder, thread);
    } else if (is_forced && follows_unload && pause.generation > 0) {
        finder->pauses->latest.cause = GCT_PAUSE_FOR_OTHER;
    } else {
        thread->forced[1] = thread->forced[0];
        thread->forced[0] = pause;
        thread->forced_count = is_forced ? MIN(thread->forced_count + 1, 2U) : 0;
    }
}

/* The runtime's own threads. */

static void name_thread(const gct_cause_finder *finder, const struct gct_thread_name_fields *named)
{
    struct thread *thread = thread_with_id(finder, named->thread);
    thread->only_unloads = g_strcmp0(named->name.text, finder->known->unloading_thread) == 0;
    thread->takes_snapshots = g_strcmp0(named->name.text, finder->known->snapshot_thread) == 0;
}

static void begin_stop(gct_cause_finder *finder, struct thread *thread,
                       const struct gct_event *event)
{
    bool is_forced = serve_request(finder, thread) == GCT_PAUSE_FOR_REQUEST;
    if (finder->known->forces_collections_to_unload)
        follow_unloads(finder, event, is_forced);
    if (thread->only_unloads)
        finder->pauses->latest.cause = GCT_PAUSE_FOR_OTHER;
    finder->is_on_snapshot_thread = thread->takes_snapshots;
    finder->owes_snapshot |= finder->is_major;
    finder->is_major = event->as.world_stopping.generation > 0;
}

static void begin_snapshot(gct_cause_finder *finder)
{
    if (finder->is_on_snapshot_thread &&
        (finder->owes_snapshot || !finder->known->snapshots_only_majors))
        finder->pauses->latest.cause = GCT_PAUSE_FOR_SNAPSHOT;
    finder->is_on_snapshot_thread = finder->is_major = finder->owes_snapshot = false;
}

void gct_cause_finder_add(gct_cause_finder *finder, const struct gct_event *event)
{
    if (finder->pauses->follows_loss) {
        g_hash_table_remove_all(finder->threads);
        finder->is_unloading = finder->is_on_snapshot_thread = false;
        finder->final_collection = finder->final_unload = NO_ENTRY;
    }
    gct_teardown_finder_add(&finder->teardown, event);
    if (finder->pauses->may_lose_more)
        return;
    struct thread *thread = thread_with_id(finder, event->thread);
    switch (event->kind) {
    case GCT_EV_collection_requested:
        thread->request = cause_of_request(finder, &event->as.collection_requested);
        break;
    case GCT_EV_collection_force:
        thread->request = GCT_PAUSE_FOR_REQUEST;
        break;
    case GCT_EV_world_stopping:
        thread->is_in_pause = true;
        begin_stop(finder, thread, event);
        break;
    case GCT_EV_step_begin:
        thread->is_in_pause = true;
        serve_request(finder, thread);
        break;
    case GCT_EV_collection:
    case GCT_EV_collection_begin:
        serve_request(finder, thread);
        break;
    case GCT_EV_world_restarted:
    case GCT_EV_step_end:
        thread->is_in_pause = finder->is_on_snapshot_thread = false;
        thread->request = GCT_PAUSE_FOR_UNKNOWN;
        break;
    case GCT_EV_domain_unload_begin:
    case GCT_EV_domain_unload_end:
        finder->is_unloading = event->kind == GCT_EV_domain_unload_begin;
        break;
    case GCT_EV_thread_name:
        name_thread(finder, &event->as.thread_name);
        break;
    case GCT_EV_thread_unregister: /* Another thread may get the same id. */
        g_hash_table_remove(finder->threads, &event->as.thread_unregister.thread);
        break;
    case GCT_EV_snapshot_begin:
        begin_snapshot(finder);
        break;
    default:
        break;
    }
}

/* If the teardown has two collections, the recording tool has added the first for a snapshot. */
static void explain_teardown(const gct_cause_finder *finder)
{
    uint64_t first_entry = gct_teardown_found(&finder->teardown).entry;
    bool has_two = finder->context->traits.teardown_collections > 1;
    const GArray *list = finder->pauses->ended;
    for (guint i = list->len; i-- > 0 && gct_pause_at(list, i)->last_entry >= first_entry;) {
        struct gct_pause *pause = &g_array_index(list, struct gct_pause, i);
        bool is_first_of_two = has_two && pause->entry < first_entry;
        if (pause->cause != GCT_PAUSE_FOR_UNKNOWN || !(pause->work & GCT_WORK_MAJOR))
            continue;
        if (!is_first_of_two)
            pause->cause = GCT_PAUSE_FOR_SHUTDOWN;
        else if (pause->snapshot_ns > 0)
            pause->cause = GCT_PAUSE_FOR_SNAPSHOT;
    }
}

void gct_cause_finder_end(gct_cause_finder *finder)
{
    if (!finder->is_unloading) {
        set_cause(finder, finder->final_collection, GCT_PAUSE_FOR_SHUTDOWN);
        set_cause(finder, finder->final_unload, GCT_PAUSE_FOR_SHUTDOWN);
    }
    if (finder->known->collects_in_teardown)
        explain_teardown(finder);
    g_hash_table_unref(finder->threads);
    g_free(finder);
}
