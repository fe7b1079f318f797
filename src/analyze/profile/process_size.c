/* Pairs each reading of the resident size with the size of the heap, and judges the difference. */
#include "analyze/profile/process_size.h"

#include "trace/completeness.h"
#include "trace/resident_size.h"
#include "trace/teardown.h"
#include "trace/times.h"

/* The run is divided into this many equal periods. The first one is left to start-up. */
#define PARTS 8U

/* The floor must rise in this many parts, of which one is among the last two. A rise counts if it
 * is at least this fraction of the whole growth. */
#define LEAST_RISING_PARTS 3U
#define LEAST_RISE_DIVISOR 16U

/* The growth must reach this size, and this fraction of the process. */
#define LEAST_GROWTH_BYTES (UINT64_C(32) << 20)
#define LEAST_GROWTH_DIVISOR 4U

/* Compiling a method takes native memory for its code and its metadata. One to two kibibytes is
 * usual, and this much of the growth is put down to each. */
#define BYTES_PER_METHOD 4096U

struct reading {
    uint64_t entry;
    uint64_t time_ns;
    uint64_t size;
    uint64_t heap;
    uint64_t
        methods; /* how many have been named so far, which a runtime does as it compiles them */
};

struct collector {
    const struct gct_context *context;
    gct_process_size *result;
    struct gct_scope scope;
    struct gct_teardown_finder teardown;

    GArray *readings; /* those in scope, after the one that was in force at its start */
    uint64_t peak;    /* since the start of the process */
    uint64_t methods;
    struct gct_resident_finder resident;

    bool has_heap;
    uint64_t heap;
    guint awaiting_heap; /* the index of the first reading after the last `heap_size` */
};

static struct reading *reading_at(const GArray *readings, guint index)
{
    return &g_array_index(readings, struct reading, index);
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a - MIN(a, b);
}

static void add_reading(struct collector *collector, const struct gct_event *event, uint64_t size,
                        uint64_t peak)
{
    const struct gct_scope *scope = &collector->scope;
    if (event->entry > scope->last_entry || event->time_ns > scope->last_ns)
        return;
    gct_process_size *result = collector->result;
    if (!gct_is_in_scope(scope, event)) {
        g_array_set_size(collector->readings, 0);
        collector->awaiting_heap = 0;
        result->peak_bytes = 0;
    } else if (peak > collector->peak) {
        result->peak_bytes = MAX(result->peak_bytes, peak);
    }
    result->peak_bytes = MAX(result->peak_bytes, size);
    collector->peak = MAX(collector->peak, peak);
    /* While a process keeps growing, its peak is its size, and can stand in for an unknown one. */
    struct reading reading = {event->entry, event->time_ns, size ? size : peak, collector->heap,
                              collector->methods};
    g_array_append_val(collector->readings, reading);
}

/* A runtime may log the heap's size only at the collection after it has grown. So a reading is
 * compared with the larger of the sizes before and after it. */
static void add_heap_size(struct collector *collector, uint64_t size)
{
    for (; collector->awaiting_heap < collector->readings->len; collector->awaiting_heap++) {
        struct reading *reading = reading_at(collector->readings, collector->awaiting_heap);
        reading->heap = MAX(reading->heap, size);
    }
    collector->has_heap = true;
    collector->heap = size;
}

static void add_event(struct collector *collector, const struct gct_event *event)
{
    struct gct_resident_size_fields reading;
    if (gct_teardown_finder_add(&collector->teardown, event))
        return;
    if (gct_resident_finder_read(&collector->resident, event, &reading))
        add_reading(collector, event, reading.size, reading.peak);
    else if (event->kind == GCT_EV_heap_size)
        add_heap_size(collector, event->as.heap_size.size);
    else if (event->kind == GCT_EV_method_name)
        collector->methods++;
}

static bool consume(void *collector, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_event(collector, &events[i]);
    return true;
}

static uint64_t excess_of(const struct collector *collector, const struct reading *reading)
{
    uint64_t overhead = reading->heap / 100 * collector->context->traits.heap_overhead_percent;
    return excess(excess(reading->size, reading->heap), overhead);
}

/* Finds the floor and the reading in force at the start of each part, and at the end of the last.
 */
