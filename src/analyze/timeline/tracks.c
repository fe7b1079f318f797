#include "analyze/timeline/tracks.h"

/* How many of a name's latest tracks are tried before another is made. */
#define TRIED_LANES 256U

struct lane {
    uint64_t track;
    uint64_t busy_until_ns;
};

struct gct_tracks gct_tracks_new(const struct gct_subject *subject,
                                 const struct gct_timeline_sink *sink)
{
    return (struct gct_tracks){.subject = subject,
                               .sink = sink,
                               .of_threads = g_hash_table_new(NULL, NULL),
                               .of_spans = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                 (GDestroyNotify)g_array_unref)};
}

void gct_tracks_clear(struct gct_tracks *tracks)
{
    g_hash_table_unref(tracks->of_spans);
    g_hash_table_unref(tracks->of_threads);
}

static uint64_t add_track(struct gct_tracks *tracks, struct gct_track track)
{
    track.id = ++tracks->count;
    tracks->sink->add_track(tracks->sink->state, &track);
    return track.id;
}

uint64_t gct_thread_track(struct gct_tracks *tracks, uint64_t thread)
{
    uint64_t id = (uintptr_t)g_hash_table_lookup(tracks->of_threads, GSIZE_TO_POINTER(thread));
    if (id == 0) {
        const char *name =
            gct_names_find(tracks->subject->names, GCT_NAMES_THREAD, thread, UINT64_MAX).text;
        id = add_track(tracks, (struct gct_track){
                                   .kind = GCT_TRACK_OF_THREAD, .name = name, .thread = thread});
        g_hash_table_insert(tracks->of_threads, GSIZE_TO_POINTER(thread), GSIZE_TO_POINTER(id));
    }
    return id;
}

uint64_t gct_new_counter_track(struct gct_tracks *tracks, const char *name,
                               enum gct_counter_unit unit)
{
    return add_track(tracks,
                     (struct gct_track){.kind = GCT_TRACK_OF_COUNTER, .name = name, .unit = unit});
}

static struct lane *free_lane(struct gct_tracks *tracks, const char *name, uint64_t time_ns)
{
    GArray *lanes = g_hash_table_lookup(tracks->of_spans, name);
    if (!lanes) {
        lanes = g_array_new(FALSE, FALSE, sizeof(struct lane));
        g_hash_table_insert(tracks->of_spans, g_strdup(name), lanes);
    }
    for (guint i = lanes->len - MIN(lanes->len, TRIED_LANES); i < lanes->len; i++)
        if (g_array_index(lanes, struct lane, i).busy_until_ns <= time_ns)
            return &g_array_index(lanes, struct lane, i);
    struct lane lane = {
        .track = add_track(tracks, (struct gct_track){.kind = GCT_TRACK_OF_SPANS, .name = name})};
    g_array_append_val(lanes, lane);
    return &g_array_index(lanes, struct lane, lanes->len - 1);
}

void gct_tracks_place(struct gct_tracks *tracks, const char *track_name, struct gct_moment start,
                      uint64_t end_ns)
{
    struct lane *lane = free_lane(tracks, track_name, start.time_ns);
    lane->busy_until_ns = MAX(start.time_ns, end_ns);
    start.track = lane->track;
    gct_tracks_add(tracks, &start);
    if (start.kind == GCT_SPAN_BEGINS)
        gct_tracks_add(tracks, &(struct gct_moment){.kind = GCT_SPAN_ENDS,
                                                    .track = lane->track,
                                                    .time_ns = lane->busy_until_ns});
}
