/* The sections of mprof-report on the process, on what it has loaded, and on the file itself. */
#include "compat/mprof/mprof.h"

#include "base/units.h"
#include "read/mlpd/mlpd.h"
#include "runtime/log_profiler.h"

#include <inttypes.h>
#include <time.h>

static void print_property(struct gct_mprof *mprof, const char *label, const char *key,
                           const char *unit)
{
    const char *value = gct_reader_property(mprof->context->reader, key);
    if (value)
        fprintf(mprof->file, "\t%s: %s%s\n", label, gct_mprof_text(mprof, value), unit);
}

void gct_mprof_header(struct gct_mprof *mprof)
{
    const gct_reader *reader = mprof->context->reader;
    bool is_capture = gct_is_log_profiler_trace(reader);
    fputs("\nMono log profiler data\n", mprof->file);
    print_property(mprof, "Profiler version", is_capture ? GCT_MLPD_PROFILER_KEY : "recorder",
                   is_capture ? "" : " (gctrail)");
    print_property(mprof, "Data version", GCT_MLPD_VERSION_KEY, "");
    print_property(mprof, "Arguments", is_capture ? GCT_MLPD_OPTIONS_KEY : "command", "");
    print_property(mprof, "Architecture", is_capture ? GCT_MLPD_ARCHITECTURE_KEY : "machine", "");
    print_property(mprof, "Operating system", GCT_MLPD_SYSTEM_KEY, "");
    print_property(mprof, "Mean timer overhead", GCT_MLPD_TIMER_COST_KEY, " nanoseconds");
    time_t started = (time_t)(gct_number_property(reader, "started_unix_ns") / GCT_NS_PER_S);
    char date[64];
    if (started != 0 && ctime_r(&started, date))
        fprintf(mprof->file, "\tProgram startup: %s", date);
    if (gct_number_property(reader, "pid") != 0)
        print_property(mprof, "Program ID", "pid", "");
    if (gct_number_property(reader, GCT_MLPD_PORT_KEY) != 0)
        print_property(mprof, "Server listening on", GCT_MLPD_PORT_KEY, "");
}

void gct_mprof_jit(struct gct_mprof *mprof)
{
    const struct gct_inventory *inventory = &mprof->profile->inventory;
    fprintf(mprof->file,
            "\nJIT summary\n\tCompiled methods: %" PRIu64 "\n\tGenerated code size: %" PRIu64
            "\n\tJIT helpers: %" PRIu64 "\n\tJIT helpers code size: %" PRIu64 "\n",
            inventory->compiled_methods, inventory->compiled_bytes, inventory->helpers,
            inventory->helper_bytes);
}

static void print_loaded(struct gct_mprof *mprof, enum gct_item_kind kind, const char *plural)
{
    const GPtrArray *items = mprof->profile->inventory.items[kind];
    fprintf(mprof->file, "\tLoaded %s: %u\n", plural, items->len);
    for (guint i = 0; mprof->options.verbose && i < items->len; i++)
        fprintf(mprof->file, "\t\t%s\n",
                gct_mprof_text(mprof, ((const struct gct_item *)items->pdata[i])->name));
}

void gct_mprof_metadata(struct gct_mprof *mprof)
{
    fputs("\nMetadata summary\n", mprof->file);
    print_loaded(mprof, GCT_IMAGES, "images");
    print_loaded(mprof, GCT_ASSEMBLIES, "assemblies");
}

/* Prints the items from the newest to the oldest, as Mono does. */
static void print_items(struct gct_mprof *mprof, enum gct_item_kind kind, const char *noun,
                        const char *label)
{
    const GPtrArray *items = mprof->profile->inventory.items[kind];
    fprintf(mprof->file, "\n%s summary\n", noun);
    for (guint i = items->len; i-- > 0;) {
        const struct gct_item *item = items->pdata[i];
        fprintf(mprof->file, "\t%s: %s, %s: ", noun,
                gct_mprof_pointer(mprof, kind == GCT_THREADS ? item->related_id : item->id), label);
        if (kind == GCT_CONTEXTS)
            fprintf(mprof->file, "%s\n", gct_mprof_pointer(mprof, item->related_id));
        else
            fprintf(mprof->file, "\"%s\"\n", gct_mprof_text(mprof, item->name));
    }
}

void gct_mprof_threads(struct gct_mprof *mprof)
{
    print_items(mprof, GCT_THREADS, "Thread", "name");
}

