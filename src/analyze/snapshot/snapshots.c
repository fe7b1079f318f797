#include "analyze/snapshot/snapshots.h"

#include "analyze/snapshot/graph.h"
#include "format/mlpd/mlpd.h"

#include <inttypes.h>

struct loss {
    uint64_t thread; /* 0 for any */
    uint64_t until_ns;
};

struct finder {
    GArray *all;
    bool is_open; /* the last of `all` */
    bool has_outlasted_pause;
    uint64_t thread;
    /* Roots are logged from the start of the pause, and in old captures before the begin. */
    bool is_in_pause;
    uint64_t pause_ns;
    uint64_t pause_entry;
    GArray *losses; /* that may reach into the next snapshot */
    bool is_limited;
    uint64_t contents; /* events of the open snapshot; they are read only if `is_limited` */
};

static struct gct_snapshot *newest(const struct finder *finder)
{
    return &g_array_index(finder->all, struct gct_snapshot, finder->all->len - 1);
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

static bool concerns(const struct finder *finder, struct loss loss)
{
    return loss.thread == 0 || finder->thread == 0 || loss.thread == finder->thread;
}

static void begin(struct finder *finder, const struct gct_event *event)
{
    if (finder->is_open && !finder->has_outlasted_pause && !newest(finder)->flaw) {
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
        else if (concerns(finder, loss))
            newest(finder)->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
    }
}

/* The totals show whether what was lost was part of the snapshot. Loading it does that, but what a
 * size limit has removed must be known now, so that another snapshot can be chosen. */
static enum gct_snapshot_flaw flaw_by_totals(const struct finder *finder,
                                             const struct gct_snapshot *snapshot)
{
    const struct gct_snapshot_totals_fields *totals = &snapshot->totals;
    if (finder->is_limited && snapshot->flaw != GCT_SNAPSHOT_EVENTS_MISSING &&
        finder->contents < totals->objects + totals->references + totals->roots)
        return finder->contents > 0 ? GCT_SNAPSHOT_CUT_BY_LIMIT : GCT_SNAPSHOT_REMOVED_BY_LIMIT;
    return gct_graph_can_hold(totals->objects, totals->references) ? GCT_SNAPSHOT_WHOLE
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

static void lose(struct finder *finder, const struct gct_event *event)
{
    /* Only the mark of damage is on the thread whose events are missing. */
    struct loss loss = {event->as.lost.count == 0 ? event->thread : 0, event->as.lost.until_ns};
    g_array_append_val(finder->losses, loss);
    if (finder->is_open && concerns(finder, loss))
        newest(finder)->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
}

static void add_event(struct finder *finder, const struct gct_event *event)
{
    if (finder->is_open && event->flags & GCT_EVENT_AFTER_GAP)
        newest(finder)->flaw = GCT_SNAPSHOT_EVENTS_MISSING;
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
    case GCT_EV_snapshot_root:
        finder->contents++;
        break;
    case GCT_EV_lost:
        if (gct_marks_loss_of(event, GCT_FAMILY_BIT(SNAPSHOT)))
            lose(finder, event);
        break;
    default:
        finder->is_in_pause = event->kind == GCT_EV_world_stopped;
        finder->pause_ns = event->time_ns;
        finder->pause_entry = event->entry;
        finder->has_outlasted_pause |= !finder->is_in_pause;
        break;
    }
}

static bool is_limited(const struct gct_subject *subject)
{
    const char *limit = gct_reader_property(subject->reader, "limit");
    return limit && g_ascii_strtoull(limit, NULL, 10) > 0;
}

static GArray *find_all(const struct gct_subject *subject)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_snapshot_begin,         GCT_EV_snapshot_end, GCT_EV_snapshot_totals,
        GCT_EV_snapshot_missing_roots, GCT_EV_lost,         GCT_EV_world_stopped,
        GCT_EV_world_restarted};
    g_autoptr(GArray) losses = g_array_new(FALSE, FALSE, sizeof(struct loss));
    struct finder finder = {.all = g_array_new(FALSE, FALSE, sizeof(struct gct_snapshot)),
                            .losses = losses,
                            .is_limited = is_limited(subject)};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    if (finder.is_limited)
        gct_filter_add_families(filter, GCT_FAMILY_BIT(SNAPSHOT));
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        add_event(&finder, event);
    gct_scan_end(&scan);
    if (finder.is_open)
        newest(&finder)->flaw = GCT_SNAPSHOT_NO_END;
    return finder.all;
}

struct gct_snapshots *gct_snapshots_find(const struct gct_subject *subject)
{
    g_autoptr(GArray) all = find_all(subject);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct gct_snapshot));
    const struct gct_scope *scope = &subject->scope;
    for (guint i = 0; i < all->len; i++) {
        const struct gct_snapshot *snapshot = &g_array_index(all, struct gct_snapshot, i);
        if (snapshot->first_entry >= scope->first_entry &&
            snapshot->first_entry <= scope->last_entry && snapshot->time_ns >= scope->first_ns &&
            snapshot->time_ns <= scope->last_ns)
            g_array_append_val(list, *snapshot);
    }
    struct gct_snapshots *snapshots = g_new(struct gct_snapshots, 1);
    *snapshots = (struct gct_snapshots){subject, list, all->len,
                                        list->len > 0 ? gct_legend_load(subject) : NULL};
    return snapshots;
}

