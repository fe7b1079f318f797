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

static void end(struct finder *finder, const struct gct_event *event)
{
    if (!finder->is_open) {
        add_snapshot(finder, finder->all->len ? newest(finder)->last_entry + 1 : 0, event->time_ns);
        newest(finder)->flaw = GCT_SNAPSHOT_NO_BEGIN;
    }
    struct gct_snapshot *snapshot = newest(finder);
    snapshot->last_entry = event->entry;
    /* The totals will show whether what was lost was part of it. */
    if (snapshot->has_totals)
        snapshot->flaw = gct_graph_can_hold(snapshot->totals.objects, snapshot->totals.references)
                             ? GCT_SNAPSHOT_WHOLE
                             : GCT_SNAPSHOT_TOO_LARGE;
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
    case GCT_EV_lost:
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

static GArray *find_all(const struct gct_subject *subject)
{
    static const enum gct_kind kinds[] = {GCT_EV_snapshot_begin,  GCT_EV_snapshot_end,
                                          GCT_EV_snapshot_totals, GCT_EV_lost,
                                          GCT_EV_world_stopped,   GCT_EV_world_restarted};
    g_autoptr(GArray) losses = g_array_new(FALSE, FALSE, sizeof(struct loss));
    struct finder finder = {.all = g_array_new(FALSE, FALSE, sizeof(struct gct_snapshot)),
                            .losses = losses};
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, G_N_ELEMENTS(kinds)));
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

struct gct_snapshot *gct_snapshots_choose(const gct_snapshots *snapshots, uint64_t number)
{
    for (guint i = snapshots->list->len; i-- > 0;)
        if (number == GCT_LAST_SHOT || gct_snapshot_at(snapshots, i)->number == number)
            return gct_snapshot_at(snapshots, i);
    return NULL;
}

char *gct_snapshots_explain_lack(const gct_snapshots *snapshots, uint64_t number)
{
    if (snapshots->in_trace == 0)
        return g_strdup_printf(
            "the trace has no heap snapshot; `%s` takes one at each major collection",
            gct_is_from_mlpd(snapshots->subject->reader) ? "--profile=log:heapshot"
                                                         : "record --heap");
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
    static const char *const texts[] = {[GCT_SNAPSHOT_NO_END] = "it was cut short",
                                        [GCT_SNAPSHOT_NO_BEGIN] = "its beginning is missing",
                                        [GCT_SNAPSHOT_EVENTS_MISSING] =
                                            "events in it were lost or damaged",
                                        [GCT_SNAPSHOT_TOO_LARGE] = GCT_GRAPH_LIMIT_TEXT};
    return texts[snapshot->flaw];
}