static void measure_parts(const struct collector *collector, struct gct_time_span span,
                          uint64_t floors[PARTS + 1], struct reading in_force[PARTS + 1])
{
    const GArray *readings = collector->readings;
    guint index = readings->len - 1;
    const struct reading *reading = reading_at(readings, index);
    uint64_t floor = excess_of(collector, reading);
    for (unsigned part = PARTS + 1; part-- > 0;) {
        uint64_t time_ns = span.last_ns - gct_length_of(span) / PARTS * (PARTS - part);
        while (index > 0 && reading->time_ns > time_ns) {
            reading = reading_at(readings, --index);
            floor = MIN(floor, excess_of(collector, reading));
        }
        floors[part] = floor;
        in_force[part] = *reading;
    }
}

static bool keeps_rising(const uint64_t floors[PARTS + 1])
{
    uint64_t least_rise = (floors[PARTS] - floors[1]) / LEAST_RISE_DIVISOR;
    unsigned rising_parts = 0;
    unsigned last_rising = 0;
    for (unsigned part = 1; part < PARTS; part++) {
        if (floors[part + 1] - floors[part] >= least_rise) {
            rising_parts++;
            last_rising = part;
        }
    }
    return rising_parts >= LEAST_RISING_PARTS && last_rising >= PARTS - 2;
}

/* Without a `heap_size`, the growth may be that of the heap. But if the runtime logs every change
 * and a size limit has removed the last one, the heap has had one size throughout. */
static bool knows_heap(const struct collector *collector)
{
    const struct gct_context *context = collector->context;
    return collector->has_heap || (context->traits.logs_every_heap_resize &&
                                   gct_completeness_of(context).first_kept_entry > 0);
}

static void judge_growth(const struct collector *collector)
{
    GArray *readings = collector->readings;
    struct gct_teardown teardown = gct_teardown_found(&collector->teardown);
    while (readings->len > 0 && reading_at(readings, readings->len - 1)->entry > teardown.entry)
        g_array_set_size(readings, readings->len - 1);
    if (readings->len <= LEAST_RISING_PARTS)
        return;
    const struct gct_context *context = collector->context;
    struct gct_time_span span = gct_scope_times(context);
    span.first_ns = MAX(span.first_ns, reading_at(readings, 0)->time_ns);
    span.last_ns = MIN(span.last_ns, gct_reader_info(context->reader)->end_ns);
    span.last_ns = MIN(span.last_ns, teardown.time_ns);

    uint64_t floors[PARTS + 1];
    struct reading in_force[PARTS + 1];
    measure_parts(collector, span, floors, in_force);
    const struct reading *first = &in_force[1];
    const struct reading *last = &in_force[PARTS];
    uint64_t growth = floors[PARTS] - floors[1];
    uint64_t unexplained = excess(growth, (last->methods - first->methods) * BYTES_PER_METHOD);
    /* A collector's own tables grow with its heap, so the growth must also outrun the heap's. */
    if (unexplained < LEAST_GROWTH_BYTES || unexplained < last->size / LEAST_GROWTH_DIVISOR ||
        unexplained < excess(last->heap, first->heap) || !keeps_rising(floors) ||
        !knows_heap(collector))
        return;
    gct_process_size *result = collector->result;
    result->grows_outside_heap = true;
    result->growth_bytes = growth;
    result->growth_ns = gct_length_of(span) / PARTS * (PARTS - 1);
    result->last_heap_bytes = last->heap;
}

static void finish(void *state)
{
    g_autofree struct collector *collector = state;
    judge_growth(collector);
    g_array_unref(collector->readings);
}

gct_process_size *gct_process_size_collect(gct_driver *driver)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_process_size *result = g_new0(gct_process_size, 1);
    if (!gct_may_have_resident_size(context))
        return result;
    result->peak_is_lower_bound = !gct_trace_has(context, GCT_EV_resident_size);

    /* The pass ignores the scope, because each size holds until the next one is logged. */
    static const enum gct_kind kinds[] = {GCT_EV_heap_size, GCT_EV_method_name};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    struct collector *collector = g_new(struct collector, 1);
    *collector = (struct collector){.context = context,
                                    .result = result,
                                    .scope = context->scope,
                                    .resident = gct_resident_finder_start(context, filter),
                                    .teardown = gct_teardown_finder_start(context, filter),
                                    .readings = g_array_new(FALSE, FALSE, sizeof(struct reading))};
    collector->scope.thread_count = 0; /* the sizes belong to the process */
    gct_driver_add(driver,
                   (struct gct_consumer){
                       .filter = filter, .consume = consume, .finish = finish, .state = collector});
    return result;
}
