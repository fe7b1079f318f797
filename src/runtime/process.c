/* What Mono and libgc do when a program ends, and how they report the sizes of heap and process. */
#include "runtime/process.h"

#include "read/mlpd/mlpd.h"
#include "trace/context.h"

#include <string.h>

bool gct_runs_on(const gct_reader *reader, const char *name)
{
    const char *runtime = gct_text_property(reader, "runtime");
    return runtime && g_str_has_prefix(runtime, name);
}

/* Whether the recording tool runs a collection of its own for a snapshot at exit. */
static bool takes_snapshot_at_exit(const gct_reader *reader)
{
    const char *options = gct_text_property(reader, GCT_MLPD_OPTIONS_KEY);
    return options ? strstr(options, "heapshot-on-shutdown") != NULL
                   : g_strcmp0(gct_text_property(reader, "heap"), "exit") == 0;
}

void gct_add_process_traits(const gct_reader *reader, struct gct_traits *traits)
{
    if (gct_runs_on(reader, "Mono")) {
        /* Mono shuts down with a full collection, and then finalizes every object of the root
         * domain. One of those is the default context. */
        traits->teardown_collections = 1 + takes_snapshot_at_exit(reader);
        traits->teardown_unloads_first_context = true;
        traits->resident_size_counter = "Working Set";
        traits->logs_every_heap_resize = true;
    } else if (gct_runs_on(reader, "libgc ")) {
        /* libgc itself does nothing at exit. */
        traits->teardown_collections = takes_snapshot_at_exit(reader);
        traits->logs_every_heap_resize = true;
        /* For a heap of small objects, libgc's own tables come to 40% of it. For snapshots, the
         * adapter also keeps the type and size of each object. */
        traits->heap_overhead_percent = gct_text_property(reader, "heap") ? 100 : 50;
    }
}
