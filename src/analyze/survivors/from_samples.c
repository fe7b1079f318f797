/* Follows each sample from its `alloc_sample` through the checks; see from_samples.h. */
#include "analyze/survivors/from_samples.h"

#include "base/numbering.h"
#include "base/rounding.h"
#include "trace/times.h"

#include <gctrail/record.h>

/* The recorder has failed to follow a sample if none of this many checks has mentioned it. */
#define MAX_CHECKS_UNSEEN 16U
/* It takes this many samples to show where young objects are allocated. */
#define MIN_YOUNG_DEATHS 8U
#define NEWEST_SLOTS 2048U
/* In a trace that grows, outdated announcements are dropped once there are more than this. */
#define MAX_ANNOUNCEMENTS 4096U

struct sample {
    struct gct_object_birth birth; /* its clock identifies the sample */
    uint64_t size;
    uint64_t address; /* at its birth, or 0 */
    uint64_t vtable;  /* as the checks have found it, or 0 */
    void *note;       /* see struct gct_held_sample */
    struct gct_fates fates;
    double scale;          /* turns a weight in the recorder's table into one of our own */
    uint64_t first_weight; /* our own, before any thinning */
    uint64_t weight;       /* our own, before the current check */

    /* What the latest change has said. */
    uint64_t followed_weight;
    bool is_seen;
    bool has_died;
    bool is_old;

    bool is_earlier; /* a size limit has removed its birth */
    bool is_born_old;
    bool is_promoted;
    bool has_survived;
    bool is_kept_at_end; /* by one of the recorder's last collections, before any other */
    bool has_outlasted;  /* a check has passed, whether or not it examined the sample */
    bool is_proven;      /* by the latest full check */
};

/* An `alloc_sample` whose `sample_birth` may yet come. */
struct announcement {
    struct gct_object_birth birth;
    uint64_t size;
    uint64_t weight; /* 0 if there is none */
    bool is_born_old;
    uint64_t address;
};

/* The bounds of the samples that have died in partial collections, and so were born young. */
struct young_deaths {
    uint64_t count;
    uint64_t lowest_address;
    uint64_t highest_address;
    uint64_t largest_size;
};

struct gct_sample_tracker {
    gct_survivors *result;
    const struct gct_survival_evidence *evidence;
    enum gct_part_of_samples part;
    bool has_births;
    bool is_streaming; /* the trace may grow, and only the samples that are held are of interest */
    bool samples_all;  /* every object has an `alloc_sample`, and a few are followed for all */

    gct_keyed_array announcements; /* by thread */
    struct gct_spaces spaces;
    bool has_young_space;
    struct young_deaths young_deaths;
    /* Most samples die at their first check. So a sample stays in a slot of `newest` until a later
     * one needs it, and only then moves to the slower `by_clock`. That saves `top` a fifth of its
     * time. */
    struct sample *newest[NEWEST_SLOTS];
    GHashTable *by_clock;
    uint64_t latest_birth; /* the highest clock of any sample so far */
    GPtrArray *young;      /* those that a partial check may affect */
    GPtrArray *old;
    /* Samples come and go by the thousand, and malloc is slow to reuse blocks of their size. */
    GPtrArray *spare;
    GArray *changes; /* of struct gct_followed_sample_fields, since the last check */
    /* If a size limit has removed the start, these hold the samples of the latest
     * `sample_table` until the check that follows it. */
    bool awaits_table;
    GArray *table; /* of struct gct_followed_sample_fields */
    uint64_t table_index;

    struct gct_moment now;
    struct gct_event last_check; /* its index is 0 before the first */
    uint64_t first_clock;        /* what was born before this is not followed */
    bool has_every_young;
    bool has_every_old;
    uint64_t restarts; /* how often samples have been dropped or adopted wholesale */
};

static gct_survivor_tally *tally_of(const gct_sample_tracker *tracker)
{
    return tracker->result->tally;
}

static uint64_t scaled(const struct sample *sample, uint64_t followed_weight)
{
    return gct_rounded((double)followed_weight * sample->scale);
}

