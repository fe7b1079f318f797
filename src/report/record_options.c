/* Works out the options of `record` for the next recording; see advice.h. */
#include "report/advice.h"

#include "base/units.h"
#include "report/shell.h"
#include "runtime/runtime.h"

#include <inttypes.h>

#define MORE_SNAPSHOTS_FACTOR 4
/* Closer snapshots than these would leave the program no time to work. */
#define SHORTEST_PERIOD_NS (10 * GCT_NS_PER_MS)
#define SMALLEST_SIZE (1U << 20)

/* The options of a recording, as far as they decide what it has. */
struct options {
    struct gct_requests requests;
    const char *schedule; /* the property `heap`; NULL stands for auto */
    uint64_t every;
};

/* Returns false if no other schedule is known to give more snapshots. */
static bool ask_for_snapshots(struct options *options)
{
    bool had_snapshots = options->requests.snapshots;
    options->requests.snapshots = true;
    if (!had_snapshots || !options->schedule)
        return true;
    bool is_period = g_str_equal(options->schedule, "period");
    if (is_period || g_str_equal(options->schedule, "size")) {
        options->every /= MORE_SNAPSHOTS_FACTOR;
        return options->every >= (is_period ? SHORTEST_PERIOD_NS : SMALLEST_SIZE);
    }
    return !g_str_equal(g_steal_pointer(&options->schedule), "auto");
}

/* Returns false if it was asked for already. */
static bool ask_for(bool *request)
{
    bool is_new = !*request;
    *request = true;
    return is_new;
}

/* Returns false if no change of the options would meet the need. */
static bool change_options(const struct gct_context *context, enum gct_need need,
                           struct options *options)
{
    struct gct_requests *requests = &options->requests;
    bool is_other_tool = gct_source_of(context->reader) != GCT_SOURCE_RECORDER;
    bool gets_samples =
        is_other_tool || gct_is_from_older_release(context) || gct_is_at_gc_level(context);
    switch (need) {
    case GCT_NEED_SNAPSHOTS:
    case GCT_NEED_FULL_COLLECTIONS:
        return !gct_runs_on_mono_boehm(context) && ask_for_snapshots(options);
    case GCT_NEED_LIFETIMES:
        requests->allocations = true;
        return !gct_runs_on_mono_boehm(context) && (gets_samples || ask_for_snapshots(options));
    case GCT_NEED_ALLOCATIONS:
        return ask_for(&requests->allocations) || is_other_tool || ask_for(&requests->every_object);
    case GCT_NEED_LEAK_STACKS:
        requests->allocations = true;
        return gets_samples;
    default:
        return false;
    }
}

static void append_schedule(GString *text, const struct options *options)
{
    g_string_append(text, " --heap");
    if (g_strcmp0(options->schedule, "period") == 0)
        g_string_append_printf(text, "=%" PRIu64 "ms", options->every / GCT_NS_PER_MS);
    else if (g_strcmp0(options->schedule, "size") == 0)
        g_string_append_printf(text, "=%" PRIu64 "KiB", options->every >> 10);
    else if (g_strcmp0(options->schedule, "major") == 0 && options->every > 1)
        g_string_append_printf(text, "=%" PRIu64 "gc", options->every);
    else if (options->schedule &&
             g_strv_contains((const char *[]){"major", "exit", "request", NULL}, options->schedule))
        g_string_append_printf(text, "=%s", options->schedule);
}

static void append_options(GString *text, const struct gct_context *context,
                           const struct options *options)
{
    const struct gct_requests *requests = &options->requests;
    const char *filter = gct_text_property(context->reader, "calls");
    uint64_t cpu_hz = gct_number_property(context->reader, "cpu_hz");
    uint64_t limit = gct_number_property(context->reader, "limit");
    if (requests->every_object)
        g_string_append(text, " --level objects");
    else if (!requests->allocations)
        g_string_append(text, " --level gc");
    if (requests->every_stack)
        g_string_append(text, " --stacks all");
    if (requests->calls) {
        bool is_filtered = filter && !g_str_equal(filter, "all");
        g_autofree char *option = g_strconcat("--calls", is_filtered ? "=" : NULL, filter, NULL);
        gct_append_shell_word(text, option);
    }
    if (requests->cpu_samples)
        g_string_append_printf(text, cpu_hz > 0 ? " --cpu=%" PRIu64 : " --cpu", cpu_hz);
    if (requests->snapshots)
        append_schedule(text, options);
    if (limit > 0)
        g_string_append_printf(text, " --limit %" PRIu64, limit);
}

const char *gct_record_options(const struct gct_context *context, enum gct_need need)
{
    struct options options = {context->traits.requests, gct_text_property(context->reader, "heap"),
                              gct_number_property(context->reader, "heap_every")};
    /* The samples of the default level take the place of another tool's log of allocations. */
    if (gct_source_of(context->reader) != GCT_SOURCE_RECORDER) {
        options.requests.allocations = true;
        options.requests.every_object = options.requests.every_stack = false;
    }
    if (!change_options(context, need, &options))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    append_options(text, context, &options);
    if (gct_is_from_own_collector(context) && context->traits.has_exact_order)
        g_string_append(text, " --order exact");
    return g_intern_string(g_strchug(text->str));
}
