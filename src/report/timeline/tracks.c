/* Makes tracks on demand, and finds room for slices that would overlap. */
#include "report/timeline/tracks.h"

/* Only this many of the latest tracks with one name are tried, which bounds the cost of a slice. */
#define TRACKS_TO_TRY 256U

struct slice_track {
    uint64_t id;
    uint64_t busy_until_ns;
};

struct gct_tracks gct_tracks_new(const struct gct_context *context,
                                 const struct gct_track_sink *sink)
{
    return (struct gct_tracks){.context = context,
                               .sink = sink,
                               .by_thread = g_hash_table_new(NULL, NULL),
                               .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                (GDestroyNotify)g_array_unref)};
}

void gct_tracks_clear(struct gct_tracks *tracks)
{
    g_hash_table_unref(tracks->by_name);
    g_hash_table_unref(tracks->by_thread);
}

static uint64_t add_track(struct gct_tracks *tracks, struct gct_track track)
{
    track.id = ++tracks->count;
    tracks->sink->add_track(tracks->sink->state, &track);
    return track.id;
}

uint64_t gct_thread_track(struct gct_tracks *tracks, uint64_t thread)
{
    uint64_t id = (uintptr_t)g_hash_table_lookup(tracks->by_thread, GSIZE_TO_POINTER(thread));
    if (id == 0) {
        const char *name =
            gct_names_find(tracks->context->names, GCT_NAMES_THREAD, thread, UINT64_MAX).text;
        id = add_track(
            tracks, (struct gct_track){.kind = GCT_THREAD_TRACK, .name = name, .thread = thread});
        g_hash_table_insert(tracks->by_thread, GSIZE_TO_POINTER(thread), GSIZE_TO_POINTER(id));
    }
    return id;
}

uint64_t gct_new_counter_track(struct gct_tracks *tracks, const char *name,
                               enum gct_counter_unit unit)
{
    return add_track(tracks,
                     (struct gct_track){.kind = GCT_COUNTER_TRACK, .name = name, .unit = unit});
}

static struct slice_track *find_free_track(struct gct_tracks *tracks, const char *name,
                                           uint64_t time_ns)
{
    GArray *named = g_hash_table_lookup(tracks->by_name, name);
    if (!named) {
        named = g_array_new(FALSE, FALSE, sizeof(struct slice_track));
        g_hash_table_insert(tracks->by_name, g_strdup(name), named);
    }
    for (guint i = named->len - MIN(named->len, TRACKS_TO_TRY); i < named->len; i++)
        if (g_array_index(named, struct slice_track, i).busy_until_ns <= time_ns)
            return &g_array_index(named, struct slice_track, i);
    struct slice_track track = {
        .id = add_track(tracks, (struct gct_track){.kind = GCT_SLICE_TRACK, .name = name})};
    g_array_append_val(named, track);
    return &g_array_index(named, struct slice_track, named->len - 1);
}

void gct_tracks_place(struct gct_tracks *tracks, const char *track_name,
                      struct gct_track_event start, uint64_t end_ns)
{
    struct slice_track *track = find_free_track(tracks, track_name, start.time_ns);
    track->busy_until_ns = MAX(start.time_ns, end_ns);
    start.track = track->id;
    gct_tracks_add(tracks, &start);
    if (start.kind == GCT_SLICE_BEGIN)
        gct_tracks_add(tracks, &(struct gct_track_event){.kind = GCT_SLICE_END,
                                                         .track = track->id,
                                                         .time_ns = track->busy_until_ns});
}