static struct sample **slot_of(gct_sample_tracker *tracker, uint64_t born)
{
    return &tracker->newest[born / GCT_SAMPLE_BYTES % NEWEST_SLOTS];
}

static struct sample *find_sample(gct_sample_tracker *tracker, uint64_t born)
{
    struct sample *sample = *slot_of(tracker, born);
    if (sample && sample->birth.moment.clock == born)
        return sample;
    return born > tracker->latest_birth ? NULL : g_hash_table_lookup(tracker->by_clock, &born);
}

static void index_sample(gct_sample_tracker *tracker, struct sample *sample)
{
    struct sample **slot = slot_of(tracker, sample->birth.moment.clock);
    if (*slot)
        g_hash_table_insert(tracker->by_clock, &(*slot)->birth.moment.clock, *slot);
    *slot = sample;
    tracker->latest_birth = MAX(tracker->latest_birth, sample->birth.moment.clock);
}

static void free_sample(gct_sample_tracker *tracker, struct sample *sample)
{
    struct sample **slot = slot_of(tracker, sample->birth.moment.clock);
    if (*slot == sample)
        *slot = NULL;
    else
        g_hash_table_remove(tracker->by_clock, &sample->birth.moment.clock);
    g_ptr_array_add(tracker->spare, sample);
}

/* Ends of lives. */

static void tally_life(const gct_sample_tracker *tracker, struct sample *sample)
{
    struct gct_fates *fates = &sample->fates;
    if (!sample->has_survived && (!sample->has_died || sample->is_kept_at_end))
        fates->undecided = gct_amount_of(sample->size, sample->first_weight);
    if (tracker->part == GCT_SAMPLES_GIVE_FATES)
        fates->allocated = (struct gct_amount){0};
    /* Without any collection of the program's own, the dead would stand for all. */
    if (!tracker->evidence->has_check_of_survival)
        fates->undecided = fates->allocated;
    if (!sample->has_died && sample->has_outlasted)
        *(sample->is_proven ? &fates->live : &fates->unproven) =
            gct_amount_of(sample->size, sample->weight);
    bool is_unseen = sample->is_born_old && tracker->result->estimates_unseen;
    if (tracker->part == GCT_SAMPLES_GIVE_ENDS)
        *fates =
            (struct gct_fates){.survived = is_unseen ? fates->survived : (struct gct_amount){0},
                               .live = fates->live,
                               .unproven = fates->unproven};
    if (sample->is_earlier)
        gct_tally_earlier(&sample->birth, fates->live);
    gct_tally_life(tally_of(tracker), &sample->birth, fates);
    if (sample->is_seen && sample->first_weight > 0)
        gct_tally_age(&sample->birth, tracker->now, (double)sample->first_weight,
                      !sample->has_died);
}

static void end_life(gct_sample_tracker *tracker, struct sample *sample)
{
    if (!tracker->is_streaming)
        tally_life(tracker, sample);
    free_sample(tracker, sample);
}

static void end_all(gct_sample_tracker *tracker, GPtrArray *samples, bool is_lost)
{
    for (guint i = 0; i < samples->len; i++) {
        struct sample *sample = samples->pdata[i];
        if (is_lost) {
            sample->is_proven = false;
            sample->has_outlasted = true;
        }
        end_life(tracker, sample);
    }
    g_ptr_array_set_size(samples, 0);
}

/* Births. */

/* Adds an allocation that is not followed. If `has_stand_ins`, the followed samples give its fate,
 * provided that a check comes after it. */
static void add_unfollowed(gct_sample_tracker *tracker, const struct gct_object_birth *birth,
                           struct gct_amount amount, bool has_stand_ins)
{
    struct gct_fates fates = {.allocated = amount};
    if (!has_stand_ins || !tracker->evidence->has_check_of_survival ||
        birth->entry > tracker->evidence->last_check)
        fates.undecided = amount;
    gct_tally_life(tally_of(tracker), birth, &fates);
}

