/* Sorts pauses, allocations and sizes into the bins of a timeline. */
#include "analyze/pauses/timeline.h"

#include "analyze/pauses/allocated.h"
#include "base/arithmetic.h"
#include "base/units.h"
#include "trace/resident_size.h"

#include <math.h>

#define MAX_BINS 4096U
#define MAX_SHOWN_PAUSES (2 * MAX_BINS)
#define MIN_BIN_NS GCT_NS_PER_MS /* the times of allocations are no more exact than this */
#define MIN_WINDOW_NS GCT_NS_PER_US
#define WINDOWS_PER_DECADE 10
#define NEVER UINT64_MAX

/* The consumer's state. It is freed by `finish`. */
struct builder {
    gct_driver *driver;
    const struct gct_context *context;
    gct_timeline *timeline;
    gct_filter *scope; /* NULL if the scope is the whole trace */
    struct gct_allocation_meter meter;
    struct gct_resident_finder resident;
    /* Allocations that share one time are added up here, and then go into the bins together. */
    uint64_t pending_ns;
    uint64_t pending_bytes;
    /* When the last allocation and the last pause were seen, or NEVER. */
    uint64_t last_allocation_ns;
    uint64_t last_pause_ns;
};

static uint64_t clamp_to_period(const gct_timeline *timeline, uint64_t time_ns)
{
    return CLAMP(time_ns, timeline->pauses->period.first_ns, timeline->pauses->period.last_ns);
}

/* Returns a time as a position in units of bins, so 2.5 is the middle of the third bin. */
static double position_of(const gct_timeline *timeline, uint64_t time_ns)
{
    return (double)(clamp_to_period(timeline, time_ns) - timeline->pauses->period.first_ns) *
           timeline->bins_per_ns;
}

static size_t bin_of(const gct_timeline *timeline, uint64_t time_ns)
{
    return MIN((size_t)position_of(timeline, time_ns), timeline->bin_count - 1);
}

enum quantity { ALLOCATED_BYTES, PAUSED_NS };

/* Spreads `amount` evenly over a stretch of time. The last bin gets whatever rounding has left. */
static void spread(gct_timeline *timeline, enum quantity quantity, uint64_t amount,
                   uint64_t from_ns, uint64_t to_ns)
{
    double from = position_of(timeline, from_ns);
    double length = position_of(timeline, to_ns) - from;
    size_t last = bin_of(timeline, MAX(from_ns, to_ns));
    uint64_t left = amount;
    for (size_t i = bin_of(timeline, from_ns); i <= last; i++) {
        double share = i == last ? INFINITY : ((double)i + 1 - MAX((double)i, from)) / length;
        double due = (double)amount * share;
        uint64_t part = due < (double)left ? (uint64_t)due : left;
        struct gct_timeline_bin *bin = &timeline->bins[i];
        uint64_t *sum = quantity == PAUSED_NS ? &bin->paused_ns : &bin->allocated_bytes;
        *sum = gct_capped_sum(*sum, part);
        left -= part;
    }
}

static void add_size(gct_timeline *timeline, enum gct_gauge gauge, uint64_t time_ns, uint64_t bytes)
{
    struct gct_size_reading reading = {clamp_to_period(timeline, time_ns), bytes};
    struct gct_bin_sizes *sizes = &timeline->bins[bin_of(timeline, time_ns)].sizes[gauge];
    if (!sizes->has_reading || reading.bytes > sizes->peak.bytes)
        sizes->peak = reading;
    if (!sizes->has_reading || reading.time_ns >= sizes->last.time_ns)
        sizes->last = reading;
    sizes->has_reading = true;
}

void gct_timeline_add_live_size(gct_timeline *timeline, uint64_t time_ns, uint64_t bytes)
{
    if (timeline->bin_count > 0)
        add_size(timeline, GCT_GAUGE_LIVE_SIZE, time_ns, bytes);
}

/* If all that is left has survived, no generation went unexamined. A concurrent collection also
 * keeps the objects that have died while it ran. */
