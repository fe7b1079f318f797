/* Matches the events that explain pauses with those pauses. */
#include "analyze/pauses/explanations.h"

#include "analyze/pauses/phases.h"
#include "base/units.h"

/* In a shorter stop, it means little which thread came last. */
#define LEAST_BLAMED_STOP_NS GCT_NS_PER_MS

struct thread {
    uint64_t id;
    uint64_t pause;   /* the first entry of the latest pause that the thread has begun */
    bool is_stopping; /* it has begun a stop of the world that has not ended */
    bool is_stepping;
    bool is_reclaiming; /* since the end of that pause */
    uint64_t reclaim_start_ns;
};

struct gct_explainer gct_explainer_start(const struct gct_context *context,
                                         struct gct_pause_index *pauses, GStringChunk *texts,
                                         gct_filter *filter)
{
    static const enum gct_kind kinds[] = {GCT_EV_pause_cause, GCT_EV_pause_sizes,
                                          GCT_EV_pause_phase, GCT_EV_slowest_thread,
                                          GCT_EV_swept_size};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    if (!context->traits.times_only_pauses)
        gct_filter_add_kind(filter, GCT_EV_thread_suspend);
    return (struct gct_explainer){
        .context = context,
        .pauses = pauses,
        .texts = texts,
        .threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
}

void gct_explainer_clear(struct gct_explainer *explainer)
{
    g_hash_table_unref(explainer->threads);
}

static gboolean paused_before(void *key, void *value, void *entry)
{
    (void)value;
    return ((const struct thread *)key)->pause < *(const uint64_t *)entry;
}

void gct_explainer_forget_before(struct gct_explainer *explainer, uint64_t entry)
{
    g_hash_table_foreach_remove(explainer->threads, paused_before, &entry);
}

static struct thread *find_thread(const struct gct_explainer *explainer, uint64_t id)
{
    return g_hash_table_lookup(explainer->threads, &id);
}

static bool *open_flag(struct thread *thread, const struct gct_event *event)
{
    return event->kind == GCT_EV_step_begin || event->kind == GCT_EV_step_end
               ? &thread->is_stepping
               : &thread->is_stopping;
}

static void begin_pause(struct gct_explainer *explainer, const struct gct_event *event)
{
    if (explainer->pauses->may_lose_more)
        return;
    struct thread *thread = find_thread(explainer, event->thread);
    if (!thread) {
        thread = g_memdup2(&(struct thread){.id = event->thread}, sizeof *thread);
        g_hash_table_add(explainer->threads, thread);
    }
    thread->pause = explainer->pauses->latest.entry;
    thread->is_reclaiming = false;
    *open_flag(thread, event) = true;
}

static void end_pause(struct gct_explainer *explainer, const struct gct_event *event)
{
    struct thread *thread = find_thread(explainer, event->thread);
    if (thread && *open_flag(thread, event))
        *open_flag(thread, event) = false;
    else if (thread) /* The beginning of this pause is missing. */
        g_hash_table_remove(explainer->threads, thread);
}

/* Returns the pause that the event describes, or NULL if that pause is missing or out of scope. */
static struct gct_pause *described_pause(const struct gct_explainer *explainer,
                                         const struct gct_event *event)
{
    const struct thread *thread = find_thread(explainer, event->thread);
    return thread ? gct_find_pause(explainer->pauses, thread->pause) : NULL;
}

/* A pause that several threads have begun may have several causes. The first one counts, unless it
 * is the recorder's: a pause that the program needed too is not the recorder's doing. */
static void add_cause(const gct_names *names, const struct gct_pause_cause_fields *fields,
                      struct gct_pause *pause)
{
    /* A later release may know more causes. */
    struct gct_pause told = {.cause = fields->cause < GCT_PAUSE_CAUSES
                                          ? (enum gct_pause_cause)fields->cause
                                          : GCT_PAUSE_FOR_UNKNOWN};
    bool replaces = pause->cause == GCT_PAUSE_FOR_UNKNOWN ||
                    (gct_is_recorders_pause(pause) && !gct_is_recorders_pause(&told) &&
                     told.cause != GCT_PAUSE_FOR_UNKNOWN);
    if (!replaces)
        return;
    pause->cause = told.cause;
    /* The code that happened to run when the recorder asked is not to blame. */
    uint64_t stack = gct_is_recorders_pause(pause) ? 0 : fields->stack;
    pause->site = stack ? gct_site_location(names, stack) : NULL;
    if (stack != gct_details_of(pause)->stack)
        gct_own_details(pause)->stack = stack;
}

static void add_sizes(const struct gct_pause_sizes_fields *sizes, struct gct_pause_details *details)
{
    if (details->bytes_before == GCT_UNKNOWN_SIZE)
        details->bytes_before = sizes->bytes_before;
    if (sizes->bytes_after != GCT_UNKNOWN_SIZE)
        details->bytes_after = sizes->bytes_after;
    if (sizes->bytes_survived != GCT_UNKNOWN_SIZE) {
        details->bytes_survived = sizes->bytes_survived;
        details->survival_source = GCT_SURVIVAL_REPORTED;
    }
}

static void set_slowest_thread(const struct gct_explainer *explainer, uint64_t thread,
                               const char *name, struct gct_pause *pause)
{
    const char *known =
        gct_names_find(explainer->context->names, GCT_NAMES_THREAD, thread, pause->entry).text;
    /* An event may have the kernel's name for the thread, which is cut to 15 characters. */
    if (known && g_str_has_prefix(known, name))
        name = known;
    struct gct_pause_details *details = gct_own_details(pause);
    details->slowest_thread = thread;
    details->slowest_thread_name =
        *name ? g_string_chunk_insert_const(explainer->texts, name) : NULL;
}

static void explain(const struct gct_explainer *explainer, const struct gct_event *event)
{
    const gct_names *names = explainer->context->names;
    const __typeof__(event->as) *as = &event->as;
    struct gct_pause *pause = described_pause(explainer, event);
    if (!pause)
        return;
    if (event->kind == GCT_EV_pause_cause)
        add_cause(names, &as->pause_cause, pause);
    else if (event->kind == GCT_EV_pause_sizes)
        add_sizes(&as->pause_sizes, gct_own_details(pause));
    else if (event->kind == GCT_EV_slowest_thread)
        set_slowest_thread(explainer, as->slowest_thread.thread, as->slowest_thread.name.text,
                           pause);
    else
        gct_add_named_phase(
            pause,
            gct_names_find(names, GCT_NAMES_PHASE, as->pause_phase.phase_id, event->entry).text,
            as->pause_phase.duration_ns);
}

/* A `thread_suspend` says when a thread stopped only if that thread logs it itself. Not every
 * thread need log one, so the last of them is blamed only if it accounts for most of the wait. */
static void follow_stop(struct gct_explainer *explainer, const struct gct_event *event)
{
    if (event->kind == GCT_EV_world_stopping) {
        explainer->is_waiting = true;
        explainer->stopping_thread = event->thread;
        explainer->stopping_ns = event->time_ns;
        explainer->last_to_stop = 0;
    } else if (event->kind == GCT_EV_thread_suspend &&
               event->thread != explainer->stopping_thread) {
        explainer->last_to_stop = event->thread;
        explainer->last_to_stop_ns = event->time_ns;
    } else if (event->kind == GCT_EV_world_stopped && explainer->is_waiting) {
        explainer->is_waiting = false;
        uint64_t stop_ns = gct_time_between(explainer->stopping_ns, event->time_ns);
        uint64_t late_ns = gct_time_between(explainer->stopping_ns, explainer->last_to_stop_ns);
        struct gct_pause *pause = described_pause(explainer, event);
        if (pause && explainer->last_to_stop && stop_ns >= LEAST_BLAMED_STOP_NS &&
            late_ns >= stop_ns - stop_ns / 10 && !gct_details_of(pause)->slowest_thread)
            set_slowest_thread(explainer, explainer->last_to_stop, "", pause);
    }
}

/* A collector may restart the other threads before it reclaims. */
static void follow_late_reclaim(const struct gct_explainer *explainer,
                                const struct gct_event *event)
{
    struct thread *thread = find_thread(explainer, event->thread);
    if (!thread || thread->is_stopping || thread->is_stepping ||
        explainer->context->traits.times_only_pauses)
        return;
    struct gct_pause *pause = described_pause(explainer, event);
    if (pause && event->kind == GCT_EV_reclaim_end && thread->is_reclaiming)
        gct_own_details(pause)->late_reclaim_ns +=
            gct_time_between(thread->reclaim_start_ns, event->time_ns);
    thread->is_reclaiming = event->kind == GCT_EV_reclaim_start;
    thread->reclaim_start_ns = event->time_ns;
}

static struct gct_ended_collection *place_of_collection(struct gct_explainer *explainer,
                                                        int64_t index, int64_t generation)
{
    return &explainer->recent[generation != 0][(uint64_t)index % GCT_RECENT_COLLECTIONS];
}

static void note_collection_end(struct gct_explainer *explainer, const struct gct_event *event)
{
    const struct gct_collection_end_fields *end = &event->as.collection_end;
    const struct thread *thread = find_thread(explainer, event->thread);
    bool is_in_pause = thread && (thread->is_stopping || thread->is_stepping);
    *place_of_collection(explainer, end->index, end->generation) = (struct gct_ended_collection){
        end->index, end->generation, is_in_pause ? thread->pause : 0, is_in_pause};
}

static void add_swept_size(struct gct_explainer *explainer,
                           const struct gct_swept_size_fields *swept)
{
    const struct gct_ended_collection *ended =
        place_of_collection(explainer, swept->index, swept->generation);
    if (!ended->is_known || ended->index != swept->index || ended->generation != swept->generation)
        return;
    struct gct_pause *pause = gct_find_pause(explainer->pauses, ended->pause);
    const struct gct_pause_sizes_fields sizes = {.bytes_before = GCT_UNKNOWN_SIZE,
                                                 .bytes_after = swept->bytes_after,
                                                 .bytes_survived = swept->bytes_after};
    if (pause)
        add_sizes(&sizes, gct_own_details(pause));
}

void gct_explainer_add(struct gct_explainer *explainer, const struct gct_event *event)
{
    if (explainer->pauses->follows_loss)
        g_hash_table_remove_all(explainer->threads);
    follow_stop(explainer, event);
    switch (event->kind) {
    case GCT_EV_world_stopping:
    case GCT_EV_step_begin:
        begin_pause(explainer, event);
        break;
    case GCT_EV_world_restarted:
    case GCT_EV_step_end:
        end_pause(explainer, event);
        break;
    case GCT_EV_reclaim_start:
    case GCT_EV_reclaim_end:
        follow_late_reclaim(explainer, event);
        break;
    case GCT_EV_pause_cause:
    case GCT_EV_pause_sizes:
    case GCT_EV_pause_phase:
    case GCT_EV_slowest_thread:
        explain(explainer, event);
        break;
    case GCT_EV_collection_end:
        note_collection_end(explainer, event);
        break;
    case GCT_EV_swept_size:
        add_swept_size(explainer, &event->as.swept_size);
        break;
    default:
        break;
    }
}