static void take_alloc_event(gct_sample_tracker *tracker, const struct gct_event *event)
{
    const struct gct_alloc_fields *fields = &event->as.alloc;
    struct gct_object_birth birth =
        gct_tally_birth(tally_of(tracker), event, fields->vtable, 0, NULL);
    add_unfollowed(tracker, &birth, gct_amount_of(fields->size, fields->size), true);
}

static void end_announcement(gct_sample_tracker *tracker, struct announcement *announcement)
{
    if (announcement->weight > 0 && tracker->part == GCT_SAMPLES_GIVE_ALL)
        add_unfollowed(tracker, &announcement->birth,
                       gct_amount_of(announcement->size, announcement->weight),
                       tracker->samples_all);
    announcement->weight = 0;
}

static void take_space(gct_sample_tracker *tracker, const struct gct_event *event)
{
    const struct gct_heap_space_removed_fields *removed = &event->as.heap_space_removed;
    if (event->kind == GCT_EV_heap_space_removed) {
        gct_spaces_remove(&tracker->spaces, gct_range_of(removed->start, removed->size));
        return;
    }
    gct_spaces_add(&tracker->spaces, gct_space_of(&event->as.heap_space));
    tracker->has_young_space |= event->as.heap_space.generation == 0;
}

/* A check cannot tell an object that was born old from one that it has seen promoted. */
static bool is_outside_young_spaces(gct_sample_tracker *tracker, uint64_t address)
{
    const struct gct_space *space = gct_spaces_find(&tracker->spaces, address);
    return tracker->has_young_space && (!space || space->generation > 0);
}

static void announce(gct_sample_tracker *tracker, const struct gct_event *event)
{
    const struct gct_alloc_sample_fields *fields = &event->as.alloc_sample;
    if (!tracker->has_births && !tracker->is_streaming &&
        event->entry < tracker->evidence->last_check)
        return;
    struct announcement *announcement = gct_keyed_item(&tracker->announcements, event->thread);
    end_announcement(tracker, announcement);
    /* A sample must be attributed as the alloc events are, which have no stack. */
    uint64_t stack = tracker->part == GCT_SAMPLES_GIVE_FATES ? 0 : fields->stack;
    *announcement = (struct announcement){
        gct_tally_birth(tally_of(tracker), event, fields->vtable, stack, NULL), fields->size,
        fields->weight, is_outside_young_spaces(tracker, fields->obj), fields->obj};
}

/* Returns a cleared sample, which the caller fills in place and then gives to add_sample. */
static struct sample *new_sample(gct_sample_tracker *tracker, struct gct_object_birth birth,
                                 uint64_t size, uint64_t followed_weight)
{
    static const struct sample blank = {.scale = 1};
    GPtrArray *spare = tracker->spare;
    struct sample *sample = spare->len > 0 ? g_ptr_array_steal_index_fast(spare, spare->len - 1)
                                           : g_new(struct sample, 1);
    *sample = blank;
    sample->birth = birth;
    sample->size = size;
    sample->followed_weight = followed_weight;
    return sample;
}

static void add_sample(gct_sample_tracker *tracker, struct sample *sample, uint64_t born)
{
    uint64_t large_bytes = tracker->result->context->traits.large_object_bytes;
    sample->birth.moment =
        (struct gct_moment){born, tracker->now.collections, sample->birth.time_ns};
    sample->first_weight = sample->weight = scaled(sample, sample->followed_weight);
    sample->is_born_old |= large_bytes > 0 && sample->size > large_bytes;
    index_sample(tracker, sample);
    g_ptr_array_add(tracker->young, sample);
}

static void note_raised_weight(double *resolution, uint64_t weight)
{
    *resolution = MAX(*resolution, (double)weight);
}