static bool reports_live_size(const struct gct_pause *pause)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    unsigned concurrent = GCT_WORK_CONCURRENT_START | GCT_WORK_CONCURRENT_UPDATE |
                          GCT_WORK_CONCURRENT_FINISH | GCT_WORK_CONCURRENT_UPDATE_OR_FINISH;
    return details->survival_source == GCT_SURVIVAL_REPORTED &&
           details->bytes_after != GCT_UNKNOWN_SIZE && !details->is_after_estimated &&
           details->bytes_survived == details->bytes_after && !(pause->work & concurrent) &&
           pause->work != GCT_WORK_MINOR;
}

/* Returns the last pause that began by this time, or NULL. */
static const struct gct_pause *last_pause_by(const GArray *pauses, uint64_t time_ns)
{
    guint low = 0;
    for (guint high = pauses->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (gct_pause_at(pauses, middle)->start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? gct_pause_at(pauses, low - 1) : NULL;
}

void gct_timeline_add_estimate(gct_timeline *timeline, enum gct_gauge gauge, uint64_t time_ns,
                               uint64_t bytes)
{
    const struct gct_pause *pause = last_pause_by(timeline->pauses->list, time_ns);
    bool is_reported = gauge == GCT_GAUGE_USED_SIZE ? timeline->reports_used_size
                                                    : pause && reports_live_size(pause);
    if (timeline->bin_count > 0 && !is_reported)
        add_size(timeline, gauge, time_ns, bytes);
}

static void add_sizes_after(gct_timeline *timeline, const struct gct_pause *pause)
{
    uint64_t bytes = gct_details_of(pause)->bytes_after;
    uint64_t end_ns = pause->start_ns + pause->duration_ns;
    /* The estimates come from gct_timeline_add_estimate, so that the chart can call them that. */
    if (bytes == GCT_UNKNOWN_SIZE || gct_details_of(pause)->is_after_estimated)
        return;
    timeline->reports_used_size = true;
    add_size(timeline, GCT_GAUGE_USED_SIZE, end_ns, bytes);
    if (reports_live_size(pause))
        add_size(timeline, GCT_GAUGE_SURVIVING_SIZE, end_ns, bytes);
}

static void add_pauses(gct_timeline *timeline)
{
    const GPtrArray *pauses = timeline->pauses->statistics.longest_first;
    bool bin_has_pause[MAX_BINS] = {0};
    bool *is_longest_of_bin = g_new0(bool, pauses->len);
    size_t room = MAX_SHOWN_PAUSES; /* for pauses that are not the longest of their bin */
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = pauses->pdata[i];
        spread(timeline, PAUSED_NS, gct_unrecorded_ns(pause), pause->start_ns,
               pause->start_ns + pause->duration_ns);
        add_sizes_after(timeline, pause);
        size_t bin = bin_of(timeline, pause->start_ns);
        is_longest_of_bin[i] = !bin_has_pause[bin];
        room -= is_longest_of_bin[i];
        bin_has_pause[bin] = true;
    }
    for (guint i = 0; i < pauses->len; i++) {
        if (is_longest_of_bin[i] || room > 0) {
            room -= !is_longest_of_bin[i];
            g_ptr_array_add(timeline->shown_pauses, pauses->pdata[i]);
        }
    }
    g_free(is_longest_of_bin);
}

/* The utilisation is 0 for every window up to the longest pause, so the curve begins only one
 * decade below that. It ends with a window as long as the period. */
static void add_curve(GArray *curve, const GArray *pauses, struct gct_time_span period,
                      uint64_t longest_ns)
{
    uint64_t period_ns = gct_length_of(period);
    int decade = (int)log10((double)MAX(longest_ns / 10, MIN_WINDOW_NS));
    uint64_t window_ns = 0;
    for (int step = decade * WINDOWS_PER_DECADE; pauses->len > 0 && window_ns < period_ns; step++) {
        double wanted_ns = round(pow(10, (double)step / WINDOWS_PER_DECADE));
        window_ns = wanted_ns < (double)period_ns ? (uint64_t)wanted_ns : period_ns;
        struct gct_utilisation point = gct_minimum_utilisation(pauses, period, window_ns);
        g_array_append_val(curve, point);
    }
}

static void add_utilisation(gct_timeline *timeline)
{
    const gct_pauses *pauses = timeline->pauses;
    add_curve(timeline->utilisation, pauses->list, pauses->period,
              pauses->statistics.durations.max_ns);
    if (pauses->recorder_ns == 0)
        return;
    struct gct_time_span period;
    g_autoptr(GArray) list = gct_cut_out_recorder_time(pauses, &period);
    add_curve(timeline->program_utilisation, list, period, pauses->program.durations.max_ns);
}

/* These sizes belong to the process, so the threads of the scope do not matter. */
static void add_process_size(const struct builder *builder, enum gct_gauge gauge,
                             const struct gct_event *event, uint64_t bytes)
{
    const struct gct_scope *scope = &builder->context->scope;
    if (event->entry > scope->last_entry || event->time_ns > scope->last_ns)
        return;
    /* A size is logged when it changes, so the last one from before the scope still holds. */
    if (event->entry < scope->first_entry || event->time_ns < scope->first_ns)
        builder->timeline->bins[0].sizes[gauge].has_reading = false;
    add_size(builder->timeline, gauge, event->time_ns, bytes);
}

/* Returns whether the event is only about the size of the heap or of the process. */
static bool read_sizes(struct builder *builder, const struct gct_event *event)
{
    struct gct_resident_size_fields resident;
    if (event->kind == GCT_EV_heap_size)
        add_process_size(builder, GCT_GAUGE_HEAP_SIZE, event, event->as.heap_size.size);
    else if (event->kind != GCT_EV_resident_size && event->kind != GCT_EV_counter_name &&
             event->kind != GCT_EV_counter_int)
        return false;
    else if (gct_resident_finder_read(&builder->resident, event, &resident) && resident.size > 0)
        add_process_size(builder, GCT_GAUGE_RESIDENT_SIZE, event, resident.size);
    return true;
}

/* Puts the pending bytes into the bins, when an event shows that the clock has moved on. If only
 * pauses have times, the bytes were allocated at any time until that event. */
static void flush_allocations(struct builder *builder, uint64_t next_ns)
{
    if (builder->pending_bytes > 0)
        spread(builder->timeline, ALLOCATED_BYTES, builder->pending_bytes, builder->pending_ns,
               builder->context->traits.times_only_pauses ? next_ns : builder->pending_ns);
    builder->pending_ns = next_ns;
    builder->pending_bytes = 0;
}

/* The file keeps allocations and pauses in different blocks, so damage may have removed either
 * since the last of its own sort. */
static void mark_gap(const struct builder *builder, const struct gct_event *event)
{
    gct_timeline *timeline = builder->timeline;
    struct gct_time_span gap = {event->time_ns, event->time_ns};
    uint64_t last_ns = MIN(builder->last_allocation_ns, builder->last_pause_ns);
    if (gct_marks_gap(event))
        gap.first_ns = last_ns == NEVER ? 0 : MIN(last_ns, event->time_ns);
    if (event->kind == GCT_EV_lost)
        gap.last_ns = MAX(gap.last_ns, event->as.lost.until_ns);
    struct gct_time_span period = timeline->pauses->period;
    if (gap.last_ns < period.first_ns || gap.first_ns > period.last_ns)
        return;
    for (size_t i = bin_of(timeline, gap.first_ns); i <= bin_of(timeline, gap.last_ns); i++)
        timeline->bins[i].may_lack_events = true;
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct builder *builder = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_lost || gct_marks_gap(event))
            mark_gap(builder, event);
        if (event->kind == GCT_EV_lost || read_sizes(builder, event))
            continue;
        if (event->kind == GCT_EV_world_stopping)
            builder->last_pause_ns = event->time_ns;
        else if (event->kind != GCT_EV_level_change)
            builder->last_allocation_ns = event->time_ns;
        if (event->time_ns != builder->pending_ns)
            flush_allocations(builder, event->time_ns);
        uint64_t bytes = 0;
        if (gct_allocation_meter_read(&builder->meter, event, &bytes) &&
            (!builder->scope || gct_filter_passes(builder->scope, builder->context->reader, event)))
            builder->pending_bytes = gct_capped_sum(builder->pending_bytes, bytes);
    }
    return true;
}

