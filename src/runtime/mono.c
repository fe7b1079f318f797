/* Mono's catalogues of counters and of roots, and the names of the modules that it compiles ahead
 * of time. */
#include "runtime/mono.h"

#include "base/units.h"
#include "read/mlpd/mlpd.h"
#include "runtime/sgen.h"
#include "trace/context.h"
#include "trace/counter_catalogue.h"

#include <glib.h>
#include <string.h>

/* Mono keeps the unit in the high bits, and numbers units in the order of enum gct_counter_unit. */
#define UNIT_SHIFT 24

/* Mono counts time in the ticks of a TimeSpan, unless the kind of value is an interval. */
#define NS_PER_TICK 100

/* These are the counters that Mono's mprof-report shows without --verbose. */
static const char *const notable_counters[] = {"User Time",
                                               "System Time",
                                               "Total Time",
                                               "Working Set",
                                               "Private Bytes",
                                               "Virtual Bytes",
                                               "Page Faults",
                                               "CPU Load Average - 1min",
                                               "CPU Load Average - 5min",
                                               "CPU Load Average - 15min",
                                               "Methods from AOT",
                                               "Methods JITted using mono JIT",
                                               "Methods JITted using LLVM",
                                               "Total time spent JITting (sec)",
                                               NULL};

static const char *section_name(uint64_t number)
{
    static const struct {
        uint64_t number;
        const char *name;
    } sections[] = {
        {0x100, "Mono JIT"},      {0x200, "Mono GC"},         {0x400, "Mono Metadata"},
        {0x800, "Mono Generics"}, {0x1000, "Mono Security"},  {0x2000, "Mono Runtime"},
        {0x4000, "Mono System"},  {0x10000, "Mono Profiler"}, {0x20000, "Mono Interp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (sections[i].number == number)
            return sections[i].name;
    return "<unknown>";
}

static struct gct_counter_meaning explain_counter(const struct gct_counter_name_fields *definition)
{
    struct gct_counter_meaning meaning = {
        .section = section_name(definition->section),
        .unit = (enum gct_counter_unit)MIN(definition->unit >> UNIT_SHIFT, GCT_UNIT_UNKNOWN),
        .is_notable = g_strv_contains(notable_counters, definition->name.text),
    };
    uint64_t kind = definition->value_kind;
    if (kind == GCT_MONO_COUNTER_INTERVAL)
        meaning.ns_per_tick = GCT_NS_PER_US;
    else if ((kind == GCT_MONO_COUNTER_LONG || kind == GCT_MONO_COUNTER_ULONG) &&
             meaning.unit == GCT_UNIT_TIME)
        meaning.ns_per_tick = NS_PER_TICK;
    return meaning;
}

static bool is_precompiled_module(const char *path)
{
    return g_str_has_suffix(path, ".dll.so") || g_str_has_suffix(path, ".exe.so");
}

/* These ranges grow only with the code that has run. A domain's other ranges are missing here on
 * purpose: they hold the handlers of its events, and what AppDomain.SetData has stored. So are the
 * ranges of generated assemblies, of which a program can make any number. */
static bool is_bookkeeping_range(const char *name)
{
    static const char *const names[] = {"Domain String Pool Table",
                                        "Domain Reflection Type Table",
                                        "Domain Reflection Object Table",
                                        "Domain Type Initialization Exception Table",
                                        "Reflection Type Object",
                                        "Marshal Dummy String",
                                        NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "Debugger ");
}

/* Mono makes one such object for each type that is asked about. Its older versions do not describe
 * their ranges, so there only the type tells. A weak table's entries grow only because something
 * else holds their keys. */
static bool is_bookkeeping_type(const char *name)
{
    return strcmp(name, "System.RuntimeType") == 0 || strcmp(name, "System.MonoType") == 0 ||
           strcmp(name, "System.Runtime.CompilerServices.Ephemeron[]") == 0;
}

static const char *explain_range(const char *name)
{
    static const struct {
        const char *prefix;
        const char *meaning;
    } ranges[] = {
        {"GC Handle Bucket (SGen, Normal)", "a GCHandle that has not been freed"},
        {"GC Handle Bucket (SGen, Pinned)", "a pinning GCHandle that has not been freed"},
        {"Finalizer Queue", "waiting for its finalizer to run"},
        {"Thread Stack", "unknown thread"},
        {"ThreadStatic Fields", "unknown thread"},
        {"Ephemerons", "a value in a ConditionalWeakTable"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        if (g_str_has_prefix(name, ranges[i].prefix))
            return ranges[i].meaning;
    return name;
}

const struct gct_root_knowledge gct_mono_roots = {.is_bookkeeping_range = is_bookkeeping_range,
                                                  .is_bookkeeping_type = is_bookkeeping_type,
                                                  .explain_range = explain_range,
                                                  .main_thread_name = "Main"};

/* The name does not tell an array of structs from one of references, so both count. */
static enum gct_scanning scanning_of(const char *type)
{
    static const char *const plain_arrays[] = {
        "System.Byte[",   "System.SByte[",  "System.Char[",    "System.Boolean[", "System.Int16[",
        "System.UInt16[", "System.Int32[",  "System.UInt32[",  "System.Int64[",   "System.UInt64[",
        "System.Single[", "System.Double[", "System.Decimal[", "System.IntPtr["};
    const char *last_bracket = strrchr(type, '[');
    if (!last_bracket || !g_str_has_suffix(type, "]"))
        return GCT_SCANNING_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(plain_arrays); i++)
        if (g_str_has_prefix(type, plain_arrays[i]) && last_bracket == strchr(type, '['))
            return GCT_NEVER_SCANNED;
    return GCT_SCANNED_WHOLE;
}

void gct_add_mono_traits(const gct_reader *reader, struct gct_traits *traits)
{
    static const struct gct_counter_catalogue counters = {explain_counter};
    static const struct gct_root_catalogue roots = {.known = &gct_mono_roots};
    const char *runtime = gct_reader_property(reader, "runtime");
    bool is_from_adapter = runtime && g_str_has_prefix(runtime, "Mono ");
    if (is_from_adapter) {
        traits->roots = &roots;
        traits->has_generations = true;
        traits->large_object_bytes = GCT_SGEN_MAX_SMALL_BYTES;
    }
    traits->timer_type = "System.Threading.Timer";
    if (is_from_adapter || gct_is_sgen_trace(reader) ||
        gct_reader_property(reader, GCT_MLPD_VERSION_KEY)) {
        traits->scanning_of = scanning_of;
        traits->room_setting = "nursery-size in MONO_GC_PARAMS";
        traits->weak_table_name = "ConditionalWeakTable";
        traits->weak_array_type = "System.Runtime.CompilerServices.Ephemeron[]";
    }
    bool has_short_words = gct_number_property(reader, "word_bytes") == 4 ||
                           gct_number_property(reader, GCT_MLPD_POINTER_BYTES_KEY) == 4;
    traits->weak_slot_bytes = has_short_words ? 8 : 16;
    traits->counters = &counters;
    traits->is_precompiled_module = is_precompiled_module;
}