static void take_birth(gct_sample_tracker *tracker, const struct gct_event *event)
{
    const struct gct_sample_birth_fields *fields = &event->as.sample_birth;
    gct_survivors *result = tracker->result;
    struct announcement *announcement = gct_keyed_find(&tracker->announcements, event->thread);
    if (!announcement || announcement->weight == 0 || announcement->size != fields->size ||
        fields->weight == 0 || event->entry > tracker->evidence->last_check ||
        find_sample(tracker, fields->born))
        return;
    struct sample *sample =
        new_sample(tracker, announcement->birth, fields->size, fields->followed_weight);
    sample->is_born_old = announcement->is_born_old;
    sample->address = announcement->address;
    sample->fates.allocated = gct_amount_of(announcement->size, announcement->weight);
    if (!tracker->samples_all)
        sample->scale = (double)announcement->weight / (double)fields->weight;
    announcement->weight = 0;
    add_sample(tracker, sample, fields->born);
    if (fields->followed_weight > fields->weight) {
        note_raised_weight(&result->live_resolution, sample->weight);
        if (tracker->part != GCT_SAMPLES_GIVE_ENDS)
            note_raised_weight(&result->resolution, sample->weight);
    }
    /* Others stand for a sample that was not admitted, so no check will mention it. */
    sample->is_seen = fields->followed_weight == 0;
}

/* A trace without `sample_birth` first tells of a sample in a check. The time of its birth is then
 * placed between that check and the one before, by the allocation clock. */
static struct sample *discover(gct_sample_tracker *tracker,
                               const struct gct_followed_sample_fields *fields,
                               const struct gct_event *check)
{
    const struct gct_event *previous = &tracker->last_check;
    if (tracker->has_births || fields->born < tracker->first_clock)
        return NULL;
    uint64_t from = MIN(previous->as.sample_check.clock, fields->born);
    uint64_t to = MAX(check->as.sample_check.clock, fields->born);
    double share = to > from ? (double)(fields->born - from) / (double)(to - from) : 0;
    uint64_t span_ns = gct_time_between(previous->time_ns, check->as.sample_check.clock_ns);
    struct gct_event birth = *check;
    birth.time_ns = previous->time_ns + (uint64_t)MIN(share * (double)span_ns, 0x1p63);
    struct sample *sample = new_sample(
        tracker, gct_tally_birth(tally_of(tracker), &birth, fields->vtable, fields->stack, NULL),
        fields->size, fields->weight);
    sample->fates.allocated = gct_amount_of(fields->size, fields->weight);
    add_sample(tracker, sample, fields->born);
    return sample;
}

static void take_table_event(gct_sample_tracker *tracker, const struct gct_event *event)
{
    const struct gct_followed_sample_fields *fields = &event->as.followed_sample;
    if (event->kind == GCT_EV_sample_table) {
        tracker->table_index = event->as.sample_table.index;
        g_array_set_size(tracker->table, 0);
    } else if (event->kind == GCT_EV_followed_sample && fields->weight > 0) {
        g_array_append_val(tracker->table, *fields);
    }
}

/* Follows the table's samples from this check on. Most of a server's live heap may be among them.
 */
static void adopt_table(gct_sample_tracker *tracker, const struct gct_event *check)
{
    gct_survivors *result = tracker->result;
    const struct gct_sample_check_fields *now = &check->as.sample_check;
    for (guint i = 0; i < tracker->table->len; i++) {
        const struct gct_followed_sample_fields *fields =
            &g_array_index(tracker->table, struct gct_followed_sample_fields, i);
        /* The table may be ahead of this check, and the changes up to it are then still to come. */
        if ((fields->died != 0 && fields->died < now->index) || fields->born >= now->clock ||
            find_sample(tracker, fields->born))
            continue;
        struct sample *sample = new_sample(
            tracker, gct_tally_birth(tally_of(tracker), check, fields->vtable, fields->stack, NULL),
            fields->size, fields->weight);
        sample->birth.is_in_scope = false;
        sample->is_seen = sample->is_earlier = sample->has_survived = true;
        sample->is_old = sample->is_promoted = fields->generation != 0;
        add_sample(tracker, sample, fields->born);
        if (fields->weight > fields->size)
            note_raised_weight(&result->live_resolution, fields->weight);
    }
    tracker->awaits_table = false;
    tracker->restarts++;
    tracker->has_every_old = !result->misses_gc_level &&
                             !result->context->traits.begins_after_fork &&
                             !(result->completeness.lost_families & GCT_FAMILY_BIT(ALLOC_SAMPLE));
}