void gct_mprof_domains(struct gct_mprof *mprof)
{
    print_items(mprof, GCT_DOMAINS, "Domain", "friendly name");
}

void gct_mprof_contexts(struct gct_mprof *mprof)
{
    print_items(mprof, GCT_CONTEXTS, "Context", "domain");
}

/* Mono's names for the first byte of an MLPD event. The low four bits are the family, and the high
 * four are the variant. */
static const struct {
    uint8_t tag;
    const char *family;
    const char *variant;
} tags[] = {
    /* clang-format off */
    {0x00, "ALLOC", "ALLOC_NO_BT"}, {0x10, "ALLOC", "ALLOC_BT"},
    {0x11, "GC", "GC_EVENT"}, {0x21, "GC", "GC_RESIZE"}, {0x31, "GC", "GC_MOVE"},
    {0x41, "GC", "GC_HANDLE_CREATED"}, {0x51, "GC", "GC_HANDLE_DESTROYED"},
    {0x61, "GC", "GC_HANDLE_CREATED_BT"}, {0x71, "GC", "GC_HANDLE_DESTROYED_BT"},
    {0x81, "GC", "GC_FINALIZE_START"}, {0x91, "GC", "GC_FINALIZE_END"},
    {0xa1, "GC", "GC_FINALIZE_OBJECT_START"}, {0xb1, "GC", "GC_FINALIZE_OBJECT_END"},
    {0x22, "METADATA", "END_LOAD"}, {0x42, "METADATA", "END_UNLOAD"},
    {0x13, "METHOD", "LEAVE"}, {0x23, "METHOD", "ENTER"}, {0x33, "METHOD", "EXC_LEAVE"},
    {0x43, "METHOD", "JIT"},
    {0x04, "EXCEPTION", "THROW_NO_BT"}, {0x84, "EXCEPTION", "THROW_BT"}, {0x14, "EXCEPTION", "CLAUSE"},
    {0x05, "MONITOR", "MONITOR_NO_BT"}, {0x85, "MONITOR", "MONITOR_BT"},
    {0x06, "HEAP", "HEAP_START"}, {0x16, "HEAP", "HEAP_END"}, {0x26, "HEAP", "HEAP_OBJECT"},
    {0x36, "HEAP", "HEAP_ROOT"},
    {0x07, "SAMPLE", "SAMPLE_HIT"}, {0x17, "SAMPLE", "SAMPLE_USYM"}, {0x27, "SAMPLE", "SAMPLE_UBIN"},
    {0x37, "SAMPLE", "SAMPLE_COUNTERS_DESC"}, {0x47, "SAMPLE", "SAMPLE_COUNTERS"},
    {0x18, "RUNTIME", "JITHELPER"},
    {0x09, "COVERAGE", "COVERAGE_ASSEMBLY"}, {0x19, "COVERAGE", "COVERAGE_METHOD"},
    {0x29, "COVERAGE", "COVERAGE_STATEMENT"}, {0x39, "COVERAGE", "COVERAGE_CLASS"},
    {0x0a, "META", "SYNC_POINT"}, {0x1a, "META", "AOT_ID"},
    /* clang-format on */
};

void gct_mprof_statistics(struct gct_mprof *mprof)
{
    g_autofree struct gct_mlpd_statistics *statistics = g_new0(struct gct_mlpd_statistics, 1);
    if (!gct_mlpd_read_statistics(mprof->context->reader, statistics))
        return;
    fprintf(mprof->file,
            "\nMlpd statistics\n\tBuffer count %" PRIu64 "\toverhead %" PRIu64
            " (%u bytes per header)\n\nEvent details:\n",
            statistics->buffers, statistics->buffers * GCT_MLPD_BUFFER_HEADER_BYTES,
            GCT_MLPD_BUFFER_HEADER_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        const struct gct_mlpd_tag_sizes *sizes = &statistics->tags[tags[i].tag];
        g_autofree char *family = g_strconcat("TYPE_", tags[i].family, NULL);
        g_autofree char *variant = g_strconcat("TYPE_", tags[i].variant, NULL);
        if (sizes->count > 0)
            fprintf(mprof->file,
                    "\t%16s\t%26s\tcount %6" PRIu64 "\tmin %3" PRIu64 "\tmax %6" PRIu64
                    "\tbytes %" PRIu64 "\n",
                    family, variant, sizes->count, sizes->least_bytes, sizes->most_bytes,
                    sizes->total_bytes);
    }
}
