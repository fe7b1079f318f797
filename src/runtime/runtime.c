/* Fills in a trace's traits: first from the properties that the trace declares, and then from what
 * is known about its runtime. */
#include "runtime/runtime.h"

#include "base/units.h"
#include "runtime/code_roles.h"
#include "runtime/csharp.h"
#include "runtime/libgc.h"
#include "runtime/log_profiler.h"
#include "runtime/mono.h"
#include "runtime/process.h"
#include "runtime/requests.h"
#include "runtime/sgen.h"

#include <gctrail/site_rank.h>

static bool property_is(const gct_reader *reader, const char *key, const char *value)
{
    return g_strcmp0(gct_reader_property(reader, key), value) == 0;
}

static enum gct_level declared_level(const gct_reader *reader)
{
    if (property_is(reader, "level", "gc"))
        return GCT_LEVEL_GC;
    return property_is(reader, "level", "sampled") ? GCT_LEVEL_SAMPLED : GCT_LEVEL_OBJECTS;
}

static struct gct_traits declared_traits(const gct_reader *reader)
{
    uint64_t cpu_hz = gct_number_property(reader, "cpu_hz");
    return (struct gct_traits){
        .first_level = declared_level(reader),
        .has_clock = !property_is(reader, GCT_CLOCK_KEY, GCT_NO_CLOCK),
        .has_threads = true,
        .has_exact_order = property_is(reader, "order", "exact"),
        .has_size_limit = gct_number_property(reader, "limit") > 0,
        .survives_kill = true,
        .begins_after_fork = gct_number_property(reader, "forked_from") != 0,
        .has_damaged_source = gct_reader_property(reader, GCT_SOURCE_DAMAGE_KEY) != NULL,
        .samples_every_allocation = property_is(reader, "stacks", "all"),
        .sample_period_ns = cpu_hz > 0 ? GCT_NS_PER_S / cpu_hz : 0,
        .schedules_snapshots =
            gct_reader_property(reader, "heap") && !property_is(reader, "heap", "request"),
    };
}

/* These are the conventions of .NET, where a compiler begins the names of its classes for closures
 * and iterators with "<". They apply to every trace, because a trace does not say which language
 * its program was written in. */
static bool is_own_type_name(const char *name)
{
    return gct_rank_site(name) != GCT_SITE_LIBRARY && !g_str_has_suffix(name, "]") &&
           *name != '<' && !strstr(name, ".<");
}

enum gct_source gct_source_of(const gct_reader *reader)
{
    if (gct_is_sgen_trace(reader))
        return GCT_SOURCE_SGEN;
    return gct_is_log_profiler_trace(reader) ? GCT_SOURCE_LOG_PROFILER : GCT_SOURCE_RECORDER;
}

struct gct_context gct_context_of(gct_reader *reader)
{
    struct gct_traits traits = declared_traits(reader);
    traits.requests = gct_requests_of(reader, &traits);
    traits.is_own_type_name = is_own_type_name;
    traits.code = gct_code_catalogue_of(reader);
    traits.naming.find_written_method = gct_csharp_find_written_method;
    traits.naming.is_plumbing = gct_csharp_is_plumbing;
    traits.naming.resumes_method = gct_csharp_resumes_method;
    gct_add_libgc_traits(reader, &traits);
    gct_add_mono_traits(reader, &traits);
    gct_add_log_profiler_traits(reader, &traits);
    gct_add_sgen_traits(reader, &traits);
    gct_add_process_traits(reader, &traits);
    return (struct gct_context){.reader = reader, .traits = traits, .scope = GCT_WHOLE_TRACE};
}

enum gct_names_change gct_context_update(struct gct_context *context)
{
    /* The other traits come from the header, which does not change. */
    gct_add_libgc_traits(context->reader, &context->traits);
    if (!context->names)
        context->names = gct_names_new(&context->traits.naming);
    return gct_names_update(context->names, context->reader);
}
