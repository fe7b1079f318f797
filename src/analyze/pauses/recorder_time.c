/* Works out the pauses that the program would have had without the recorder. */
#include "analyze/pauses/recorder_time.h"

GArray *gct_list_program_pauses(const GArray *all, bool closes_gaps)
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
