/* Lists the snapshots of a trace from the events that mark their ends, and chooses among them. */
#include "analyze/heap/snapshots.h"

#include "analyze/heap/type_losses.h"
#include "trace/completeness.h"
#include "trace/teardown.h"

/* A period in which snapshot events were lost. */
struct loss {
    uint64_t thread; /* 0 if the events of any thread may be lost */
    uint64_t until_ns;
};

struct finder {
    gct_driver *driver;
    gct_snapshot_set *set;
    void (*on_found)(void *state, gct_snapshot_set *set);
    void *state;

    GArray *all;              /* every snapshot so far, in or out of scope */
    bool is_open;             /* the newest snapshot has begun and not ended */
    bool has_outlasted_pause; /* the world has restarted since the newest snapshot began */
    uint64_t thread;          /* the thread that writes the newest snapshot */
    uint64_t contents; /* its objects, references and roots; counted only under a size limit */
    /* The start of the current pause matters because roots are logged from then on. In some traces
     * that is before `snapshot_begin`. */
    bool is_in_pause;
    uint64_t pause_ns;
    uint64_t pause_entry;
    GArray *losses; /* those that may extend into the next snapshot */
    struct gct_teardown_finder teardown;

    /* The second pass compares the snapshots that follow the teardown with an earlier one. */
    guint measured; /* the index of the snapshot that is being read */
    bool has_earlier;
    struct gct_type_sizes earlier;
    struct gct_type_sizes sizes;
};

static struct gct_snapshot *found_at(const struct finder *finder, guint index)
{
    return &g_array_index(finder->all, struct gct_snapshot, index);
}

static struct gct_snapshot *newest(const struct finder *finder)
{
    return found_at(finder, finder->all->len - 1);
}

static void add_snapshot(struct finder *finder, uint64_t first_entry, uint64_t time_ns)
{
    struct gct_snapshot snapshot = {.number = finder->all->len,
                                    .first_entry = first_entry,
                                    .last_entry = UINT64_MAX,
                                    .time_ns = time_ns,
                                    .pause_entry =
                                        finder->is_in_pause ? finder->pause_entry : first_entry};
    g_array_append_val(finder->all, snapshot);
    finder->is_open = true;
    finder->has_outlasted_pause = false;
    finder->contents = 0;
}

static bool affects_newest(const struct finder *finder, struct loss loss)
{
    return loss.thread == 0 || finder->thread == 0 || loss.thread == finder->thread;
}

static void begin(struct finder *finder, const struct gct_event *event)
{
    if (finder->is_open && !finder->has_outlasted_pause && !newest(finder)->flaw) {
        /* A second `snapshot_begin` in the same pause replaces the first. */
        g_array_set_size(finder->all, finder->all->len - 1);
    } else if (finder->is_open) {
        newest(finder)->last_entry = event->entry - 1;
        newest(finder)->flaw = GCT_SNAPSHOT_NO_END;
    }
    add_snapshot(finder, event->entry, event->time_ns);
    finder->thread = event->thread;
    uint64_t since_ns = finder->is_in_pause ? finder->pause_ns : event->time_ns;
    for (guint i = finder->losses->len; i-- > 0;) {
        struct loss loss = g_array_index(finder->losses, struct loss, i);
        if (loss.until_ns < since_ns)
            g_array_remove_index_fast(finder->losses, i);
        else if (affects_newest(finder, loss))
            newest(finder)->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
    }
}

/* A snapshot with totals counts as whole for now, even if events were lost nearby, because loading
 * compares its contents with the totals. Truncation by a size limit must be found earlier than
 * that, so that another snapshot can be chosen. */
static enum gct_snapshot_flaw flaw_by_totals(const struct finder *finder,
                                             const struct gct_snapshot *snapshot)
{
    const struct gct_snapshot_totals_fields *totals = &snapshot->totals;
    if (finder->set->context->traits.has_size_limit &&
        snapshot->flaw != GCT_SNAPSHOT_EVENTS_MISSING &&
        finder->contents < totals->objects + totals->references + totals->roots)
        return finder->contents > 0 ? GCT_SNAPSHOT_CUT_BY_LIMIT : GCT_SNAPSHOT_REMOVED_BY_LIMIT;
    return gct_fits_in_graph(totals->objects, totals->references) ? GCT_SNAPSHOT_WHOLE
                                                                  : GCT_SNAPSHOT_TOO_LARGE;
}

