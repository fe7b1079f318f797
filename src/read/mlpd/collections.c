/* Follows the pauses, collections and snapshots in a capture's notes. */
#include "read/mlpd/collections.h"

#define MAJOR 1U
#define ROOTS_IN_SNAPSHOT_SINCE 14U /* before this version, roots precede their snapshot */

struct snapshot {
    struct gct_mlpd_place roots_from;
    struct gct_mlpd_place until;
    uint64_t time;
};

struct finder {
    struct gct_mlpd_capture *capture;
    /* The start of a major collection in this pause that has not ended. */
    const struct gct_mlpd_note *major;
    bool major_is_concurrent;
    bool collection_has_ended; /* in this pause */
    struct gct_mlpd_place roots_from;
    struct snapshot *snapshot; /* the snapshot that has begun and not ended, or NULL */
};

static void end_snapshot(struct finder *finder, struct gct_mlpd_place place)
{
    if (finder->snapshot)
        finder->snapshot->until = place;
    finder->snapshot = NULL;
    finder->roots_from = place;
}

static void begin_snapshot(struct finder *finder, struct gct_mlpd_note note)
{
    struct gct_mlpd_capture *capture = finder->capture;
    if (finder->snapshot || capture->layout.version >= ROOTS_IN_SNAPSHOT_SINCE)
        end_snapshot(finder, note.place);
    struct snapshot snapshot = {finder->roots_from, GCT_MLPD_NEVER, note.place.time};
    g_array_append_val(capture->snapshots, snapshot);
    finder->snapshot =
        &g_array_index(capture->snapshots, struct snapshot, capture->snapshots->len - 1);
    /* Earlier roots get the snapshot's time but keep their offsets. The snapshot_begin needs a
     * lower offset, so that it still precedes them. */
    note.place.offset =
        snapshot.roots_from.time == snapshot.time ? snapshot.roots_from.offset + 1 : 0;
    gct_mlpd_derive(capture, &note, GCT_EV_snapshot_begin, NULL, 0);
}

static void begin_collection(struct finder *finder, const struct gct_mlpd_note *note)
{
    g_array_append_val(finder->capture->collections[note->id], note->place);
    if (note->id == MAJOR) {
        finder->major = note;
        finder->major_is_concurrent = false;
    }
    /* Leave out the roots of an earlier collection in this pause, because this collection may move
     * the objects that they point to. */
    if (finder->collection_has_ended)
        *(finder->snapshot ? &finder->snapshot->roots_from : &finder->roots_from) = note->place;
}

static void end_collection(struct finder *finder, const struct gct_mlpd_note *note)
{
    finder->collection_has_ended = true;
    if (note->id != MAJOR)
        return;
    if (finder->major_is_concurrent)
        gct_mlpd_derive(finder->capture, note, GCT_EV_concurrent_finish, NULL, 0);
    finder->major = NULL;
    finder->major_is_concurrent = false;
}

static void add_note(struct finder *finder, const struct gct_mlpd_note *note)
{
    switch (note->kind) {
    case GCT_EV_world_stopped:
        end_snapshot(finder, note->place);
        finder->major = NULL;
        finder->collection_has_ended = false;
        break;
    case GCT_EV_world_restarting:
        /* No record says that a collection is concurrent. The only sign is that it outlasts its
         * pause. */
        if (finder->major) {
            gct_mlpd_derive(finder->capture, finder->major, GCT_EV_concurrent_start, NULL, 0);
            finder->major_is_concurrent = true;
        }
        finder->major = NULL;
        break;
    case GCT_EV_collection_begin:
        begin_collection(finder, note);
        break;
    case GCT_EV_collection_end:
        end_collection(finder, note);
        break;
    case GCT_EV_snapshot_begin:
        begin_snapshot(finder, *note);
        break;
    case GCT_EV_snapshot_end:
        end_snapshot(finder, note->place);
        break;
    default:
        break;
    }
}

/* Returns the last snapshot whose roots begin at or before `place`, or NULL. */
static const struct snapshot *last_snapshot_by(const struct gct_mlpd_capture *capture,
                                               struct gct_mlpd_place place)
{
    guint count = capture->snapshots ? gct_mlpd_count_up_to(capture->snapshots, place) : 0;
    return count > 0 ? &g_array_index(capture->snapshots, struct snapshot, count - 1) : NULL;
}

void gct_mlpd_find_collections(struct gct_mlpd_capture *capture, const GArray *notes)
{
    for (size_t generation = 0; generation < GCT_MLPD_GENERATIONS; generation++)
        capture->collections[generation] = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_place));
    capture->snapshots = g_array_new(FALSE, FALSE, sizeof(struct snapshot));
    struct finder finder = {.capture = capture};
    for (guint i = 0; i < notes->len; i++)
        add_note(&finder, &g_array_index(notes, struct gct_mlpd_note, i));
}

bool gct_mlpd_overlaps_snapshot(const struct gct_mlpd_capture *capture,
                                const struct gct_mlpd_buffer *buffer)
{
    const struct snapshot *snapshot =
        last_snapshot_by(capture, (struct gct_mlpd_place){buffer->last_time, UINT64_MAX});
    return snapshot && snapshot->until.time >= buffer->first_time;
}

void gct_mlpd_set_collection_index(const struct gct_mlpd_capture *capture,
                                   struct gct_mlpd_place place, struct gct_event *event)
{
    struct gct_collection_begin_fields *fields = &event->as.collection_begin;
    guint begun = gct_mlpd_count_up_to(capture->collections[fields->generation], place);
    if (begun > 0) {
        fields->index = begun - 1;
        event->present |= GCT_MLPD_FIELD(collection_begin, index);
    }
}

void gct_mlpd_resolve_roots(const struct gct_mlpd_capture *capture, struct gct_mlpd_record *record,
                            uint64_t offset)
{
    struct gct_mlpd_place place = {record->time, offset};
    const struct snapshot *snapshot = last_snapshot_by(capture, place);
    if (snapshot && gct_mlpd_precedes(place, snapshot->until))
        record->time = MAX(record->time, snapshot->time);
    else
        record->item_count = 0;
}