/* Checks. */

static void note_young_death(struct young_deaths *deaths, const struct sample *sample)
{
    deaths->lowest_address =
        deaths->count++ == 0 ? sample->address : MIN(deaths->lowest_address, sample->address);
    deaths->highest_address = MAX(deaths->highest_address, sample->address);
    deaths->largest_size = MAX(deaths->largest_size, sample->size);
}

/* Where neither the traits nor the spaces say which objects are born old, this takes those to be
 * that are larger than all that have died young, and were allocated apart from them. Call it for a
 * sample that its first check has found old. */
static void infer_old_birth(gct_sample_tracker *tracker, struct sample *sample)
{
    const struct young_deaths *deaths = &tracker->young_deaths;
    const struct gct_traits *traits = &tracker->result->context->traits;
    if (tracker->has_young_space || traits->large_object_bytes > 0 ||
        traits->movement == GCT_OBJECTS_STAY)
        return;
    tracker->result->lacks_spaces = true;
    sample->is_born_old =
        deaths->count >= MIN_YOUNG_DEATHS && sample->size > deaths->largest_size &&
        (sample->address < deaths->lowest_address || sample->address > deaths->highest_address);
    tracker->result->infers_old_births |= sample->is_born_old;
}

static void apply_changes(gct_sample_tracker *tracker, const struct gct_event *check,
                          bool *touches_old)
{
    for (guint i = 0; i < tracker->changes->len; i++) {
        const struct gct_followed_sample_fields *fields =
            &g_array_index(tracker->changes, struct gct_followed_sample_fields, i);
        struct sample *sample = find_sample(tracker, fields->born);
        if (!sample && !(sample = discover(tracker, fields, check)))
            continue;
        if (fields->weight > sample->followed_weight)
            note_raised_weight(&tracker->result->live_resolution, scaled(sample, fields->weight));
        /* Where other events give the allocated bytes, the fates must keep the type of those. */
        if (tracker->part == GCT_SAMPLES_GIVE_ALL && !tracker->samples_all &&
            !tracker->is_streaming && !sample->is_seen)
            gct_tally_retype(tally_of(tracker), &sample->birth, check->entry, fields->vtable);
        *touches_old |= sample->is_old;
        sample->vtable = fields->vtable;
        sample->is_seen = true;
        sample->has_died = fields->died != 0;
        sample->is_old = fields->generation != 0;
        sample->followed_weight = fields->weight;
        if (sample->has_died && !sample->is_old && check->as.sample_check.proven == 0)
            note_young_death(&tracker->young_deaths, sample);
        tracker->result->has_generations |=
            sample->is_old && tracker->part != GCT_SAMPLES_GIVE_ENDS;
    }
}

/* Whether the sample was young before the current check. */
static bool is_young(const struct sample *sample)
{
    return !sample->is_born_old && !sample->is_promoted;
}

/* The sample counts with the weight that it had before this check, since thinning comes last. */
static void note_kept(gct_sample_tracker *tracker, struct sample *sample,
                      const struct gct_event *check, bool is_promoted)
{
    struct gct_amount amount = gct_amount_of(sample->size, sample->weight);
    gct_tally_kept(tally_of(tracker), &sample->birth, sample->size, sample->weight, is_promoted,
                   sample->has_survived);
    sample->is_promoted |= is_promoted;
    if (check->entry > tracker->evidence->survival_end) {
        sample->is_kept_at_end = true;
        return;
    }
    if (!sample->has_survived)
        sample->fates.survived = amount;
    sample->has_survived = true;
    if (is_promoted)
        sample->fates.promoted = amount;
}

/* A collection that promotes a dead object has kept it for a finalizer, at the usual cost. */
static void note_finalizable(gct_sample_tracker *tracker, struct sample *sample,
                             const struct gct_event *check)
{
    note_kept(tracker, sample, check, true);
    sample->fates.finalizable = sample->fates.promoted;
    sample->is_kept_at_end = false;
}

