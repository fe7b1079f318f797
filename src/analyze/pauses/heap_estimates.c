/* Adds up the samples between pauses; see heap_estimates.h. */
#include "analyze/pauses/heap_estimates.h"

#include "analyze/pauses/pause_index.h"
#include "base/arithmetic.h"

/* The allocation from the start of the trace up to an event that may begin a pause. */
struct reading {
    uint64_t entry;
    uint64_t allocated_bytes;
};

struct estimator {
    gct_pauses *pauses;
    gct_pauses *whole; /* the same without a scope, since the previous pause may be outside it */
    struct gct_context whole_context;
    uint64_t allocated_bytes;
    GArray *readings; /* of struct reading */
};

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct estimator *estimator = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_alloc_sample)
            estimator->allocated_bytes =
                gct_capped_sum(estimator->allocated_bytes, event->as.alloc_sample.weight);
        else
            g_array_append_vals(estimator->readings,
                                &(struct reading){event->entry, estimator->allocated_bytes}, 1);
    }
    return true;
}

static uint64_t allocated_before(const GArray *readings, const struct gct_pause *pause)
{
    size_t count =
        gct_count_keys_up_to(readings->data, readings->len, sizeof(struct reading), pause->entry);
    return count > 0 ? g_array_index(readings, struct reading, count - 1).allocated_bytes : 0;
}

static void estimate(const struct estimator *estimator, const struct gct_pause *previous,
                     struct gct_pause *pause)
{
    uint64_t left_bytes = gct_details_of(previous)->bytes_after;
    if (left_bytes == GCT_UNKNOWN_SIZE || gct_details_of(pause)->bytes_before != GCT_UNKNOWN_SIZE)
        return;
    struct gct_pause_details *details = gct_details_to_add_to(estimator->pauses, pause);
    details->bytes_before =
        gct_capped_sum(left_bytes, allocated_before(estimator->readings, pause) -
                                       allocated_before(estimator->readings, previous));
    /* Chance must not make it seem that the collection grew the heap. */
    if (details->bytes_after != GCT_UNKNOWN_SIZE)
        details->bytes_before = MAX(details->bytes_before, details->bytes_after);
    details->is_before_estimated = true;
}

static void finish(void *state)
{
    g_autofree struct estimator *estimator = state;
    const gct_pauses *whole = estimator->whole;
    bool has_all = whole->missing_ends == 0 && whole->completeness.lost_families == 0 &&
                   !whole->completeness.is_damaged;
    for (guint i = 1; has_all && i < whole->list->len; i++) {
        struct gct_pause *pause =
            gct_find_listed_pause(estimator->pauses->list, gct_pause_at(whole->list, i)->entry);
        if (pause)
            estimate(estimator, gct_pause_at(whole->list, i - 1), pause);
    }
    if (whole != estimator->pauses)
        gct_pauses_free(estimator->whole);
    g_array_unref(estimator->readings);
}

void gct_heap_estimates_collect(gct_driver *driver, gct_pauses *pauses)
{
    static const enum gct_kind kinds[] = {GCT_EV_alloc_sample, GCT_EV_world_stopping,
                                          GCT_EV_step_begin};
    const struct gct_context *context = gct_driver_context(driver);
    if (context->traits.first_level != GCT_LEVEL_SAMPLED ||
        gct_trace_has(context, GCT_EV_level_change) ||
        !gct_trace_has(context, GCT_EV_alloc_sample) ||
        !(gct_trace_has(context, GCT_EV_pause_sizes) || gct_trace_has(context, GCT_EV_swept_size)))
        return;
    struct estimator *estimator = g_new(struct estimator, 1);
    *estimator = (struct estimator){.pauses = pauses,
                                    .whole = pauses,
                                    .whole_context = *context,
                                    .readings = g_array_new(FALSE, FALSE, sizeof(struct reading))};
    if (!gct_scope_is_everything(&context->scope)) {
        estimator->whole_context.scope = GCT_WHOLE_TRACE;
        g_autoptr(gct_driver) own = gct_driver_new(&estimator->whole_context);
        estimator->whole = gct_pauses_collect(own);
        gct_driver_run(own);
    }
    gct_driver_add(driver,
                   (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                         .consume = consume,
                                         .finish = finish,
                                         .state = estimator});
}
