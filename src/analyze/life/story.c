/* Replays the events of one object, and describes each of them as a row. */
#include "analyze/life/story.h"

#include "analyze/life/mentions.h"

#include <inttypes.h>

/* Later moves are folded like any repetition, as a semispace collector makes thousands. */
#define MOVES_SHOWN 8

struct follower {
    struct gct_replay replay;
    struct gct_mentions mentions;
    gct_chronicle *chronicle;
    struct gct_origin origin;
    uint64_t id; /* once it has arrived */
    struct gct_story story;
};

static struct gct_episode episode_of(const struct follower *follower, const struct gct_step *step)
{
    return (struct gct_episode){.event = step->event,
                                .moment =
                                    gct_name_moment(&follower->replay.heap.cycle, step->event),
                                .address = follower->story.last.extent.start};
}

G_GNUC_PRINTF(4, 5)
static void tell(const struct follower *follower, const struct gct_step *step, bool stands_alone,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct gct_episode episode = episode_of(follower, step);
    episode.what = what;
    episode.stands_alone = stands_alone;
    gct_chronicle_add(follower->chronicle, &episode);
}

static void tell_first_sight(struct follower *follower, const struct gct_object *object,
                             const struct gct_step *step)
{
    struct gct_story *story = &follower->story;
    uint64_t address = object->extent.start;
    if (step->role == GCT_ROLE_BIRTH) {
        story->born = step->event->entry;
        story->thread = step->event->thread;
        tell(follower, step, true, "born at 0x%" PRIx64, address);
    } else if (object->flags & GCT_OBJECT_ADOPTED) {
        tell(follower, step, true, "first seen, at 0x%" PRIx64 "; the trace has no birth", address);
    } else {
        tell(follower, step, true,
             "made at 0x%" PRIx64 " as a copy of 0x%" PRIx64 ", which held no live object", address,
             step->extent.start);
    }
    if (step->event->kind == GCT_EV_alloc_sample)
        story->stack = step->event->as.alloc_sample.stack;
}

static void note_arrival(struct follower *follower, const struct gct_object *object,
                         const struct gct_step *step)
{
    struct gct_story *story = &follower->story;
    uint64_t from = story->last.extent.start;
    bool is_first = story->addresses->len == 0;
    story->last = *object;
    story->is_doubtful = object->flags & GCT_OBJECT_DOUBTFUL;
    story->is_in_gap |= follower->replay.is_blind;
    story->dead_since = GCT_NO_ENTRY;
    g_array_append_val(story->addresses, object->extent.start);
    follower->replay.focus.range = follower->mentions.object = object->extent;
    follower->mentions.old_address = is_first ? object->extent.start : from;
    if (is_first) {
        tell_first_sight(follower, object, step);
        return;
    }
    if (story->addresses->len <= MOVES_SHOWN + 1)
        gct_chronicle_begin_chapter(follower->chronicle);
    tell(follower, step, false, "moved to 0x%" PRIx64, object->extent.start);
}

const char *gct_leaving_in_words(enum gct_leaving leaving)
{
    static const char *const words[] = {
        [GCT_WAS_FREED] = "freed",
        [GCT_WAS_UNLOADED] = "destroyed, as its domain is unloaded or the program ends",
        [GCT_WAS_REPLACED] = "its memory is another object's now",
        [GCT_WAS_MISSED] = "unreachable: this snapshot lacks it",
        [GCT_LOST_SIGHT] = "events are missing here, so it cannot be followed further",
    };
    return words[leaving];
}

static void note_end(struct follower *follower, const struct gct_step *step)
{
    struct gct_story *story = &follower->story;
    story->leaving = gct_leaving_by(&follower->replay.heap, step);
    story->left_at = step->event->entry;
    tell(follower, step, true, "%s", gct_leaving_in_words(story->leaving));
    follower->replay.is_done = true;
}

static void note_change(void *context, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct follower *follower = context;
    const struct gct_origin *origin = &follower->origin;
    if (follower->story.addresses->len == 0 && change == GCT_ARRIVED &&
        object->since == origin->entry && object->extent.start == origin->extent.start)
        follower->id = object->id;
    struct gct_mentions *mentions = &follower->mentions;
    if (change == GCT_ARRIVED && object->extent.start == mentions->old_address)
        mentions->old_address = mentions->object.start;
    if (object->id != follower->id || follower->replay.is_done)
        return;
    if (change == GCT_ARRIVED) {
        note_arrival(follower, object, step);
    } else if (change == GCT_DOUBTED) {
        follower->story.is_doubtful = true;
        tell(follower, step, true,
             "freed, unless this thread freed the memory just before it came");
    } else if (change == GCT_REMOVED && !(object->flags & GCT_OBJECT_MOVED)) {
        note_end(follower, step);
    }
}

