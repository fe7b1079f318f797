/* Times the phases of pauses; see phases.h. */
#include "analyze/pauses/phases.h"

#include "base/arithmetic.h"
#include "base/units.h"

#define NS_PER_STATED_UNIT 100U
/* No collector has this many phases. The limit keeps a damaged trace from taking quadratic time. */
#define MAX_NAMED_PHASES 64U

static const struct bounds {
    enum gct_kind begin;
    enum gct_kind end;
    bool has_timestamps;
} bounds[GCT_PHASE_KINDS] = {
    [GCT_PHASE_STOP] = {GCT_EV_world_stopping, GCT_EV_world_stopped, true},
    [GCT_PHASE_MARK] = {GCT_EV_mark_start, GCT_EV_mark_end, false},
    [GCT_PHASE_SCAN_MAJOR_CARDS] = {GCT_EV_major_card_table_scan_start,
                                    GCT_EV_major_card_table_scan_end, true},
    [GCT_PHASE_SCAN_LARGE_OBJECT_CARDS] = {GCT_EV_los_card_table_scan_start,
                                           GCT_EV_los_card_table_scan_end, true},
    [GCT_PHASE_FINISH_GRAY_STACK] = {GCT_EV_finish_gray_stack_start, GCT_EV_finish_gray_stack_end,
                                     true},
    [GCT_PHASE_RECLAIM] = {GCT_EV_reclaim_start, GCT_EV_reclaim_end, false},
    [GCT_PHASE_SWEEP] = {GCT_EV_sweep_begin, GCT_EV_sweep_end, false},
    [GCT_PHASE_RESTART] = {GCT_EV_world_restarting, GCT_EV_world_restarted, true},
};

struct stretch {
    struct gct_time_span span;
    enum gct_phase_kind kind;
    bool has_ended; /* the trace has the end of its phase */
};

struct gct_phase_timer gct_phase_timer_start(const struct gct_context *context, gct_filter *filter)
{
    for (size_t kind = 0; kind < GCT_PHASE_KINDS; kind++) {
        if (bounds[kind].begin != GCT_EV_NONE) {
            gct_filter_add_kind(filter, bounds[kind].begin);
            gct_filter_add_kind(filter, bounds[kind].end);
        }
    }
    gct_filter_add_kind(filter, GCT_EV_collection_end_stats);
    return (struct gct_phase_timer){.needs_timestamps = context->traits.times_only_pauses,
                                    .stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch))};
}

void gct_phase_timer_clear(struct gct_phase_timer *timer)
{
    g_array_unref(timer->stretches);
}

void gct_phase_timer_begin_pause(struct gct_phase_timer *timer, const struct gct_event *event)
{
    *timer = (struct gct_phase_timer){.needs_timestamps = timer->needs_timestamps,
                                      .thread = event->thread,
                                      .since_ns = event->time_ns,
                                      .stretches = g_array_set_size(timer->stretches, 0)};
}

/* Gives the time up to now to the innermost open phase. */
static void advance(struct gct_phase_timer *timer, uint64_t time_ns)
{
    time_ns = MAX(time_ns, timer->since_ns);
    if (timer->open_count > 0) {
        struct stretch stretch = {
            {timer->since_ns, time_ns}, timer->open[timer->open_count - 1], false};
        g_array_append_val(timer->stretches, stretch);
    }
    timer->since_ns = time_ns;
}

/* Does nothing unless the phase is open. If `has_ended` is false, the phase loses its time. */
static void close_phase(struct gct_phase_timer *timer, enum gct_phase_kind kind, bool has_ended)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < timer->open_count; i++)
        if (timer->open[i] != kind)
            timer->open[kept++] = timer->open[i];
    if (kept == timer->open_count)
        return;
    timer->open_count = kept;
    for (guint i = timer->stretches->len; i-- > 0;) {
        struct stretch *stretch = &g_array_index(timer->stretches, struct stretch, i);
        if (stretch->kind != kind)
            continue;
        if (stretch->has_ended)
            break;
        stretch->has_ended = true;
        if (!has_ended)
            stretch->span.last_ns = stretch->span.first_ns;
    }
}

static void add_stated(struct gct_phase_timer *timer, enum gct_phase_kind kind, int64_t units)
{
    if (units > 0 && (uint64_t)units < UINT64_MAX / NS_PER_STATED_UNIT)
        timer->stated_ns[kind] =
            gct_capped_sum(timer->stated_ns[kind], (uint64_t)units * NS_PER_STATED_UNIT);
}

void gct_phase_timer_add(struct gct_phase_timer *timer, const struct gct_event *event)
{
    if (event->thread != timer->thread || event->worker != 0)
        return;
    if (event->kind == GCT_EV_collection_end_stats) {
        const struct gct_collection_end_stats_fields *stated = &event->as.collection_end_stats;
        add_stated(timer, GCT_PHASE_SCAN_MAJOR_CARDS, stated->major_scan);
        add_stated(timer, GCT_PHASE_SCAN_LARGE_OBJECT_CARDS, stated->los_scan);
        add_stated(timer, GCT_PHASE_FINISH_GRAY_STACK, stated->finish_stack);
        return;
    }
    for (enum gct_phase_kind kind = 0; kind < GCT_PHASE_KINDS; kind++) {
        bool begins = event->kind == bounds[kind].begin;
        if ((!begins && event->kind != bounds[kind].end) ||
            (timer->needs_timestamps && !bounds[kind].has_timestamps))
            continue;
        advance(timer, event->time_ns);
        close_phase(timer, kind, !begins);
        if (begins)
            timer->open[timer->open_count++] = kind;
    }
}