static void end(struct finder *finder, const struct gct_event *event)
{
    if (!finder->is_open) {
        add_snapshot(finder, finder->all->len ? newest(finder)->last_entry + 1 : 0, event->time_ns);
        newest(finder)->flaw = GCT_SNAPSHOT_NO_BEGIN;
    }
    struct gct_snapshot *snapshot = newest(finder);
    snapshot->last_entry = event->entry;
    if (snapshot->has_totals)
        snapshot->flaw = flaw_by_totals(finder, snapshot);
    finder->is_open = false;
}

static void add_loss(struct finder *finder, const struct gct_event *event)
{
    /* A `lost` event with a count of 0 marks damage, and belongs to the thread whose events are
     * missing. Any other `lost` event may stand for the events of any thread. */
    struct loss loss = {event->as.lost.count == 0 ? event->thread : 0, event->as.lost.until_ns};
    g_array_append_val(finder->losses, loss);
    if (finder->is_open && affects_newest(finder, loss))
        newest(finder)->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
}

static void add_event(struct finder *finder, const struct gct_event *event)
{
    if (finder->is_open && event->flags & GCT_EVENT_AFTER_GAP)
        newest(finder)->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
    if (gct_teardown_finder_add(&finder->teardown, event))
        return;
    switch (event->kind) {
    case GCT_EV_snapshot_begin:
        begin(finder, event);
        break;
    case GCT_EV_snapshot_end:
        end(finder, event);
        break;
    case GCT_EV_snapshot_totals:
        if (finder->is_open) {
            newest(finder)->has_totals = true;
            newest(finder)->totals = event->as.snapshot_totals;
        }
        break;
    case GCT_EV_snapshot_missing_roots:
        if (finder->is_open)
            g_strlcpy(newest(finder)->missing_roots, event->as.snapshot_missing_roots.what.text,
                      sizeof newest(finder)->missing_roots);
        break;
    case GCT_EV_snapshot_object:
    case GCT_EV_snapshot_reference:
    case GCT_EV_snapshot_ephemeron:
    case GCT_EV_snapshot_root:
        finder->contents++;
        break;
    case GCT_EV_lost:
        if (gct_marks_loss_of(event, GCT_FAMILY_BIT(SNAPSHOT)))
            add_loss(finder, event);
        break;
    case GCT_EV_world_stopped:
    case GCT_EV_world_restarted:
        finder->is_in_pause = event->kind == GCT_EV_world_stopped;
        finder->pause_ns = event->time_ns;
        finder->pause_entry = event->entry;
        finder->has_outlasted_pause |= !finder->is_in_pause;
        break;
    default:
        break;
    }
}

static bool consume(void *finder, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_event(finder, &events[i]);
    return true;
}

static void complete_set(struct finder *finder)
{
    gct_snapshot_set *set = finder->set;
    const struct gct_scope *scope = &set->context->scope;
    for (guint i = 0; i < finder->all->len; i++) {
        const struct gct_snapshot *snapshot = found_at(finder, i);
        if (snapshot->first_entry >= scope->first_entry &&
            snapshot->first_entry <= scope->last_entry && snapshot->time_ns >= scope->first_ns &&
            snapshot->time_ns <= scope->last_ns)
            g_array_append_val(set->list, *snapshot);
    }
    set->in_trace = finder->all->len;
    g_array_unref(finder->all);
    g_array_unref(finder->losses);
    if (set->list->len > 0)
        gct_metadata_complete(set->metadata);
    if (finder->on_found)
        finder->on_found(finder->state, set);
    g_free(finder);
}

/* Judges the snapshot that has been read, and moves on to the next. An incomplete snapshot cannot
 * show that something is gone, but it can show that something was there. */
