/* Prints the heap shot summary as Mono's mprof-report does. */
#include "analyze/snapshot/series.h"
#include "present/mprof/mprof.h"

#include <inttypes.h>

#define BRIEF_CLASSES 30U

static int compare_counts(const void *left, const void *right)
{
    uint64_t a = (*(const struct gct_type_census *const *)left)->count;
    uint64_t b = (*(const struct gct_type_census *const *)right)->count;
    return (a < b) - (a > b);
}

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
            census->objects, census->types->len, census->roots);
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (guint i = 0; i < census->types->len; i++)
        g_ptr_array_add(types, (void *)gct_census_row(census, i));
    if (mprof->options.allocs_by_count)
        g_ptr_array_sort(types, compare_counts);
    for (guint i = 0; i < types->len && (mprof->options.verbose || i < BRIEF_CLASSES); i++)
        print_class(mprof, types->pdata[i], before);
}

void gct_mprof_heap_shots(struct gct_mprof *mprof)
{
    if (mprof->snapshots->list->len == 0)
        return;
    fputs("\nHeap shot summary\n", mprof->file);
    g_autoptr(gct_census) before = NULL;
    g_auto(gct_series) series = gct_series_begin(mprof->snapshots);
    for (guint i = 0; i < mprof->snapshots->list->len; i++) {
        struct gct_snapshot *snapshot = gct_snapshot_at(mprof->snapshots, i);
        g_autoptr(gct_census) census = gct_series_census(&series, snapshot);
        print_shot(mprof, snapshot, census, snapshot->flaw ? NULL : before);
        if (snapshot->flaw) {
            fprintf(mprof->file, "\tThis heap shot is incomplete: %s\n",
                    gct_snapshot_flaw_text(snapshot));
            continue;
        }
        g_clear_pointer(&before, gct_census_free);
        before = g_steal_pointer(&census);
    }
}