void gct_phase_timer_exclude(struct gct_phase_timer *timer, struct gct_time_span span)
{
    advance(timer, span.last_ns);
    for (guint i = timer->stretches->len; i-- > timer->final_count;) {
        struct gct_time_span *timed = &g_array_index(timer->stretches, struct stretch, i).span;
        timed->last_ns = MAX(timed->first_ns, MIN(timed->last_ns, span.first_ns));
        if (timed->first_ns < span.first_ns)
            break;
    }
    timer->final_count = timer->stretches->len;
}

static void add_phase(struct gct_pause *pause, struct gct_phase phase)
{
    struct gct_pause_details *details = gct_own_details(pause);
    for (unsigned i = 0; i < details->phase_count; i++) {
        struct gct_phase *known = &details->phases[i];
        if (known->kind == phase.kind && known->name == phase.name) {
            known->duration_ns = gct_capped_sum(known->duration_ns, phase.duration_ns);
            return;
        }
    }
    if (phase.kind == GCT_PHASE_NAMED && details->phase_count >= MAX_NAMED_PHASES)
        return;
    details->phases = g_renew(struct gct_phase, details->phases, details->phase_count + 1);
    details->phases[details->phase_count++] = phase;
}

void gct_phase_timer_end_pause(struct gct_phase_timer *timer, struct gct_pause *pause)
{
    bool has_timed_work = false;
    for (guint i = 0; i < timer->stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(timer->stretches, struct stretch, i);
        uint64_t duration_ns = stretch->has_ended ? gct_length_of(stretch->span) : 0;
        if (duration_ns > 0)
            add_phase(pause, (struct gct_phase){duration_ns, NULL, stretch->kind});
        has_timed_work |= duration_ns > 0 && gct_is_collectors_phase(stretch->kind);
    }
    for (enum gct_phase_kind kind = 0; kind < GCT_PHASE_KINDS && !has_timed_work; kind++)
        if (timer->stated_ns[kind] > 0)
            add_phase(pause, (struct gct_phase){timer->stated_ns[kind], NULL, kind});
}

void gct_add_named_phase(struct gct_pause *pause, const char *name, uint64_t duration_ns)
{
    if (g_strcmp0(name, GCT_SNAPSHOT_ROOTS_PHASE) != 0) {
        add_phase(pause, (struct gct_phase){duration_ns, name, GCT_PHASE_NAMED});
        return;
    }
    add_phase(pause, (struct gct_phase){duration_ns, NULL, GCT_PHASE_SNAPSHOT});
    pause->snapshot_ns = gct_capped_sum(pause->snapshot_ns, duration_ns);
    /* A pause that is still open has no duration yet, and is cut to it when it ends. */
    if (pause->last_entry > pause->entry)
        pause->snapshot_ns = MIN(pause->snapshot_ns, pause->duration_ns);
}

static void append_kind(GArray *phases, const struct gct_pause_details *details,
                        enum gct_phase_kind kind)
{
    for (unsigned i = 0; i < details->phase_count; i++)
        if (details->phases[i].kind == kind)
            g_array_append_val(phases, details->phases[i]);
}

/* Returns the phase without the time that a snapshot has taken of it. */
static struct gct_phase own_part_of(struct gct_phase phase, const struct gct_pause_details *details)
{
    for (unsigned i = 0; phase.kind == GCT_PHASE_MARK && i < details->phase_count; i++)
        if (details->phases[i].kind == GCT_PHASE_SNAPSHOT)
            phase.duration_ns -= MIN(details->phases[i].duration_ns, phase.duration_ns);
    return phase;
}

GArray *gct_phases_of(const struct gct_pause *pause)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    GArray *phases = g_array_new(FALSE, FALSE, sizeof(struct gct_phase));
    append_kind(phases, details, GCT_PHASE_STOP);
    guint before_work = phases->len;
    append_kind(phases, details, GCT_PHASE_NAMED);
    bool has_named_phases = phases->len > before_work;
    for (unsigned i = 0; i < details->phase_count && !has_named_phases; i++) {
        struct gct_phase phase = own_part_of(details->phases[i], details);
        if (gct_is_collectors_phase(phase.kind))
            g_array_append_val(phases, phase);
    }
    if (pause->snapshot_ns > 0)
        g_array_append_vals(phases,
                            &(struct gct_phase){pause->snapshot_ns, NULL, GCT_PHASE_SNAPSHOT}, 1);
    append_kind(phases, details, GCT_PHASE_RESTART);
    if (phases->len == before_work) /* The pause's `stop_ns` says as much. */
        return g_array_set_size(phases, 0);
    uint64_t left_ns = pause->duration_ns;
    for (guint i = 0; i < phases->len; i++)
        left_ns -= MIN(left_ns, g_array_index(phases, struct gct_phase, i).duration_ns);
    if (left_ns > 0)
        g_array_append_vals(phases, &(struct gct_phase){left_ns, NULL, GCT_PHASE_REMAINDER}, 1);
    return phases;
}

bool gct_phases_exceed_pause(const struct gct_pause *pause)
{
    if (!pause->details)
        return false;
    g_autoptr(GArray) phases = gct_phases_of(pause);
    uint64_t total_ns = 0;
    for (guint i = 0; i < phases->len; i++)
        total_ns = gct_capped_sum(total_ns, g_array_index(phases, struct gct_phase, i).duration_ns);
    /* The collector's clock may be coarser than the recorder's. */
    return gct_time_between(pause->duration_ns, total_ns) >
           MAX(pause->duration_ns / 100, GCT_NS_PER_US);
}