static void judge_measured(struct finder *finder)
{
    struct gct_snapshot *snapshot = found_at(finder, finder->measured++);
    snapshot->is_teardown = finder->has_earlier && snapshot->follows_teardown && !snapshot->flaw &&
                            gct_has_lost_much(&finder->earlier, &finder->sizes);
    if (!finder->has_earlier || (!snapshot->flaw && !snapshot->is_teardown)) {
        gct_type_sizes_clear(&finder->earlier);
        finder->earlier = finder->sizes;
        finder->has_earlier = true;
    } else {
        gct_type_sizes_clear(&finder->sizes);
    }
    finder->sizes = gct_type_sizes_new();
}

static bool consume_objects(void *state, const struct gct_event *events, size_t count)
{
    struct finder *finder = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        while (event->entry > found_at(finder, finder->measured)->last_entry &&
               finder->measured + 1 < finder->all->len)
            judge_measured(finder);
        if (event->entry >= found_at(finder, finder->measured)->first_entry)
            gct_type_sizes_add(&finder->sizes, &event->as.snapshot_object);
    }
    return true;
}

static void finish_objects(void *state)
{
    struct finder *finder = state;
    while (finder->measured < finder->all->len)
        judge_measured(finder);
    gct_type_sizes_clear(&finder->earlier);
    gct_type_sizes_clear(&finder->sizes);
    complete_set(finder);
}

/* Returns the index of the snapshot with which the comparisons begin: the last whole one before the
 * teardown, or failing that the last one with any contents, or else the first after it. */
static guint first_to_measure(const struct finder *finder, guint first_after)
{
    guint best = first_after;
    for (guint i = first_after; i-- > 0;) {
        enum gct_snapshot_flaw flaw = found_at(finder, i)->flaw;
        if (!flaw)
            return i;
        if (best == first_after && flaw != GCT_SNAPSHOT_REMOVED_BY_LIMIT)
            best = i;
    }
    return best;
}

static void finish(void *state)
{
    struct finder *finder = state;
    /* A snapshot that the program was still taking must not displace those that it has taken. */
    bool ran_on = gct_ends_mid_run(gct_reader_info(finder->set->context->reader)->ending);
    if (finder->is_open && ran_on && finder->all->len > 1)
        g_array_set_size(finder->all, finder->all->len - 1);
    else if (finder->is_open)
        newest(finder)->flaw = GCT_SNAPSHOT_NO_END;
    /* The teardown may be known only by its collection, which can begin inside the snapshot. */
    uint64_t teardown = gct_teardown_found(&finder->teardown).entry;
    guint first_after = finder->all->len;
    while (first_after > 0 && found_at(finder, first_after - 1)->last_entry > teardown)
        found_at(finder, --first_after)->follows_teardown = true;
    finder->measured = first_to_measure(finder, first_after);
    if (first_after == finder->all->len || finder->measured + 1 == finder->all->len) {
        complete_set(finder);
        return;
    }
    finder->earlier = gct_type_sizes_new();
    finder->sizes = gct_type_sizes_new();
    gct_filter *filter = gct_kind_filter((const enum gct_kind[]){GCT_EV_snapshot_object}, 1);
    gct_filter_set_entries(filter, found_at(finder, finder->measured)->first_entry,
                           newest(finder)->last_entry);
    gct_driver_add(finder->driver, (struct gct_consumer){.filter = filter,
                                                         .consume = consume_objects,
                                                         .finish = finish_objects,
                                                         .state = finder});
}

gct_snapshot_set *gct_snapshot_set_collect(gct_driver *driver,
                                           void (*on_found)(void *state, gct_snapshot_set *set),
                                           void *state)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_snapshot_set *set = g_new(gct_snapshot_set, 1);
    *set = (gct_snapshot_set){context, g_array_new(FALSE, FALSE, sizeof(struct gct_snapshot)), 0,
                              gct_metadata_new(context)};
    struct finder *finder = g_new(struct finder, 1);
    *finder = (struct finder){.driver = driver,
                              .set = set,
                              .on_found = on_found,
                              .state = state,
                              .all = g_array_new(FALSE, FALSE, sizeof(struct gct_snapshot)),
                              .losses = g_array_new(FALSE, FALSE, sizeof(struct loss))};
    /* The pass is made even for a trace without snapshots. A command that then refuses the trace
     * also says whether it is damaged or cut short, and some formats show that only when read. */
    static const enum gct_kind kinds[] = {
        GCT_EV_snapshot_begin,         GCT_EV_snapshot_end, GCT_EV_snapshot_totals,
        GCT_EV_snapshot_missing_roots, GCT_EV_lost,         GCT_EV_world_stopped,
        GCT_EV_world_restarted};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    finder->teardown = gct_teardown_finder_start(context, filter);
    if (context->traits.has_size_limit)
        gct_filter_add_families(filter, GCT_FAMILY_BIT(SNAPSHOT));
    gct_driver_add(driver,
                   (struct gct_consumer){
                       .filter = filter, .consume = consume, .finish = finish, .state = finder});
    if (gct_trace_has(context, GCT_EV_snapshot_begin) ||
        gct_trace_has(context, GCT_EV_snapshot_end))
        gct_driver_add(driver, gct_metadata_consumer(set->metadata));
    return set;
}

