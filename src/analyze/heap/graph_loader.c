/* Plans the passes that load graphs, and hands each snapshot's events to a builder.
 *
 * A pass for a single snapshot lets the reader skip the rest of the trace without decoding it. So
 * the snapshots share one pass unless that would decode many events that are not needed. */
#include "analyze/heap/graph_loader.h"

#include "analyze/heap/graph_builder.h"

/* Skipping is not free, so the time for separate passes grows with the square of their number. */
#define MAX_SEPARATE_PASSES 32U
/* A second thread pays for itself when a pass has at least this many events. */
#define MIN_EVENTS_TO_READ_AHEAD 20000U

struct loader {
    gct_driver *driver;
    const gct_snapshot_set *set;
    struct gct_graph_visitor visitor;
    GPtrArray *wanted;
    bool shares_pass;
    guint next;                 /* the index in `wanted` of the snapshot that is being read */
    guint pass_end;             /* the index after the last snapshot of the current pass */
    gct_graph_builder *builder; /* for the snapshot at `next`; NULL until it is needed */
};

static struct gct_snapshot *wanted_at(const struct loader *loader, guint index)
{
    return loader->wanted->pdata[index];
}

/* Only a count of all its events can show that a snapshot without totals is whole. */
static bool needs_every_event(const struct loader *loader)
{
    for (guint i = 0; i < loader->wanted->len; i++)
        if (!wanted_at(loader, i)->has_totals && !wanted_at(loader, i)->flaw)
            return true;
    return false;
}

static bool should_share_pass(const struct loader *loader)
{
    guint count = loader->wanted->len;
    /* Updating stale roots takes a pass of its own, which cannot interrupt another pass. */
    if (count < 2 || loader->set->context->traits.logs_roots_before_move)
        return false;
    const struct gct_snapshot *first = wanted_at(loader, 0);
    const struct gct_snapshot *last = wanted_at(loader, count - 1);
    if (count > MAX_SEPARATE_PASSES)
        return true;
    if (!needs_every_event(loader))
        return last->number - first->number == count - 1;
    uint64_t needed = 0;
    for (guint i = 0; i + 1 < count; i++)
        needed += wanted_at(loader, i)->last_entry - wanted_at(loader, i)->first_entry;
    uint64_t unneeded = last->first_entry - first->first_entry - needed;
    return unneeded <= needed / 8;
}

static gct_graph_builder *current_builder(struct loader *loader)
{
    if (!loader->builder)
        loader->builder = gct_graph_builder_new(loader->set, wanted_at(loader, loader->next));
    return loader->builder;
}

static void deliver_graph(struct loader *loader)
{
    gct_graph *graph = gct_graph_builder_finish(current_builder(loader));
    loader->builder = NULL;
    loader->visitor.visit(loader->visitor.state, wanted_at(loader, loader->next++), graph);
}

/* The last graph of a pass is delivered after the pass, when the reader has freed its buffers. */
static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct loader *loader = state;
    for (const struct gct_event *end = events + count; events < end; deliver_graph(loader)) {
        const struct gct_snapshot *snapshot = wanted_at(loader, loader->next);
        while (events < end && events->entry < snapshot->first_entry)
            events++;
        const struct gct_event *after = end;
        while (after > events && after[-1].entry > snapshot->last_entry)
            after--;
        gct_graph_builder_add(current_builder(loader), events, (size_t)(after - events));
        if (loader->next + 1 == loader->pass_end)
            return snapshot->flaw != GCT_SNAPSHOT_TOO_LARGE;
        if (after == end)
            break;
        events = after;
    }
    return true;
}

/* Delivers the graphs that the pass has left, and then adds the next pass if one is needed. */
static void advance(void *state)
{
    struct loader *loader = state;
    while (loader->next < loader->pass_end)
        deliver_graph(loader);
    if (loader->next == loader->wanted->len) {
        struct gct_graph_visitor visitor = loader->visitor;
        g_ptr_array_unref(loader->wanted);
        g_free(loader);
        if (visitor.finish)
            visitor.finish(visitor.state);
        return;
    }
    static const enum gct_kind kinds[] = {GCT_EV_snapshot_object, GCT_EV_snapshot_reference,
                                          GCT_EV_snapshot_root, GCT_EV_snapshot_ephemeron};
    gct_filter *filter = loader->shares_pass && !needs_every_event(loader)
                             ? gct_kind_filter(kinds, G_N_ELEMENTS(kinds))
                             : gct_filter_new();
    loader->pass_end = loader->shares_pass ? loader->wanted->len : loader->next + 1;
    uint64_t first_entry = wanted_at(loader, loader->next)->first_entry;
    uint64_t last_entry = wanted_at(loader, loader->pass_end - 1)->last_entry;
    gct_filter_set_entries(filter, first_entry, last_entry);
    gct_driver_add(loader->driver, (struct gct_consumer){.filter = filter,
                                                         .consume = consume,
                                                         .finish = advance,
                                                         .state = loader,
                                                         .reads_ahead = last_entry - first_entry >=
                                                                        MIN_EVENTS_TO_READ_AHEAD});
}

void gct_load_graphs(gct_driver *driver, const gct_snapshot_set *set, const GPtrArray *wanted,
                     struct gct_graph_visitor visitor)
{
    struct loader *loader = g_new(struct loader, 1);
    *loader = (struct loader){
        .driver = driver, .set = set, .visitor = visitor, .wanted = g_ptr_array_new()};
    for (guint i = 0; i < (wanted ? wanted->len : set->list->len); i++)
        g_ptr_array_add(loader->wanted, wanted ? wanted->pdata[i] : gct_snapshot_at(set, i));
    loader->shares_pass = should_share_pass(loader);
    advance(loader);
}

void gct_load_graph(gct_driver *driver, const gct_snapshot_set *set, struct gct_snapshot *snapshot,
                    struct gct_graph_visitor visitor)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_ptr_array_add(wanted, snapshot);
    gct_load_graphs(driver, set, wanted, visitor);
}
