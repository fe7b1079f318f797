/* Reads the numbers of a snapshot's samples, and then what the trace says about those numbers. */
#include "analyze/heap/snapshot_samples.h"

struct collector {
    gct_driver *driver;
    gct_keyed_array *samples;
};

static bool add_numbers(void *state, const struct gct_event *events, size_t count)
{
    const struct collector *collector = state;
    for (size_t i = 0; i < count; i++)
        gct_keyed_item(collector->samples, events[i].as.snapshot_sample.sample);
    return true;
}

static bool add_states(void *samples, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct gct_followed_sample_fields *fields = &events[i].as.followed_sample;
        struct gct_followed_sample_fields *known = gct_keyed_find(samples, fields->sample);
        if (known)
            *known = *fields;
    }
    return true;
}

static void read_states(void *state)
{
    g_autofree struct collector *collector = state;
    gct_filter *filter = gct_kind_filter((const enum gct_kind[]){GCT_EV_followed_sample}, 1);
    gct_driver_add(collector->driver, (struct gct_consumer){.filter = filter,
                                                            .consume = add_states,
                                                            .state = collector->samples});
}

void gct_collect_snapshot_samples(gct_driver *driver, const struct gct_snapshot *snapshot,
                                  gct_keyed_array *samples)
{
    gct_filter *filter = gct_kind_filter((const enum gct_kind[]){GCT_EV_snapshot_sample}, 1);
    gct_filter_set_entries(filter, snapshot->first_entry, snapshot->last_entry);
    struct collector collector = {driver, samples};
    gct_driver_add(driver, (struct gct_consumer){.filter = filter,
                                                 .consume = add_numbers,
                                                 .finish = read_states,
                                                 .state = g_memdup2(&collector, sizeof collector)});
}