void gct_snapshot_set_free(gct_snapshot_set *set)
{
    gct_metadata_free(set->metadata);
    g_array_unref(set->list);
    g_free(set);
}

static bool is_truncated(const struct gct_snapshot *snapshot)
{
    return snapshot->flaw == GCT_SNAPSHOT_CUT_BY_LIMIT ||
           snapshot->flaw == GCT_SNAPSHOT_REMOVED_BY_LIMIT;
}

static bool is_not_teardown(const struct gct_snapshot *snapshot)
{
    return !snapshot->is_teardown;
}

static bool is_whole(const struct gct_snapshot *snapshot)
{
    return !snapshot->flaw;
}

static bool is_whole_and_not_teardown(const struct gct_snapshot *snapshot)
{
    return !snapshot->flaw && !snapshot->is_teardown;
}

static bool is_whole_and_working(const struct gct_snapshot *snapshot)
{
    return !snapshot->flaw && !snapshot->follows_teardown;
}

static bool is_cut(const struct gct_snapshot *snapshot)
{
    return snapshot->flaw == GCT_SNAPSHOT_CUT_BY_LIMIT;
}

static struct gct_snapshot *last_that(const gct_snapshot_set *set,
                                      bool (*passes)(const struct gct_snapshot *snapshot))
{
    for (guint i = set->list->len; i-- > 0;)
        if (passes(gct_snapshot_at(set, i)))
            return gct_snapshot_at(set, i);
    return NULL;
}

struct gct_snapshot *gct_find_snapshot(const gct_snapshot_set *set, uint64_t number)
{
    struct gct_snapshot *last = number == GCT_LAST_SHOT ? last_that(set, is_not_teardown) : NULL;
    for (guint i = set->list->len; !last && i-- > 0;)
        if (number == GCT_LAST_SHOT || gct_snapshot_at(set, i)->number == number)
            return gct_snapshot_at(set, i);
    return last;
}

struct gct_snapshot *gct_last_whole_snapshot(const gct_snapshot_set *set)
{
    return last_that(set, is_whole_and_not_teardown);
}

struct gct_snapshot *gct_last_working_snapshot(const gct_snapshot_set *set)
{
    return last_that(set, is_whole_and_working);
}

struct gct_snapshot *gct_choose_snapshot(const gct_snapshot_set *set, uint64_t number)
{
    struct gct_snapshot *snapshot = gct_find_snapshot(set, number);
    if (!snapshot || !is_truncated(snapshot))
        return snapshot;
    if (number != GCT_LAST_SHOT)
        return is_cut(snapshot) ? snapshot : NULL;
    snapshot = gct_last_whole_snapshot(set);
    if (!snapshot)
        snapshot = last_that(set, is_cut);
    return snapshot ? snapshot : last_that(set, is_whole);
}

struct gct_snapshot *gct_choose_first_snapshot(const gct_snapshot_set *set)
{
    struct gct_snapshot *first = gct_snapshot_at(set, 0);
    for (guint i = 0; is_truncated(first) && i < set->list->len; i++)
        if (!gct_snapshot_at(set, i)->flaw)
            return gct_snapshot_at(set, i);
    return first;
}

guint gct_count_truncated_snapshots(const gct_snapshot_set *set)
{
    guint count = 0;
    for (guint i = 0; i < set->list->len; i++)
        count += is_truncated(gct_snapshot_at(set, i));
    return count;
}