static void note_end_of_tracing(struct follower *follower, const struct gct_step *step)
{
    struct gct_story *story = &follower->story;
    const struct gct_heap *heap = &follower->replay.heap;
    const struct gct_object *object = gct_map_at(&heap->objects, story->last.extent.start);
    if (!object || !gct_terms_judge(heap->terms) || follower->replay.is_blind ||
        !gct_cycle_judges(&heap->cycle, object->generation) || !gct_needs_keeping(heap, object) ||
        story->dead_since != GCT_NO_ENTRY)
        return;
    story->dead_since = step->event->entry;
    /* So that a use of the next object there, if that is logged early, waits for this one's end. */
    follower->replay.resolves_uses = true;
    tell(follower, step, true, "dead: tracing ended without keeping it");
}

static void note_mention(struct follower *follower, const struct gct_step *step)
{
    struct gct_story *story = &follower->story;
    const struct gct_event *event = step->event;
    bool is_subject = event->as.alloc.obj == story->last.extent.start;
    if (event->kind == GCT_EV_alloc_sample && is_subject && step->role != GCT_ROLE_BIRTH &&
        step->vtable == story->last.vtable)
        story->stack = event->as.alloc_sample.stack;
    if ((event->kind == GCT_EV_mark || event->kind == GCT_EV_pin) && is_subject) {
        story->dead_since = GCT_NO_ENTRY;
        story->is_doubtful = false;
    }
    if (event->kind == GCT_EV_copy && step->extent.start == follower->mentions.old_address &&
        step->misfit == GCT_MISFIT_MOVED && step->object->id == follower->id) {
        tell(follower, step, true, "copied a second time, from 0x%" PRIx64 " to 0x%" PRIx64,
             step->extent.start, step->target.start);
        return;
    }
    struct gct_episode episode = {.event = event};
    follower->mentions.may_be_compacting = gct_cycle_may_compact(&follower->replay.heap.cycle);
    if (!gct_describe_mention(&follower->mentions, &episode))
        return;
    episode.moment = gct_name_moment(&follower->replay.heap.cycle, event);
    episode.address = story->last.extent.start;
    gct_chronicle_add(follower->chronicle, &episode);
}

static void inspect(void *context, const struct gct_step *step)
{
    struct follower *follower = context;
    struct gct_replay *replay = &follower->replay;
    if (follower->story.addresses->len == 0) {
        /* So that another thread's use of it, if that was logged first, waits for its birth. */
        replay->resolves_uses =
            step->event->entry + GCT_MAX_WAITING_EVENTS > follower->origin.entry;
        return;
    }
    replay->resolves_uses = follower->story.dead_since != GCT_NO_ENTRY;
    if (replay->is_done || step->role == GCT_ROLE_GAP)
        return;
    if (step->role == GCT_ROLE_TRACED)
        note_end_of_tracing(follower, step);
    else if (step->event->kind == GCT_EV_collection_end ||
             step->event->kind == GCT_EV_world_restarted)
        follower->mentions.old_address = follower->mentions.object.start;
    else
        note_mention(follower, step);
}

/* Rules out nearly every event of the bulk, without a branch on its kind. */
static bool may_concern(void *context, const struct gct_event *event)
{
    /* No size is the first field, so 0 stands for none. */
    static const uint8_t size_fields[GCT_KIND_LIMIT] = {
        [GCT_EV_alloc] = 2,           [GCT_EV_alloc_pinned] = 2, [GCT_EV_alloc_degraded] = 2,
        [GCT_EV_alloc_sample] = 2,    [GCT_EV_copy] = 3,         [GCT_EV_empty] = 1,
        [GCT_EV_snapshot_object] = 2,
    };
    const struct follower *follower = context;
    const struct gct_extent watched = follower->replay.focus.range;
    const gct_value *fields = event->as.values;
    unsigned size_field = size_fields[event->kind];
    uint64_t size = fields[size_field].u * (size_field != 0);
    unsigned may = (event->kind < GCT_EV_alloc) | event->flags |
                   ((event->kind >= GCT_EV_missing_remset) & (size_field == 0));
    for (size_t i = 0; i < 3; i++)
        may |= (fields[i].u - watched.start < watched.size) | (watched.start - fields[i].u < size) |
               (fields[i].u == follower->mentions.old_address);
    return may != 0;
}

struct gct_story gct_follow_object(const struct gct_subject *subject, const struct gct_terms *terms,
                                   struct gct_origin origin, gct_chronicle *chronicle)
{
    struct follower follower = {
        .replay = {.inspect = inspect,
                   .is_narrow = true,
                   .focus.range = origin.extent,
                   .wants = may_concern},
        .chronicle = chronicle,
        .origin = origin,
        .id = GCT_NO_ENTRY,
        .story = gct_empty_story(),
    };
    struct gct_heap *heap = &follower.replay.heap;
    gct_heap_init(heap, terms);
    heap->changed = note_change;
    heap->context = &follower;
    gct_mentions_init(&follower.mentions, subject->reader);
    follower.mentions.object = origin.extent;
    follower.mentions.old_address = origin.extent.start;
    gct_replay_run(&follower.replay, subject, NULL);
    follower.story.is_doubtful |= heap->objects.is_crowded;
    gct_mentions_clear(&follower.mentions);
    gct_heap_clear(heap);
    return follower.story;
}
