/* What the parts of a timeline share: its tracks, each made when it is first needed. */
#ifndef GCT_ANALYZE_TIMELINE_TRACKS_H
#define GCT_ANALYZE_TIMELINE_TRACKS_H

#include "analyze/timeline/timeline.h"

struct gct_tracks {
    const struct gct_subject *subject;
    const struct gct_timeline_sink *sink;
    uint64_t count;
    GHashTable *of_threads;
    GHashTable *of_spans; /* by name */
};

struct gct_tracks gct_tracks_new(const struct gct_subject *subject,
                                 const struct gct_timeline_sink *sink);
void gct_tracks_clear(struct gct_tracks *tracks);

/* Each returns the track's id. */
uint64_t gct_thread_track(struct gct_tracks *tracks, uint64_t thread);
uint64_t gct_new_counter_track(struct gct_tracks *tracks, const char *name,
                               enum gct_counter_unit unit);

static inline void gct_tracks_add(const struct gct_tracks *tracks, const struct gct_moment *moment)
{
    tracks->sink->add_moment(tracks->sink->state, moment);
}

/* A whole span or a mark, on a track of this name. If it overlaps an earlier one, it gets another
 * track of the same name. */
void gct_tracks_place(struct gct_tracks *tracks, const char *track_name, struct gct_moment start,
                      uint64_t end_ns);

/* The parts. */
void gct_draw_phases(struct gct_tracks *tracks);
void gct_draw_counters(struct gct_tracks *tracks);

#endif
