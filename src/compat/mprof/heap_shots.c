/* Prints the heap shot summary as Mono's mprof-report does. */
#include "analyze/heap/graph_loader.h"
#include "compat/mprof/mprof.h"
#include "report/heap_snapshot.h"

#include <inttypes.h>

#define BRIEF_CLASSES 30U /* the classes that are listed for each shot without --verbose */

static void print_class(struct gct_mprof *mprof, const struct gct_type_census *type,
                        const gct_census *before)
{
    const struct gct_type_census *earlier = before ? gct_census_find(before, type->type) : NULL;
    fprintf(mprof->file, "\t%10" PRIu64 " %10" PRIu64 " %8" PRIu64 " %s", type->bytes, type->count,
            type->bytes / type->count, gct_mprof_text(mprof, type->name));
    if (earlier)
        fprintf(mprof->file, " (bytes: %+" PRId64 ", count: %+" PRId64 ")",
                (int64_t)(type->bytes - earlier->bytes), (int64_t)(type->count - earlier->count));
    fputc('\n', mprof->file);
    if (!mprof->options.traces)
        return;
    if (type->root_references > 0)
        fprintf(mprof->file, "\t\t%" PRIu64 " root references (%" PRIu64 " pinning)\n",
                type->root_references, type->pinning_references);
    for (guint i = 0; i < type->referrers->len; i++) {
        const struct gct_referrer *referrer =
            &g_array_index(type->referrers, struct gct_referrer, i);
        fprintf(mprof->file, "\t\t%" PRIu64 " references from: %s\n", referrer->references,
                gct_mprof_text(mprof, referrer->name));
    }
}

static void print_shot(struct gct_mprof *mprof, const struct gct_snapshot *snapshot,
                       const gct_census *census, const gct_census *before)
{
    fprintf(mprof->file,
            "\n\tHeap shot %" PRIu32 " at %.3f secs: size: %" PRIu64 ", object count: %" PRIu64
            ", class count: %u, roots: %" PRIu64 "\n\t     Bytes      Count  Average Class name\n",
            snapshot->number, gct_mprof_seconds(mprof, snapshot->time_ns), census->bytes,
            snapshot->objects, census->types->len, snapshot->roots);
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (guint i = 0; i < census->types->len; i++)
        g_ptr_array_add(types, (void *)gct_census_row(census, i));
    if (mprof->options.allocs_by_count)
        gct_sort_highest_first(types, offsetof(struct gct_type_census, count));
    for (guint i = 0; i < types->len && (mprof->options.verbose || i < BRIEF_CLASSES); i++)
        print_class(mprof, types->pdata[i], before);
}

struct printer {
    struct gct_mprof *mprof;
    gct_census *before; /* of the latest whole snapshot, or NULL */
};

/* Each shot is printed as soon as it is loaded, so at most two censuses are in memory. */
static void visit(void *state, struct gct_snapshot *snapshot, gct_graph *loaded)
{
    struct printer *printer = state;
    struct gct_mprof *mprof = printer->mprof;
    g_autoptr(gct_graph) graph = loaded;
    g_autoptr(gct_census) census = gct_census_of(graph);
    if (graph && mprof->options.traces)
        gct_census_add_referrers(census, graph);
    print_shot(mprof, snapshot, census, snapshot->flaw ? NULL : printer->before);
    if (snapshot->flaw) {
        fprintf(mprof->file, "\tThis heap shot is incomplete: %s\n",
                gct_snapshot_flaw_text(snapshot));
        return;
    }
    g_clear_pointer(&printer->before, gct_census_free);
    printer->before = g_steal_pointer(&census);
}

void gct_mprof_heap_shots(struct gct_mprof *mprof)
{
    if (mprof->snapshots->list->len == 0)
        return;
    fputs("\nHeap shot summary\n", mprof->file);
    struct printer printer = {mprof, NULL};
    g_autoptr(gct_driver) driver = gct_driver_new(mprof->snapshots->context);
    gct_load_graphs(driver, mprof->snapshots, NULL,
                    (struct gct_graph_visitor){.visit = visit, .state = &printer});
    gct_driver_run(driver);
    g_clear_pointer(&printer.before, gct_census_free);
}
