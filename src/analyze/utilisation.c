#include "analyze/utilisation.h"

/* Tells how much time was paused before a moment, for moments that never go back. */
struct meter {
    const GArray *pauses;
    guint next;
    uint64_t paused_ns; /* in the pauses before `next` */
};

static uint64_t paused_before(struct meter *meter, uint64_t time_ns)
{
    for (; meter->next < meter->pauses->len; meter->next++) {
        const struct gct_pause *pause =
            &g_array_index(meter->pauses, struct gct_pause, meter->next);
        if (time_ns <= pause->start_ns)
            break;
        if (time_ns - pause->start_ns < pause->duration_ns)
            return meter->paused_ns + (time_ns - pause->start_ns);
        meter->paused_ns += pause->duration_ns;
    }
    return meter->paused_ns;
}

double gct_minimum_utilisation(const struct gct_pause_list *list, uint64_t window_ns)
{
    /* Some worst window begins where a pause does, or else ends with the span: any other can slide
     * to one of those without losing paused time. */
    struct meter start = {.pauses = list->pauses};
    struct meter end = start;
    uint64_t worst_ns = 0;
    for (guint i = 0; i < list->pauses->len; i++) {
        uint64_t start_ns = MIN(g_array_index(list->pauses, struct gct_pause, i).start_ns,
                                list->end_ns - window_ns);
        uint64_t paused_ns =
            paused_before(&end, start_ns + window_ns) - paused_before(&start, start_ns);
        worst_ns = MAX(worst_ns, paused_ns);
    }
    return 1 - (double)MIN(worst_ns, window_ns) / (double)window_ns;
}
