/* Works out the pauses that the program would have had without the recorder. */
#include "analyze/pauses/recorder_time.h"

/* Returns the program's pauses. If `closes_gaps` is true, each begins earlier by the recorder's
 * time before it, as if the clock had stood still meanwhile. */
static GArray *list_program_pauses(const GArray *all, bool closes_gaps)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct gct_pause));
    uint64_t removed_ns = 0;
    for (guint i = 0; i < all->len; i++) {
        const struct gct_pause *pause = gct_pause_at(all, i);
        struct gct_pause copy = *pause;
        copy.start_ns -= closes_gaps ? MIN(removed_ns, copy.start_ns) : 0;
        copy.duration_ns = gct_unrecorded_ns(pause);
        copy.snapshot_ns = 0;
        removed_ns += pause->duration_ns - copy.duration_ns;
        if (!gct_is_recorders_pause(pause))
            g_array_append_val(list, copy);
    }
    return list;
}

GArray *gct_cut_out_recorder_time(const gct_pauses *pauses, struct gct_time_span *period)
{
    *period = pauses->period;
    period->last_ns -= MIN(pauses->recorder_ns, gct_length_of(*period));
    return list_program_pauses(pauses->list, true);
}

/* The program did not run in the recorder's time, so that time must not count as left to it. */
static GArray *find_utilisation(const gct_pauses *pauses)
{
    struct gct_time_span period;
    g_autoptr(GArray) list = gct_cut_out_recorder_time(pauses, &period);
    return gct_utilisation_by_decade(list, period);
}

void gct_set_recorder_time_apart(gct_pauses *pauses)
{
    for (guint i = 0; i < pauses->list->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses->list, i);
        pauses->recorder_ns += pause->duration_ns - gct_unrecorded_ns(pause);
        pauses->recorder_pauses += gct_is_recorders_pause(pause);
    }
    if (pauses->recorder_ns == 0 && pauses->recorder_pauses == 0) {
        pauses->program_list = g_array_ref(pauses->list);
        pauses->program = gct_pause_statistics_ref(&pauses->statistics);
        return;
    }
    pauses->program_list = list_program_pauses(pauses->list, false);
    pauses->program = gct_pause_statistics_of(pauses->program_list, (struct gct_time_span){0});
    g_array_unref(pauses->program.utilisation);
    pauses->program.utilisation = find_utilisation(pauses);
}
