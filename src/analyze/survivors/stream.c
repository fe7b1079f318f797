/* Feeds a tracker, and holds back the checks that may not count; see stream.h. */
#include "analyze/survivors/stream.h"

/* No more events than this are held back. */
#define MAX_WAITING_EVENTS 65536U
#define NO_ENTRY UINT64_MAX

struct gct_sample_stream {
    gct_survivors survivors;
    gct_survival_evidence evidence;
    gct_sample_tracker *tracker;
    struct gct_sample_observer observer;

    GArray *waiting; /* of struct gct_event, none of which has a text or a list */
    struct gct_check_place last_released; /* its entry is 0 before the first check */
    uint64_t teardown;                    /* the entry of the `teardown` event */
    bool needs_no_more;                   /* no later event can count */

    /* A cut file may end with checks whose changes it lacks. */
    uint64_t changes;          /* since the last check */
    uint64_t first_incomplete; /* the entry of the first such check after the last complete one */
};

gct_sample_stream *gct_sample_stream_new(const struct gct_context *context,
                                         const gct_pauses *pauses,
                                         struct gct_sample_observer observer, gct_filter *filter)
{
    gct_sample_stream *stream = g_new(gct_sample_stream, 1);
    *stream = (gct_sample_stream){
        .survivors = {.context = context,
                      .by = GCT_ALLOCS_BY_TYPE,
                      .pauses = g_array_new(FALSE, FALSE, sizeof(struct gct_pause_survivors)),
                      .evidence = &stream->evidence},
        .evidence = {.whole = *context,
                     .pauses = pauses,
                     .survival_end = NO_ENTRY,
                     .teardown = NO_ENTRY,
                     .last_check = NO_ENTRY},
        .observer = observer,
        .waiting = g_array_new(FALSE, FALSE, sizeof(struct gct_event)),
        .teardown = NO_ENTRY,
        .first_incomplete = NO_ENTRY};
    stream->survivors.tally =
        gct_tally_new(&stream->survivors, &(struct gct_survivor_options){.by = GCT_ALLOCS_BY_TYPE});
    stream->tracker = gct_sample_tracker_new(&stream->survivors, filter);
    gct_filter_add_kind(filter, GCT_EV_teardown);
    return stream;
}

void gct_sample_stream_free(gct_sample_stream *stream)
{
    gct_sample_tracker_end(stream->tracker);
    gct_tally_free(stream->survivors.tally);
    g_array_unref(stream->survivors.pauses);
    g_array_unref(stream->waiting);
    g_free(stream);
}

/* Events without a thread only repeat earlier ones, in a `sample_table`. */
static bool is_check(const struct gct_event *event)
{
    return event->kind == GCT_EV_sample_check && event->thread != 0;
}

static struct gct_check_place place_of(const struct gct_event *check)
{
    return (struct gct_check_place){check->entry, check->as.sample_check.proven != 0};
}

static bool is_full_check(const struct gct_event *event)
{
    return is_check(event) && place_of(event).is_full;
}

static void apply(gct_sample_stream *stream, const struct gct_event *event)
{
    const struct gct_sample_observer *observer = &stream->observer;
    if (event->kind == GCT_EV_alloc_sample)
        observer->on_allocation(observer->state, event->time_ns);
    if (!is_check(event)) {
        gct_sample_tracker_add(stream->tracker, event);
        return;
    }
    observer->before_check(observer->state, event);
    gct_sample_tracker_add(stream->tracker, event);
    g_array_set_size(stream->survivors.pauses, 0);
    stream->last_released = place_of(event);
    observer->after_check(observer->state, event);
}

static const struct gct_event *waiting_at(const gct_sample_stream *stream, guint index)
{
    return &g_array_index(stream->waiting, struct gct_event, index);
}

static void release_before(gct_sample_stream *stream, uint64_t entry)
{
    guint count = 0;
    for (; count < stream->waiting->len && waiting_at(stream, count)->entry < entry; count++)
        apply(stream, waiting_at(stream, count));
    g_array_remove_range(stream->waiting, 0, count);
}

