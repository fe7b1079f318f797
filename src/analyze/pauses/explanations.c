/* Matches the events that explain pauses with those pauses. */
#include "analyze/pauses/explanations.h"

#include "analyze/pauses/phases.h"

struct thread {
    uint64_t id;
    uint64_t pause;   /* the first entry of the latest pause that the thread has begun */
    bool is_stopping; /* it has begun a stop of the world that has not ended */
    bool is_stepping;
};

struct gct_explainer gct_explainer_start(const struct gct_context *context, GStringChunk *texts,
                                         gct_filter *filter)
{
    static const enum gct_kind kinds[] = {GCT_EV_pause_cause, GCT_EV_pause_sizes,
                                          GCT_EV_pause_phase, GCT_EV_slowest_thread};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    return (struct gct_explainer){context, texts,
                                  g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
}

void gct_explainer_clear(struct gct_explainer *explainer)
{
    g_hash_table_unref(explainer->threads);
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

static void begin_pause(struct gct_explainer *explainer, const struct gct_event *event,
                        uint64_t pause)
{
    struct thread *thread = find_thread(explainer, event->thread);
    if (!thread) {
        thread = g_memdup2(&(struct thread){.id = event->thread}, sizeof *thread);
        g_hash_table_add(explainer->threads, thread);
    }
    thread->pause = pause;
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

bool gct_explainer_add(struct gct_explainer *explainer, const struct gct_event *event,
                       uint64_t latest_pause, uint64_t *explained_pause)
{
    if (gct_marks_gap(event) || gct_marks_loss_of(event, 1U << GCT_FAMILY_COLLECTION))
        g_hash_table_remove_all(explainer->threads);
    switch (event->kind) {
    case GCT_EV_world_stopping:
    case GCT_EV_step_begin:
        begin_pause(explainer, event, latest_pause);
        return false;
    case GCT_EV_world_restarted:
    case GCT_EV_step_end:
        end_pause(explainer, event);
        return false;
    case GCT_EV_pause_cause:
    case GCT_EV_pause_sizes:
    case GCT_EV_pause_phase:
    case GCT_EV_slowest_thread: {
        const struct thread *thread = find_thread(explainer, event->thread);
        *explained_pause = thread ? thread->pause : 0;
        return thread != NULL;
    }
    default:
        return false;
    }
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

static void add_slowest_thread(const struct gct_explainer *explainer, const struct gct_event *event,
                               struct gct_pause_details *details)
{
    const struct gct_slowest_thread_fields *slowest = &event->as.slowest_thread;
    const char *name = slowest->name.text;
    const char *known =
        gct_names_find(explainer->context->names, GCT_NAMES_THREAD, slowest->thread, event->entry)
            .text;
    /* The event may have the kernel's name for the thread, which is cut to 15 characters. */
    if (known && g_str_has_prefix(known, name))
        name = known;
    details->slowest_thread = slowest->thread;
    details->slowest_thread_name =
        name && *name ? g_string_chunk_insert_const(explainer->texts, name) : NULL;
}

void gct_explain_pause(const struct gct_explainer *explainer, const struct gct_event *event,
                       struct gct_pause *pause)
{
    const gct_names *names = explainer->context->names;
    switch (event->kind) {
    case GCT_EV_pause_cause:
        add_cause(names, &event->as.pause_cause, pause);
        break;
    case GCT_EV_pause_sizes:
        add_sizes(&event->as.pause_sizes, gct_own_details(pause));
        break;
    case GCT_EV_pause_phase:
        gct_add_named_phase(
            pause,
            gct_names_find(names, GCT_NAMES_PHASE, event->as.pause_phase.phase_id, event->entry)
                .text,
            event->as.pause_phase.duration_ns);
        break;
    case GCT_EV_slowest_thread:
        add_slowest_thread(explainer, event, gct_own_details(pause));
        break;
    default:
        break;
    }
}
