/* The traits of a capture by Mono's log profiler, the meaning of its numbers for roots, and the
 * signs by which the causes of its pauses show. */
#include "runtime/log_profiler.h"

#include "read/mlpd/mlpd.h"
#include "runtime/mono.h"
#include "runtime/sgen.h"
#include "trace/context.h"
#include "trace/pause_catalogue.h"

#include <gctrail/mono_roots.h>

#include <glib.h>
#include <string.h>

/* Before this data version, Mono logs a root before the collection has moved its object. */
#define FIRST_VERSION_WITH_MOVED_ROOTS 14

#define KIND_MASK 0xffU
#define KIND_PINS 0x100U
#define KIND_WEAK 0x200U

/* Up to data version 13, Mono reports a static field as a root of this kind. */
#define OTHER_KIND "other"

enum { SOURCE_STACK = 1, SOURCE_HANDLE = 6, SOURCE_EPHEMERON = 15 };

/* Up to data version 14, each root carries its own kind. */
static struct gct_root_kind kind_of_root(uint64_t root_kind)
{
    static const char *const names[] = {"stack", "finalizer queue", "handle", OTHER_KIND, "misc"};
    struct gct_root_kind kind = GCT_UNKNOWN_ROOT_KIND;
    if ((root_kind & KIND_MASK) < G_N_ELEMENTS(names))
        kind.name = names[root_kind & KIND_MASK];
    kind.strength = root_kind & KIND_WEAK ? GCT_ROOT_WEAK : GCT_ROOT_STRONG;
    kind.pins = (root_kind & KIND_PINS) != 0;
    return kind;
}

/* From data version 15, the kind belongs to the registered range that contains the root. */
static struct gct_root_kind kind_of_range(uint64_t source, const char *name)
{
    static const char *const names[] = {GCT_MONO_ROOT_KINDS};
    if (source >= G_N_ELEMENTS(names))
        return GCT_UNKNOWN_ROOT_KIND;
    return (struct gct_root_kind){
        names[source], source == SOURCE_EPHEMERON ? GCT_ROOT_CONDITIONAL : GCT_ROOT_STRONG,
        source == SOURCE_STACK ||
            (source == SOURCE_HANDLE && strstr(name, GCT_MONO_PINNING_HANDLES))};
}

static const struct gct_root_catalogue roots = {kind_of_root, kind_of_range, OTHER_KIND,
                                                &gct_mono_roots};

/* Any other native method may allocate too, but it may also collect for a reason of its own. */
static enum gct_pause_cause cause_of_call(const char *method)
{
    static const char *const allocators[] = {
        "(wrapper alloc) ",
        "(wrapper managed-to-native) object:__icall_wrapper_mono_gc_alloc_",
        "(wrapper managed-to-native) object:__icall_wrapper_mono_array_new",
        "(wrapper managed-to-native) object:__icall_wrapper_ves_icall_array_new",
        "(wrapper managed-to-native) object:__icall_wrapper_ves_icall_object_new",
        "(wrapper managed-to-native) object:__icall_wrapper_ves_icall_string_alloc",
        "(wrapper managed-to-native) string:FastAllocateString"};
    if (g_str_has_prefix(method, "(wrapper managed-to-native) System.GC:InternalCollect"))
        return GCT_PAUSE_FOR_REQUEST;
    for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++)
        if (g_str_has_prefix(method, allocators[i]))
            return GCT_PAUSE_FOR_ALLOCATION;
    return GCT_PAUSE_FOR_UNKNOWN;
}

/* The profiler cannot walk the heap after a minor or a concurrent collection. If a heap shot is due
 * then, or is asked for, it has the finalizer thread force a major collection. */
static const struct gct_pause_catalogue *pause_catalogue_of(const gct_reader *reader)
{
#define CATALOGUE(only_majors)                                                 \
    {                                                                          \
        .unloading_thread = "Domain unloader", .snapshot_thread = "Finalizer", \
        .snapshots_only_majors = (only_majors), .collects_in_teardown = true,  \
        .cause_of_call = cause_of_call                                         \
    }
    static const struct gct_pause_catalogue with_schedule = CATALOGUE(false);
    static const struct gct_pause_catalogue without_schedule = CATALOGUE(true);
#undef CATALOGUE
    const char *options = gct_text_property(reader, GCT_MLPD_OPTIONS_KEY);
    return options && strstr(options, "heapshot=") ? &with_schedule : &without_schedule;
}

bool gct_is_log_profiler_trace(const gct_reader *reader)
{
    return gct_reader_property(reader, GCT_MLPD_VERSION_KEY) != NULL;
}

void gct_add_log_profiler_traits(const gct_reader *reader, struct gct_traits *traits)
{
    const char *version = gct_reader_property(reader, GCT_MLPD_VERSION_KEY);
    if (!version)
        return;
    traits->roots = &roots;
    traits->pauses = pause_catalogue_of(reader);
    traits->has_generations = true;
    traits->large_object_bytes = GCT_SGEN_MAX_SMALL_BYTES;
    traits->survives_kill = false;
    traits->samples_idle_threads = true;
    traits->logs_moves_after_snapshot = true;
    traits->logs_roots_before_move =
        g_ascii_strtoull(version, NULL, 10) < FIRST_VERSION_WITH_MOVED_ROOTS;
}
