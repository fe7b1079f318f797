/* The meaning of the options of gctrail's recorder and of Mono's log profiler. */
#include "runtime/requests.h"

#include "read/mlpd/mlpd.h"
#include "runtime/log_profiler.h"
#include "runtime/sgen.h"
#include "trace/context.h"

/* Before this data version, the log profiler records allocations and calls by default, unless one
 * of several other options is given. */
#define FIRST_VERSION_WITH_PLAIN_OPTIONS 14

static bool has_option(char **options, const char *prefix)
{
    for (char **option = options; *option; option++)
        if (g_str_has_prefix(*option, prefix))
            return true;
    return false;
}

static struct gct_requests requests_of_log_profiler(const gct_reader *reader)
{
    const char *text = gct_text_property(reader, GCT_MLPD_OPTIONS_KEY);
    if (!text ||
        gct_number_property(reader, GCT_MLPD_VERSION_KEY) < FIRST_VERSION_WITH_PLAIN_OPTIONS)
        return (struct gct_requests){0};
    g_auto(GStrv) options = g_strsplit_set(text, ":,", 0);
    bool has_alloc = has_option(options, "alloc");
    bool has_objects = has_alloc || has_option(options, "gcalloc");
    bool has_snapshots = has_option(options, "heapshot");
    return (struct gct_requests){
        .are_known = true,
        .collections = has_alloc || has_snapshots || has_option(options, "legacy") ||
                       g_strv_contains((const char *const *)options, "gc") ||
                       !(has_option(options, "nodefaults") || has_option(options, "nolegacy")),
        .allocations = has_objects,
        .every_object = has_alloc,
        .every_stack = has_objects && !has_option(options, "maxframes=0"),
        .calls = has_option(options, "calls"),
        .cpu_samples = has_option(options, "sample"),
        .snapshots = has_snapshots};
}

struct gct_requests gct_requests_of(const gct_reader *reader, const struct gct_traits *declared)
{
    if (gct_is_log_profiler_trace(reader))
        return requests_of_log_profiler(reader);
    /* SGen's protocol has no options. What else it logs depends on how SGen was built. */
    if (gct_is_sgen_trace(reader))
        return (struct gct_requests){.are_known = true, .collections = true};
    return (struct gct_requests){.are_known = true,
                                 .collections = true,
                                 .allocations = declared->first_level != GCT_LEVEL_GC,
                                 .every_object = declared->first_level == GCT_LEVEL_OBJECTS,
                                 .every_stack = declared->samples_every_allocation,
                                 .calls = gct_text_property(reader, "calls") != NULL,
                                 .cpu_samples = declared->sample_period_ns > 0,
                                 .snapshots = gct_text_property(reader, "heap") != NULL};
}