static void finish(void *state)
{
    g_autofree struct builder *builder = state;
    /* If only pauses have times, nothing says how long the program ran after the last pause. The
     * bytes from that time are left out, because they give no rate. */
    if (!builder->context->traits.times_only_pauses)
        flush_allocations(builder, 0);
    builder->timeline->completeness = gct_completeness_of(builder->context);
    gct_filter_free(builder->scope);
}

/* Runs when the pauses are known. It makes the bins, and adds the consumer that fills them. */
static void make_bins(void *state)
{
    struct builder *builder = state;
    const struct gct_context *context = builder->context;
    gct_timeline *timeline = builder->timeline;
    uint64_t period_ns = gct_length_of(timeline->pauses->period);
    if (!context->traits.has_clock || period_ns == 0) {
        finish(builder);
        return;
    }
    timeline->bin_count = (size_t)CLAMP(period_ns / MIN_BIN_NS, 1, MAX_BINS);
    timeline->bins = g_new0(struct gct_timeline_bin, timeline->bin_count);
    timeline->bins_per_ns = (double)timeline->bin_count / (double)period_ns;
    add_pauses(timeline);
    add_utilisation(timeline);

    gct_filter *filter = gct_allocation_meter_start(&builder->meter, context);
    gct_filter_add_kind(filter, GCT_EV_heap_size);
    gct_filter_add_kind(filter, GCT_EV_lost);
    gct_filter_add_kind(filter, GCT_EV_world_stopping); /* which moves the clock on */
    builder->resident = gct_resident_finder_start(context, filter);
    timeline->averages_allocation =
        context->traits.times_only_pauses && builder->meter.has_alloc_events;
    if (builder->meter.has_alloc_events || gct_trace_has(context, GCT_EV_alloc_sample) ||
        gct_trace_has(context, GCT_EV_heap_size) || gct_may_have_resident_size(context)) {
        gct_driver_add(builder->driver, (struct gct_consumer){.filter = filter,
                                                              .consume = consume,
                                                              .finish = finish,
                                                              .state = builder});
    } else {
        gct_filter_free(filter);
        finish(builder);
    }
}

