/* Sorts pauses, allocations and heap sizes into the bins of a timeline. */
#include "analyze/pauses/timeline.h"

#include "analyze/pauses/allocated.h"
#include "base/arithmetic.h"
#include "base/units.h"

#include <math.h>

#define MAX_BINS 4096U
#define MAX_SHOWN_PAUSES (2 * MAX_BINS)
#define MIN_BIN_NS GCT_NS_PER_MS /* the times of allocations are no more exact than this */
#define MIN_WINDOW_NS GCT_NS_PER_US
#define WINDOWS_PER_DECADE 10

/* The consumer's state. It is freed by `finish`. */
struct builder {
    gct_driver *driver;
    const struct gct_context *context;
    gct_timeline *timeline;
    gct_filter *scope; /* NULL if the scope is the whole trace */
    struct gct_allocation_meter meter;
    /* Allocations that share one time are added up here, and then go into the bins together. */
    uint64_t pending_ns;
    uint64_t pending_bytes;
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

static void add_pauses(gct_timeline *timeline)
{
    const GPtrArray *pauses = timeline->pauses->statistics.longest_first;
    bool bin_has_pause[MAX_BINS] = {0};
    bool *is_longest_of_bin = g_new0(bool, pauses->len);
    size_t room = MAX_SHOWN_PAUSES; /* for pauses that are not the longest of their bin */
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = pauses->pdata[i];
        spread(timeline, PAUSED_NS, pause->duration_ns, pause->start_ns,
               pause->start_ns + pause->duration_ns);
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
static void add_utilisation(gct_timeline *timeline)
{
    const gct_pauses *pauses = timeline->pauses;
    uint64_t period_ns = gct_length_of(pauses->period);
    int decade = (int)log10((double)MAX(pauses->statistics.durations.max_ns / 10, MIN_WINDOW_NS));
    uint64_t window_ns = 0;
    for (int step = decade * WINDOWS_PER_DECADE; pauses->list->len > 0 && window_ns < period_ns;
         step++) {
        double wanted_ns = round(pow(10, (double)step / WINDOWS_PER_DECADE));
        window_ns = wanted_ns < (double)period_ns ? (uint64_t)wanted_ns : period_ns;
        struct gct_utilisation point =
            gct_minimum_utilisation(pauses->list, pauses->period, window_ns);
        g_array_append_val(timeline->utilisation, point);
    }
}

/* The heap's size belongs to the process, so the threads of the scope do not matter. */
static void add_heap_size(const struct builder *builder, const struct gct_event *event)
{
    const struct gct_scope *scope = &builder->context->scope;
    if (event->entry > scope->last_entry || event->time_ns > scope->last_ns)
        return;
    /* Of the sizes from before the scope, only the last still holds when the scope begins. */
    if (event->entry < scope->first_entry || event->time_ns < scope->first_ns)
        builder->timeline->bins[0].sizes[GCT_GAUGE_HEAP_SIZE].has_reading = false;
    add_size(builder->timeline, GCT_GAUGE_HEAP_SIZE, event->time_ns, event->as.heap_size.size);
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

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct builder *builder = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_heap_size) {
            add_heap_size(builder, event);
            continue;
        }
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
    gct_filter_add_kind(filter, GCT_EV_world_stopping); /* which moves the clock on */
    timeline->averages_allocation =
        context->traits.times_only_pauses && builder->meter.has_alloc_events;
    if (builder->meter.has_alloc_events || gct_trace_has(context, GCT_EV_alloc_sample) ||
        gct_trace_has(context, GCT_EV_heap_size)) {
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
    *timeline =
        (gct_timeline){.pauses = pauses,
                       .shown_pauses = g_ptr_array_new(),
                       .utilisation = g_array_new(FALSE, FALSE, sizeof(struct gct_utilisation))};
    struct builder *builder = g_new(struct builder, 1);
    *builder = (struct builder){.driver = driver,
                                .context = context,
                                .timeline = timeline,
                                .scope = gct_scope_is_everything(&context->scope)
                                             ? NULL
                                             : gct_scope_filter(&context->scope)};
    /* This consumer takes no events. It only has make_bins run after the pauses' `finish`. */
    gct_driver_add(
        driver, (struct gct_consumer){.filter = gct_kind_filter((enum gct_kind[]){GCT_EV_NONE}, 1),
                                      .consume = consume_nothing,
                                      .finish = make_bins,
                                      .state = builder});
    return timeline;
}

void gct_timeline_free(gct_timeline *timeline)
{
    g_array_unref(timeline->utilisation);
    g_ptr_array_unref(timeline->shown_pauses);
    g_free(timeline->bins);
    g_free(timeline);
}