void gct_snapshots_free(struct gct_snapshots *snapshots)
{
    g_clear_pointer(&snapshots->legend, gct_legend_free);
    g_array_unref(snapshots->list);
    g_free(snapshots);
}

static bool is_hit_by_limit(const struct gct_snapshot *snapshot)
{
    return snapshot->flaw == GCT_SNAPSHOT_CUT_BY_LIMIT ||
           snapshot->flaw == GCT_SNAPSHOT_REMOVED_BY_LIMIT;
}

static struct gct_snapshot *find_by_number(const gct_snapshots *snapshots, uint64_t number)
{
    for (guint i = snapshots->list->len; i-- > 0;)
        if (number == GCT_LAST_SHOT || gct_snapshot_at(snapshots, i)->number == number)
            return gct_snapshot_at(snapshots, i);
    return NULL;
}

static struct gct_snapshot *last_with_flaw(const gct_snapshots *snapshots,
                                           enum gct_snapshot_flaw flaw)
{
    for (guint i = snapshots->list->len; i-- > 0;)
        if (gct_snapshot_at(snapshots, i)->flaw == flaw)
            return gct_snapshot_at(snapshots, i);
    return NULL;
}

struct gct_snapshot *gct_snapshots_choose(const gct_snapshots *snapshots, uint64_t number)
{
    struct gct_snapshot *snapshot = find_by_number(snapshots, number);
    if (!snapshot || !is_hit_by_limit(snapshot))
        return snapshot;
    if (number != GCT_LAST_SHOT)
        return snapshot->flaw == GCT_SNAPSHOT_CUT_BY_LIMIT ? snapshot : NULL;
    struct gct_snapshot *whole = last_with_flaw(snapshots, GCT_SNAPSHOT_WHOLE);
    return whole ? whole : last_with_flaw(snapshots, GCT_SNAPSHOT_CUT_BY_LIMIT);
}

struct gct_snapshot *gct_snapshots_choose_first(const gct_snapshots *snapshots)
{
    struct gct_snapshot *first = gct_snapshot_at(snapshots, 0);
    for (guint i = 0; is_hit_by_limit(first) && i < snapshots->list->len; i++)
        if (!gct_snapshot_at(snapshots, i)->flaw)
            return gct_snapshot_at(snapshots, i);
    return first;
}

guint gct_snapshots_lost_to_limit(const gct_snapshots *snapshots)
{
    guint count = 0;
    for (guint i = 0; i < snapshots->list->len; i++)
        count += is_hit_by_limit(gct_snapshot_at(snapshots, i));
    return count;
}

void gct_snapshots_tell_of_limit(const gct_snapshots *snapshots, struct gct_result *result)
{
    guint count = gct_snapshots_lost_to_limit(snapshots);
    if (count > 0)
        gct_result_add_notice(result,
                              "the size limit has cut or removed %u of the %u snapshots, so "
                              "%s left out; " GCT_LIMIT_ADVICE,
                              count, snapshots->list->len, count == 1 ? "it is" : "they are");
}

void gct_snapshots_tell_of_choice(const gct_snapshots *snapshots, uint64_t number,
                                  struct gct_result *result)
{
    const struct gct_snapshot *chosen = gct_snapshots_choose(snapshots, number);
    if (chosen && !chosen->flaw && chosen != find_by_number(snapshots, number))
        gct_snapshots_tell_of_limit(snapshots, result);
}

char *gct_snapshots_explain_lack(const gct_snapshots *snapshots, uint64_t number)
{
    if (snapshots->in_trace == 0)
        return g_strdup_printf(
            "the trace has no heap snapshot; `%s` takes one at each major collection",
            gct_is_from_mlpd(snapshots->subject->reader) ? "--profile=log:heapshot"
                                                         : "record --heap");
    if (number == GCT_LAST_SHOT && snapshots->list->len > 0)
        return g_strdup("the size limit has left no snapshot whole; " GCT_LIMIT_ADVICE);
    if (find_by_number(snapshots, number))
        return g_strdup_printf("the size limit has removed the contents of snapshot %" PRIu64
                               "; " GCT_LIMIT_ADVICE,
                               number);
    if (number == GCT_LAST_SHOT)
        return g_strdup("--since and --until leave no snapshot of the trace");
    if (number < snapshots->in_trace)
        return g_strdup_printf("--since and --until leave out snapshot %" PRIu64, number);
    return g_strdup_printf("there is no snapshot %" PRIu64 "; the last is %" PRIu32
                           ", counting from 0",
                           number, snapshots->in_trace - 1);
}

const char *gct_snapshot_flaw_text(const struct gct_snapshot *snapshot)
{
    static const char *const texts[] = {
        [GCT_SNAPSHOT_NO_END] = "it was cut short",
        [GCT_SNAPSHOT_NO_BEGIN] = "its beginning is missing",
        [GCT_SNAPSHOT_EVENTS_MISSING] = "events in it were lost or damaged",
        [GCT_SNAPSHOT_TOO_LARGE] = GCT_GRAPH_LIMIT_TEXT,
        [GCT_SNAPSHOT_CUT_BY_LIMIT] = "the size limit has left only a part of it",
        [GCT_SNAPSHOT_REMOVED_BY_LIMIT] = "the size limit has removed its contents"};
    return texts[snapshot->flaw];
}