/* Returns false if the recorder has dropped the sample. */
static bool review_survivor(gct_sample_tracker *tracker, struct sample *sample,
                            const struct gct_event *check)
{
    uint64_t proven = check->as.sample_check.proven;
    bool is_proven = sample->birth.moment.clock < proven;
    if (sample->is_old && !sample->has_outlasted)
        infer_old_birth(tracker, sample);
    bool was_young = is_young(sample);
    /* What is born while a full collection marks is spared by it, unless it has to be moved. */
    if (is_proven || (was_young && (proven == 0 || sample->is_old)))
        note_kept(tracker, sample, check, was_young && sample->is_old);
    if (proven != 0)
        sample->is_proven = is_proven;
    sample->has_outlasted = true;
    sample->weight = scaled(sample, sample->followed_weight);
    return sample->weight > 0;
}

/* Returns false if the sample is no longer followed. */
static bool review(gct_sample_tracker *tracker, struct sample *sample,
                   const struct gct_event *check)
{
    if (!sample->is_seen)
        return tracker->now.collections - sample->birth.moment.collections < MAX_CHECKS_UNSEEN;
    /* The program may have held the object until its work was done. */
    if (sample->has_died && check->entry > tracker->evidence->teardown)
        sample->has_died = sample->is_proven = false;
    else if (!sample->has_died && sample->weight > 0)
        return review_survivor(tracker, sample, check);
    else if (sample->is_old && is_young(sample) && sample->weight > 0)
        note_finalizable(tracker, sample, check);
    return false;
}

static void review_all(gct_sample_tracker *tracker, GPtrArray *samples,
                       const struct gct_event *check)
{
    guint kept = 0;
    for (guint i = 0; i < samples->len; i++) {
        struct sample *sample = samples->pdata[i];
        if (!review(tracker, sample, check))
            end_life(tracker, sample);
        else if (samples == tracker->young && sample->is_old)
            g_ptr_array_add(tracker->old, sample);
        else
            samples->pdata[kept++] = sample;
    }
    g_ptr_array_set_size(samples, (gint)kept);
}

/* Starts again after events that are missing, which may have told of any sample's death. */
static void restart(gct_sample_tracker *tracker, const struct gct_event *check)
{
    end_all(tracker, tracker->old, true);
    end_all(tracker, tracker->young, true);
    g_array_set_size(tracker->changes, 0);
    tracker->first_clock = check->as.sample_check.clock;
    tracker->restarts++;
    tracker->has_every_young = tracker->has_every_old = false;
}

static void take_check(gct_sample_tracker *tracker, const struct gct_event *check)
{
    const struct gct_sample_check_fields *fields = &check->as.sample_check;
    gct_survivors *result = tracker->result;
    uint64_t last_index = tracker->last_check.as.sample_check.index;
    bool is_full = fields->proven != 0;
    bool touches_old = is_full;
    bool has_changes = fields->changes == tracker->changes->len;
    if (!has_changes || (last_index > 0 && fields->index != last_index + 1)) {
        result->misses_changes |= last_index > 0 || fields->index == 1;
        restart(tracker, check);
    } else if (last_index == 0 && fields->index > 1) {
        tracker->first_clock = fields->clock;
    }
    if (has_changes && tracker->awaits_table && tracker->table_index > 0 &&
        fields->index - 1 <= tracker->table_index)
        adopt_table(tracker, check);
    apply_changes(tracker, check, &touches_old);
    g_array_set_size(tracker->changes, 0);
    tracker->now.clock = MAX(tracker->now.clock, fields->clock);
    tracker->now.time_ns = check->time_ns;
    if (!gct_tally_may_review(tally_of(tracker), check->entry,
                              tracker->young->len + (touches_old ? tracker->old->len : 0)))
        restart(tracker, check);
    if (touches_old)
        review_all(tracker, tracker->old, check);
    review_all(tracker, tracker->young, check);
    gct_tally_collection(tally_of(tracker), check->entry, is_full,
                         is_full
                             ? tracker->has_every_old
                             : tracker->has_every_young && tracker->part != GCT_SAMPLES_GIVE_ENDS);
    tracker->has_every_young = !(result->completeness.lost_families & GCT_FAMILY_BIT(ALLOC_SAMPLE));
    tracker->last_check = *check;
    tracker->now.collections++;
    if (tracker->part != GCT_SAMPLES_GIVE_ENDS)
        result->collections += check->entry < tracker->evidence->survival_end;
    if (is_full) {
        result->knows_live = true;
        result->live_at_ns = check->time_ns;
        result->live_follows_teardown = check->entry > tracker->evidence->teardown;
    }
}

