/* Joins the survivors of each pause with the list of pauses. */
#include "analyze/survivors/pause_survival.h"

#include "analyze/pauses/heap_estimates.h"
#include "analyze/pauses/pause_index.h"
#include "base/rounding.h"

struct join {
    gct_pauses *pauses;
    const gct_survivors *survivors;
};

/* Beside exact moves, samples may still be all that shows the survivors of a full collection. */
static bool is_from_samples(const gct_survivors *survivors, const struct gct_pause_survivors *found)
{
    return (found->is_full ? survivors->live_resolution : survivors->resolution) > 0;
}

static void add_survival(const gct_survivors *survivors, const struct gct_pause_survivors *found,
                         struct gct_pause_details *details)
{
    bool is_sampled = is_from_samples(survivors, found);
    details->bytes_survived = gct_rounded(found->kept.amount.bytes);
    details->survived_error_bytes =
        gct_rounded(found->is_full ? gct_error_of_live(survivors, found->kept.amount)
                                   : gct_error_of(survivors, found->kept.amount));
    details->survival_source = is_sampled                  ? GCT_SURVIVAL_ESTIMATED
                               : survivors->has_only_moves ? GCT_SURVIVAL_MOVED
                                                           : GCT_SURVIVAL_COUNTED;
}

/* After a full collection, the heap holds only what survived. */
static void add_size_after(struct gct_pause_details *details)
{
    details->is_after_estimated = details->survival_source == GCT_SURVIVAL_ESTIMATED;
    details->bytes_after = details->is_after_estimated
                               ? MIN(details->bytes_survived, details->bytes_before)
                               : details->bytes_survived;
}

static void finish(void *state)
{
    g_autofree struct join *join = state;
    const gct_survivors *survivors = join->survivors;
    for (guint i = 0; i < survivors->pauses->len; i++) {
        const struct gct_pause_survivors *found =
            &g_array_index(survivors->pauses, struct gct_pause_survivors, i);
        struct gct_pause *pause = gct_find_listed_pause(join->pauses->list, found->entry);
        if (!pause || gct_details_of(pause)->survival_source != GCT_SURVIVAL_UNKNOWN)
            continue;
        /* If no sample survived, anything up to several times a sample's weight may have. */
        if (is_from_samples(survivors, found) && found->kept.amount.bytes <= 0)
            continue;
        struct gct_pause_details *details = gct_details_to_add_to(join->pauses, pause);
        add_survival(survivors, found, details);
        if (found->is_full && !survivors->has_only_moves &&
            details->bytes_after == GCT_UNKNOWN_SIZE)
            add_size_after(details);
    }
}

void gct_pause_survival_collect(gct_driver *driver, gct_pauses *pauses,
                                const gct_survivors *survivors)
{
    gct_heap_estimates_collect(driver, pauses);
    struct join *join = g_new(struct join, 1);
    *join = (struct join){pauses, survivors};
    gct_driver_add(driver, (struct gct_consumer){.finish = finish, .state = join});
}