static bool consume_nothing(void *state, const struct gct_event *events, size_t count)
{
    (void)state;
    (void)events;
    (void)count;
    return false;
}

gct_timeline *gct_timeline_collect(gct_driver *driver, const gct_pauses *pauses)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_timeline *timeline = g_new(gct_timeline, 1);
    *timeline = (gct_timeline){
        .pauses = pauses,
        .shown_pauses = g_ptr_array_new(),
        .utilisation = g_array_new(FALSE, FALSE, sizeof(struct gct_utilisation)),
        .program_utilisation = g_array_new(FALSE, FALSE, sizeof(struct gct_utilisation))};
    struct builder *builder = g_new(struct builder, 1);
    *builder = (struct builder){.driver = driver,
                                .context = context,
                                .timeline = timeline,
                                .last_allocation_ns = NEVER,
                                .last_pause_ns = NEVER,
                                .scope = gct_scope_is_everything(&context->scope)
                                             ? NULL
                                             : gct_scope_filter(&context->scope)};
    /* This consumer takes no events. It only has make_bins run after the pauses' `finish`. */
    gct_driver_add(driver, (struct gct_consumer){.filter = gct_empty_filter(),
                                                 .consume = consume_nothing,
                                                 .finish = make_bins,
                                                 .state = builder});
    return timeline;
}

void gct_timeline_free(gct_timeline *timeline)
{
    g_array_unref(timeline->program_utilisation);
    g_array_unref(timeline->utilisation);
    g_ptr_array_unref(timeline->shown_pauses);
    g_free(timeline->bins);
    g_free(timeline);
}
