/* The tracks of a timeline viewer, in the terms that Perfetto uses.
 *
 * A track is one row of the viewer. A slice is an interval on a track, an instant is a point on it,
 * and a counter track shows a number that changes over time. Tracks and their events are handed to
 * a sink one at a time, so the timeline is never held in memory.
 *
 * The sink gets a track before any event on it. The events of one track are in order of time, and
 * its slices nest: two of them never overlap in part. */
#ifndef GCT_REPORT_TIMELINE_TRACKS_H
#define GCT_REPORT_TIMELINE_TRACKS_H

#include "report/table.h"
#include "trace/counter_catalogue.h"
#include "trace/driver.h"

enum gct_track_kind { GCT_SLICE_TRACK, GCT_THREAD_TRACK, GCT_COUNTER_TRACK };

struct gct_track {
    uint64_t id; /* tracks are numbered from 1 */
    enum gct_track_kind kind;
    const char *name;           /* NULL for a thread that has no name */
    uint64_t thread;            /* only for a thread track */
    enum gct_counter_unit unit; /* only for a counter track; a time is in nanoseconds */
};

enum gct_track_event_kind { GCT_SLICE_BEGIN, GCT_SLICE_END, GCT_INSTANT, GCT_COUNTER_VALUE };

/* Room for the facts of an event's row, and for `entry`, `thread` and `end_missing`. */
#define GCT_MAX_TRACK_FACTS (2U * GCT_MAX_FIELDS + 3)

struct gct_track_event {
    enum gct_track_event_kind kind;
    uint64_t track;
    uint64_t time_ns;
    /* Only the beginning of a slice and an instant have a category, a name and facts. */
    const char *category;
    const char *name;
    const struct gct_fact *facts;
    size_t fact_count;
    struct gct_cell value; /* the number of a GCT_COUNTER_VALUE */
};

/* The tracks and events that a sink gets are valid only during the call. */
struct gct_track_sink {
    void (*add_track)(void *state, const struct gct_track *track);
    void (*add_event)(void *state, const struct gct_track_event *event);
    void *state;
};

/* The tracks that have been made so far. Each is made when it is first needed. */
struct gct_tracks {
    const struct gct_context *context;
    const struct gct_track_sink *sink;
    uint64_t count;
    GHashTable *by_thread;
    GHashTable *by_name; /* the slice tracks that have each name */
};

struct gct_tracks gct_tracks_new(const struct gct_context *context,
                                 const struct gct_track_sink *sink);
void gct_tracks_clear(struct gct_tracks *tracks);

/* Both return the id of the track. */
uint64_t gct_thread_track(struct gct_tracks *tracks, uint64_t thread);
uint64_t gct_new_counter_track(struct gct_tracks *tracks, const char *name,
                               enum gct_counter_unit unit);

static inline void gct_tracks_add(const struct gct_tracks *tracks,
                                  const struct gct_track_event *event)
{
    tracks->sink->add_event(tracks->sink->state, event);
}

/* Draws an instant, or a whole slice from `start` to `end_ns`, on a track with this name. If every
 * such track is busy at that time, another one with the same name is made. */
void gct_tracks_place(struct gct_tracks *tracks, const char *track_name,
                      struct gct_track_event start, uint64_t end_ns);

#endif