static void count_changes(gct_sample_stream *stream, const struct gct_event *event)
{
    stream->changes += event->kind == GCT_EV_followed_sample && event->thread != 0;
    if (!is_check(event))
        return;
    if (event->as.sample_check.changes != stream->changes)
        stream->first_incomplete = MIN(stream->first_incomplete, event->entry);
    else if (stream->changes > 0)
        stream->first_incomplete = NO_ENTRY;
    stream->changes = 0;
}

void gct_sample_stream_add(gct_sample_stream *stream, const struct gct_event *event)
{
    if (event->kind == GCT_EV_teardown)
        stream->teardown = MIN(stream->teardown, event->entry);
    if (event->kind == GCT_EV_teardown || stream->needs_no_more)
        return;
    count_changes(stream, event);
    bool is_torn_down = stream->teardown != NO_ENTRY;
    if (stream->waiting->len == 0 && !is_full_check(event) && !is_torn_down &&
        event->entry != stream->first_incomplete) {
        apply(stream, event);
        return;
    }
    g_array_append_val(stream->waiting, *event);
    if (stream->waiting->len >= MAX_WAITING_EVENTS)
        release_before(stream, stream->teardown);
    stream->needs_no_more =
        is_torn_down && (is_full_check(event) || stream->waiting->len >= MAX_WAITING_EVENTS);
}

void gct_sample_stream_release(gct_sample_stream *stream, uint64_t entry)
{
    uint64_t doubtful = MIN(entry, gct_find_shutdown(stream->evidence.pauses->list));
    uint64_t end = MIN(stream->first_incomplete, stream->teardown);
    for (guint i = 0; i < stream->waiting->len; i++)
        if (waiting_at(stream, i)->entry >= doubtful && is_full_check(waiting_at(stream, i)))
            end = MIN(end, waiting_at(stream, i)->entry);
    release_before(stream, end);
}

void gct_sample_stream_note_gap(gct_sample_stream *stream)
{
    release_before(stream, stream->teardown);
    if (stream->teardown == NO_ENTRY)
        gct_sample_tracker_note_gap(stream->tracker);
    stream->needs_no_more = stream->teardown != NO_ENTRY;
}

static uint64_t end_of_usable_checks(const gct_sample_stream *stream)
{
    bool is_damaged = gct_reader_damage_count(stream->survivors.context->reader) > 0;
    return is_damaged ? stream->first_incomplete : NO_ENTRY;
}

void gct_sample_stream_end_work(gct_sample_stream *stream)
{
    gct_survival_evidence *evidence = &stream->evidence;
    evidence->teardown =
        stream->teardown != NO_ENTRY ? stream->teardown : gct_find_shutdown(evidence->pauses->list);
    release_before(stream, MIN(evidence->teardown, end_of_usable_checks(stream)));
}

void gct_sample_stream_end(gct_sample_stream *stream)
{
    uint64_t end = end_of_usable_checks(stream);
    g_autoptr(GArray) checks = g_array_new(FALSE, FALSE, sizeof(struct gct_check_place));
    if (stream->last_released.entry > 0)
        g_array_append_val(checks, stream->last_released);
    for (guint i = 0; i < stream->waiting->len && waiting_at(stream, i)->entry < end; i++) {
        if (is_check(waiting_at(stream, i))) {
            struct gct_check_place place = place_of(waiting_at(stream, i));
            g_array_append_val(checks, place);
        }
    }
    gct_choose_checks(&stream->evidence, (const void *)checks->data, checks->len);
    for (guint i = 0; i < stream->waiting->len; i++)
        gct_sample_tracker_add(stream->tracker, waiting_at(stream, i));
    g_array_set_size(stream->waiting, 0);
}

gct_sample_tracker *gct_stream_tracker(const gct_sample_stream *stream)
{
    return stream->tracker;
}

const gct_survivors *gct_stream_survivors(const gct_sample_stream *stream)
{
    return &stream->survivors;
}