static void take_level(gct_sample_tracker *tracker, uint64_t level)
{
    if (level != GCT_LEVEL_GC)
        return;
    tracker->has_every_young = tracker->has_every_old = false;
    tracker->result->misses_gc_level = true;
}

void gct_sample_tracker_add(gct_sample_tracker *tracker, const struct gct_event *event)
{
    if (event->kind == GCT_EV_alloc_sample) {
        announce(tracker, event);
    } else if (gct_is_alloc_event(event)) {
        take_alloc_event(tracker, event);
    } else if (event->kind == GCT_EV_sample_birth) {
        take_birth(tracker, event);
    } else if (event->kind == GCT_EV_heap_space || event->kind == GCT_EV_heap_space_removed) {
        take_space(tracker, event);
    } else if (event->kind == GCT_EV_level_change) {
        take_level(tracker, event->as.level_change.level);
    } else if (event->entry > tracker->evidence->last_check) {
        return;
    } else if (event->thread == 0 || event->kind == GCT_EV_sample_table) {
        /* The events of a `sample_table` have no thread. */
        if (tracker->awaits_table)
            take_table_event(tracker, event);
    } else if (event->kind == GCT_EV_followed_sample) {
        g_array_append_val(tracker->changes, event->as.followed_sample);
    } else {
        take_check(tracker, event);
    }
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gct_sample_tracker_add(state, &events[i]);
    return true;
}

void gct_sample_tracker_end(gct_sample_tracker *tracker)
{
    GArray *announcements = tracker->announcements.items;
    for (guint i = 0; i < announcements->len; i++)
        end_announcement(tracker, &g_array_index(announcements, struct announcement, i));
    end_all(tracker, tracker->old, false);
    end_all(tracker, tracker->young, false);
    gct_keyed_array_clear(&tracker->announcements);
    gct_spaces_clear(&tracker->spaces);
    g_hash_table_unref(tracker->by_clock);
    g_ptr_array_unref(tracker->young);
    g_ptr_array_unref(tracker->old);
    g_ptr_array_unref(tracker->spare);
    g_array_unref(tracker->changes);
    g_array_unref(tracker->table);
    g_free(tracker);
}

static void finish(void *tracker)
{
    gct_sample_tracker_end(tracker);
}

static gct_sample_tracker *new_tracker(gct_survivors *result,
                                       const struct gct_survival_evidence *evidence,
                                       enum gct_part_of_samples part, gct_filter *filter)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_alloc_sample, GCT_EV_sample_birth, GCT_EV_followed_sample,    GCT_EV_sample_check,
        GCT_EV_level_change, GCT_EV_heap_space,   GCT_EV_heap_space_removed, GCT_EV_sample_table};
    const struct gct_context *context = result->context;
    bool is_whole = gct_reader_info(context->reader)->first_entry == 0 &&
                    !context->traits.begins_after_fork &&
                    !(result->completeness.lost_families & GCT_FAMILY_BIT(ALLOC_SAMPLE));
    gct_sample_tracker tracker = {
        .result = result,
        .evidence = evidence,
        .part = part,
        .has_births = gct_joins_samples_to_births(context),
        .samples_all = context->traits.samples_every_allocation,
        .announcements = gct_keyed_array_new(sizeof(struct announcement)),
        .by_clock = g_hash_table_new(g_int64_hash, g_int64_equal),
        .young = g_ptr_array_new(),
        .old = g_ptr_array_new(),
        .spare = g_ptr_array_new_with_free_func(g_free),
        .changes = g_array_new(FALSE, FALSE, sizeof(struct gct_followed_sample_fields)),
        .awaits_table = gct_reader_info(context->reader)->first_entry > 0,
        .table = g_array_new(FALSE, FALSE, sizeof(struct gct_followed_sample_fields)),
        .has_every_young = is_whole,
        .has_every_old = is_whole};
    take_level(&tracker, context->traits.first_level);
    result->live_resolution = GCT_SAMPLE_BYTES;
    if (part != GCT_SAMPLES_GIVE_ENDS)
        result->resolution = GCT_SAMPLE_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    if (part == GCT_SAMPLES_GIVE_FATES)
        gct_filter_add_alloc_events(filter);
    return g_memdup2(&tracker, sizeof tracker);
}

