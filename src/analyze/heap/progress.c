/* Counts allocated bytes and minor collections, and notes both at each snapshot. */
#include "analyze/heap/progress.h"

#include "analyze/lifetimes/trend.h"
#include "base/sorted.h"

#include <gctrail/record.h>

/* A clock is too coarse if it ticks fewer times than this from one snapshot to the next. */
#define MIN_SAMPLES_PER_SNAPSHOT 4U
#define MIN_COLLECTIONS_PER_SNAPSHOT 2U
/* A heap has grown if it is larger by this fraction. */
#define GROWTH_DIVISOR 200U

struct mark {
    uint64_t entry;
    uint64_t allocated;
    uint64_t minor_collections;
};

static void add_event(gct_progress *progress, const struct gct_event *event)
{
    if (event->kind == GCT_EV_snapshot_begin) {
        struct mark mark = {event->entry, progress->allocated, progress->minor_collections};
        g_array_append_val(progress->marks, mark);
    }
    progress->is_torn_down |= event->kind == GCT_EV_teardown;
    if (progress->is_torn_down)
        return;
    if (event->kind == GCT_EV_alloc_sample) {
        progress->allocated += event->as.alloc_sample.weight;
        progress->unseen += event->as.alloc_sample.weight;
    } else if (event->kind == GCT_EV_collection_begin) {
        progress->minor_collections += event->as.collection_begin.generation == 0;
    } else if (event->kind == GCT_EV_snapshot_begin) {
        progress->unseen = 0;
    } else if (event->as.sample_check.index > progress->last_check) {
        progress->last_check = event->as.sample_check.index;
        progress->unseen = 0;
    }
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_event(state, &events[i]);
    return true;
}

gct_progress *gct_progress_collect(gct_driver *driver)
{
    static const enum gct_kind kinds[] = {GCT_EV_alloc_sample, GCT_EV_collection_begin,
                                          GCT_EV_snapshot_begin, GCT_EV_sample_check,
                                          GCT_EV_teardown};
    gct_progress *progress = g_new0(gct_progress, 1);
    progress->marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
    /* The heap is that of all threads, whichever of them the user has asked about. */
    struct gct_scope scope = gct_driver_context(driver)->scope;
    scope.thread_count = 0;
    gct_filter *filter = gct_scope_filter(&scope);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    gct_driver_add(driver,
                   (struct gct_consumer){.filter = filter, .consume = consume, .state = progress});
    return progress;
}

void gct_progress_free(gct_progress *progress)
{
    g_array_unref(progress->marks);
    g_free(progress);
}

static struct mark mark_of(const gct_progress *progress, const struct gct_snapshot *snapshot)
{
    const struct mark *marks = (const void *)progress->marks->data;
    size_t count =
        gct_count_keys_up_to(marks, progress->marks->len, sizeof *marks, snapshot->first_entry);
    return count > 0 ? marks[count - 1] : (struct mark){0};
}

static bool has_grown(const struct gct_snapshot *before, const struct gct_snapshot *after)
{
    return after->bytes - MIN(before->bytes, after->bytes) > before->bytes / GROWTH_DIVISOR;
}

size_t gct_position_snapshots(const gct_progress *progress, struct gct_snapshot *const *snapshots,
                              size_t count, double *positions)
{
    struct mark first = mark_of(progress, snapshots[0]);
    struct mark last = mark_of(progress, snapshots[count - 1]);
    bool uses_bytes =
        last.allocated - first.allocated >= count * MIN_SAMPLES_PER_SNAPSHOT * GCT_SAMPLE_BYTES;
    bool uses_collections =
        last.minor_collections - first.minor_collections >= count * MIN_COLLECTIONS_PER_SNAPSHOT;
    positions[0] = 0;
    for (size_t i = 1; i < count; i++) {
        struct mark mark = mark_of(progress, snapshots[i]);
        if (uses_bytes)
            positions[i] = (double)(mark.allocated - first.allocated);
        else if (uses_collections)
            positions[i] = (double)(mark.minor_collections - first.minor_collections);
        else if (i == count - 1 && i >= GCT_MIN_POINTS &&
                 !has_grown(snapshots[i - 1], snapshots[i]))
            positions[i] = positions[i - 1]; /* the exit takes a snapshot, however soon it comes */
        else
            positions[i] = positions[i - 1] + snapshots[i]->number - snapshots[i - 1]->number;
    }
    double end = MAX(positions[count - 1], 1);
    for (size_t i = 0; i < count; i++)
        positions[i] /= end;
    size_t busy = count;
    while (!uses_bytes && !uses_collections && busy > 1 &&
           !has_grown(snapshots[busy - 2], snapshots[busy - 1]))
        busy--;
    return busy;
}

bool gct_is_near_end(const gct_progress *progress, const struct gct_snapshot *snapshot)
{
    return progress->allocated - mark_of(progress, snapshot).allocated <= progress->allocated / 5;
}
