#include "format/mlpd/collections.h"

#include "format/mlpd/survey.h"

#define MAJOR 1U
#define ROOTS_IN_SHOT_SINCE 14U /* before that version they precede it */

struct shot {
    struct gct_mlpd_place roots_from;
    struct gct_mlpd_place until;
    uint64_t time;
};

struct finder {
    struct gct_mlpd_capture *capture;
    const struct gct_mlpd_note *major; /* the begin of one that has not ended, in this pause */
    bool major_is_concurrent;
    bool collection_has_ended; /* in this pause */
    struct gct_mlpd_place roots_from;
    struct shot *shot; /* while it is open */
};

static void end_shot(struct finder *finder, struct gct_mlpd_place place)
{
    if (finder->shot)
        finder->shot->until = place;
    finder->shot = NULL;
    finder->roots_from = place;
}

static void begin_shot(struct finder *finder, struct gct_mlpd_note note)
{
    struct gct_mlpd_capture *capture = finder->capture;
    if (finder->shot || capture->layout.version >= ROOTS_IN_SHOT_SINCE)
        end_shot(finder, note.place);
    struct shot shot = {finder->roots_from, GCT_MLPD_NEVER, note.place.time};
    g_array_append_val(capture->shots, shot);
    finder->shot = &g_array_index(capture->shots, struct shot, capture->shots->len - 1);
    /* Delayed roots get the shot's time and keep their offsets, so it must precede those. */
    note.place.offset = shot.roots_from.time == shot.time ? shot.roots_from.offset + 1 : 0;
    gct_mlpd_add_extra(capture, &note, GCT_EV_snapshot_begin, NULL, 0);
}

static void begin_collection(struct finder *finder, const struct gct_mlpd_note *note)
{
    g_array_append_val(finder->capture->collections[note->id], note->place);
    if (note->id == MAJOR) {
        finder->major = note;
        finder->major_is_concurrent = false;
    }
    /* The roots of an earlier collection in the pause hold addresses that this one may change. */
    if (finder->collection_has_ended)
        *(finder->shot ? &finder->shot->roots_from : &finder->roots_from) = note->place;
}

static void end_collection(struct finder *finder, const struct gct_mlpd_note *note)
{
    finder->collection_has_ended = true;
    if (note->id != MAJOR)
        return;
    if (finder->major_is_concurrent)
        gct_mlpd_add_extra(finder->capture, note, GCT_EV_concurrent_finish, NULL, 0);
    finder->major = NULL;
    finder->major_is_concurrent = false;
}

static void add_note(struct finder *finder, const struct gct_mlpd_note *note)
{
    switch (note->kind) {
    case GCT_EV_world_stopped:
        end_shot(finder, note->place);
        finder->major = NULL;
        finder->collection_has_ended = false;
        break;
    case GCT_EV_world_restarting:
        /* Nothing in the file says that a collection is concurrent, but that it outlasts a pause.
         */
        if (finder->major) {
            gct_mlpd_add_extra(finder->capture, finder->major, GCT_EV_concurrent_start, NULL, 0);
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
        begin_shot(finder, *note);
        break;
    case GCT_EV_snapshot_end:
        end_shot(finder, note->place);
        break;
    default:
        break;
    }
}

/* The last shot whose roots begin by `place`, or NULL. */
static const struct shot *shot_by(const struct gct_mlpd_capture *capture,
                                  struct gct_mlpd_place place)
{
    guint count = capture->shots ? gct_mlpd_count_up_to(capture->shots, place) : 0;
    return count > 0 ? &g_array_index(capture->shots, struct shot, count - 1) : NULL;
}

void gct_mlpd_find_collections(struct gct_mlpd_capture *capture, const GArray *notes)
{
    for (size_t generation = 0; generation < GCT_MLPD_GENERATIONS; generation++)
        capture->collections[generation] = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_place));
    capture->shots = g_array_new(FALSE, FALSE, sizeof(struct shot));
    struct finder finder = {.capture = capture};
    for (guint i = 0; i < notes->len; i++)
        add_note(&finder, &g_array_index(notes, struct gct_mlpd_note, i));

    /* The survey knew of no shot, and so counted no root. */
    for (guint i = 0; i < capture->buffers->len; i++) {
        struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(capture, i);
        if (buffer->is_lost || !gct_mlpd_has_kind(&buffer->kinds, GCT_EV_snapshot_root))
            continue;
        const struct shot *shot =
            shot_by(capture, (struct gct_mlpd_place){buffer->last_time, UINT64_MAX});
        if (shot && shot->until.time >= buffer->first_time)
            gct_mlpd_survey_again(capture, buffer);
    }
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

void gct_mlpd_settle_roots(const struct gct_mlpd_capture *capture, struct gct_mlpd_record *record,
                           uint64_t offset)
{
    struct gct_mlpd_place place = {record->time, offset};
    const struct shot *shot = shot_by(capture, place);
    if (shot && gct_mlpd_precedes(place, shot->until))
        record->time = MAX(record->time, shot->time);
    else
        record->item_count = 0;
}