struct gct_consumer gct_sample_lives_consumer(gct_survivors *result,
                                              const struct gct_survival_evidence *evidence,
                                              enum gct_part_of_samples part)
{
    gct_filter *filter = gct_filter_new();
    return (struct gct_consumer){.filter = filter,
                                 .consume = consume,
                                 .finish = finish,
                                 .state = new_tracker(result, evidence, part, filter)};
}

/* A trace that grows. */

gct_sample_tracker *gct_sample_tracker_new(gct_survivors *result, gct_filter *filter)
{
    gct_sample_tracker *tracker =
        new_tracker(result, result->evidence, GCT_SAMPLES_GIVE_ALL, filter);
    tracker->is_streaming = true;
    return tracker;
}

/* Threads come and go, so this keeps only the announcements whose birth may still be logged. */
static void forget_announcements(gct_sample_tracker *tracker)
{
    gct_keyed_array all = tracker->announcements;
    tracker->announcements = gct_keyed_array_new(sizeof(struct announcement));
    for (size_t i = 0; i < (size_t)1 << all.keys.bits; i++) {
        const struct gct_numbered *slot = &all.keys.slots[i];
        const struct announcement *announcement =
            slot->number == GCT_NONE ? NULL : gct_keyed_find(&all, slot->key);
        if (announcement && announcement->weight > 0 &&
            announcement->birth.entry > tracker->last_check.entry)
            *(struct announcement *)gct_keyed_item(&tracker->announcements, slot->key) =
                *announcement;
    }
    gct_keyed_array_clear(&all);
}

void gct_sample_tracker_update(gct_sample_tracker *tracker)
{
    tracker->has_births = gct_joins_samples_to_births(tracker->result->context);
    if (tracker->announcements.items->len > MAX_ANNOUNCEMENTS)
        forget_announcements(tracker);
}

void gct_sample_tracker_note_gap(gct_sample_tracker *tracker)
{
    struct gct_event last_check = tracker->last_check;
    restart(tracker, &last_check);
    gct_keyed_array_clear(&tracker->announcements);
    tracker->announcements = gct_keyed_array_new(sizeof(struct announcement));
    tracker->last_check = (struct gct_event){0};
    tracker->awaits_table = true;
    tracker->table_index = 0;
}

bool gct_sample_tracker_awaits_table(const gct_sample_tracker *tracker)
{
    return tracker->awaits_table;
}

uint64_t gct_sample_tracker_restarts(const gct_sample_tracker *tracker)
{
    return tracker->restarts;
}

void gct_for_each_held_sample(const gct_sample_tracker *tracker, gct_take_held_sample *take,
                              void *state)
{
    const GPtrArray *lists[] = {tracker->old, tracker->young};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (guint i = 0; i < lists[list]->len; i++) {
            struct sample *sample = lists[list]->pdata[i];
            if (sample->has_outlasted)
                take(state, &(struct gct_held_sample){&sample->birth, &sample->note,
                                                      sample->birth.moment.clock,
                                                      gct_amount_of(sample->size, sample->weight),
                                                      sample->is_proven, sample->vtable});
        }
    }
}
