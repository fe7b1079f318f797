/* Finds pauses as `sgen-grep-binprot --pause-times` does. Times are in ticks, and come from the raw
 * timestamps even if those have wrapped. */
#ifndef GCT_COMPAT_SGEN_GREP_PAUSE_TIMES_H
#define GCT_COMPAT_SGEN_GREP_PAUSE_TIMES_H

#include <gctrail/read.h>

struct gct_sgen_pause {
    int64_t generation;
    bool concurrent;
    bool finishes;
    int64_t duration;
    int64_t start;
};

/* Returns false to end the search. */
typedef bool gct_sgen_pause_sink(void *state, const struct gct_sgen_pause *pause);

/* Passes each pause to `sink`. A pause whose start or end is missing is left out. */
void gct_sgen_pause_times(gct_reader *reader, uint64_t first_entry, bool ignores_workers,
                          gct_sgen_pause_sink *sink, void *state);

#endif
