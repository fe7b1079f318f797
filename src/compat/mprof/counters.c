/* The section of mprof-report on the runtime's counters. Mono calls a counter's `section` its
 * category. */
#include "compat/mprof/mprof.h"

#include "base/units.h"
#include "runtime/mono.h"

#include <inttypes.h>

#define NAME_COLUMNS 30

static void print_value(struct gct_mprof *mprof, const char *indent, int width, const char *key,
                        const struct gct_runtime_reading *reading)
{
    const struct gct_runtime_counter *counter = reading->counter;
    struct gct_counter_value value = reading->value;
    FILE *file = mprof->file;
    fprintf(file, "%s%-*s : ", indent, width, key);
    /* Mono prints an unsigned time as a number of ticks. */
    if (value.type == GCT_COUNTER_NANOSECONDS && counter->value_kind == GCT_MONO_COUNTER_ULONG)
        fprintf(file, "%" PRIu64 "\n", value.as.u / counter->ns_per_tick);
    else if (value.type == GCT_COUNTER_NANOSECONDS)
        fprintf(file, "%.3fms\n", (double)value.as.i / (double)GCT_NS_PER_MS);
    else if (value.type == GCT_COUNTER_SIGNED)
        fprintf(file, "%" PRId64 "\n", value.as.i);
    else if (value.type == GCT_COUNTER_UNSIGNED)
        fprintf(file, "%" PRIu64 "\n", value.as.u);
    else if (value.type == GCT_COUNTER_FLOAT)
        fprintf(file, "%f\n", value.as.f);
    else
        fprintf(file, "%s\n",
                value.type == GCT_COUNTER_TEXT ? gct_mprof_text(mprof, value.as.text) : "<null>");
}

static uint64_t ms_of(const struct gct_mprof *mprof, const struct gct_runtime_reading *reading)
{
    return (reading->time_ns - MIN(reading->time_ns, mprof->zero_ns)) / GCT_NS_PER_MS;
}

/* Returns a time as days, hours, minutes and seconds. The result is in `scratch`. */
static const char *clock_text(const struct gct_mprof *mprof, uint64_t ms)
{
    uint64_t seconds = ms / 1000;
    g_string_printf(
        mprof->scratch, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%03" PRIu64,
        seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, ms % 1000);
    return mprof->scratch->str;
}

static const char *word_of(const char *const *words, size_t count, uint64_t index)
{
    return index < count && words[index] ? words[index] : "<unknown>";
}

static void print_history(struct gct_mprof *mprof, const struct gct_runtime_counter *counter,
                          const GPtrArray *readings)
{
    enum { VARIANCE_SHIFT = 28 };
    static const char *const kinds[] = {"Int",   "UInt",   "Word",   "Long",
                                        "ULong", "Double", "String", "Time Interval"};
    static const char *const units[] = {"Raw", "Bytes", "Time", "Count", "Percentage"};
    static const char *const variances[] = {NULL, "Monotonic", "Constant", NULL, "Variable"};
    fprintf(mprof->file, "\t\t%s: [type: %s, unit: %s, variance: %s]\n",
            gct_mprof_text(mprof, counter->name),
            word_of(kinds, G_N_ELEMENTS(kinds), counter->value_kind),
            word_of(units, G_N_ELEMENTS(units), counter->unit),
            word_of(variances, G_N_ELEMENTS(variances), counter->variance >> VARIANCE_SHIFT));
    for (guint i = 0; readings && i < readings->len; i++) {
        const struct gct_runtime_reading *reading = readings->pdata[i];
        print_value(mprof, "\t\t\t", 0, clock_text(mprof, ms_of(mprof, reading)), reading);
    }
}

/* Prints the readings under the names of their categories, which are in order of first appearance.
 * If `histories` is not NULL, each reading stands for all that this multimap has for its counter.
 */
static void print_categories(struct gct_mprof *mprof, const struct gct_runtime_reading *readings,
                             size_t count, const char *indent, GHashTable *histories)
{
    g_autoptr(GHashTable) unprinted = gct_multimap_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        gct_multimap_add(unprinted, readings[i].counter->section, &readings[i]);
    g_autofree char *inner_indent = g_strconcat(indent, "\t", NULL);
    for (size_t i = 0; i < count; i++) {
        const char *category = readings[i].counter->section;
        const GPtrArray *members = g_hash_table_lookup(unprinted, category);
        if (!members)
            continue;
        fprintf(mprof->file, "%s%s:\n", indent, gct_mprof_text(mprof, category));
        for (guint j = 0; j < members->len; j++) {
            const struct gct_runtime_reading *reading = members->pdata[j];
            const struct gct_runtime_counter *counter = reading->counter;
            if (histories)
                print_history(mprof, counter, g_hash_table_lookup(histories, counter));
            else
                print_value(mprof, inner_indent, NAME_COLUMNS, gct_mprof_text(mprof, counter->name),
                            reading);
        }
        g_hash_table_remove(unprinted, category);
    }
}

static void print_by_time(struct gct_mprof *mprof)
{
    const GArray *all = mprof->profile->counters.readings;
    const struct gct_runtime_reading *readings = (const void *)all->data;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        uint64_t ms = ms_of(mprof, &readings[first]);
        while (end < all->len && ms_of(mprof, &readings[end]) == ms)
            end++;
        fprintf(mprof->file, "\t%s:\n", clock_text(mprof, ms));
        print_categories(mprof, &readings[first], end - first, "\t\t", NULL);
    }
}

void gct_mprof_counters(struct gct_mprof *mprof)
{
    const struct gct_runtime_counters *counters = &mprof->profile->counters;
    bool is_verbose = mprof->options.verbose;
    fputs("\nCounters:\n", mprof->file);
    if (is_verbose && !mprof->options.counters_by_category) {
        print_by_time(mprof);
        return;
    }
    g_autoptr(GHashTable) by_counter = gct_multimap_new(NULL, NULL);
    for (guint i = 0; is_verbose && i < counters->readings->len; i++) {
        const struct gct_runtime_reading *reading =
            &g_array_index(counters->readings, struct gct_runtime_reading, i);
        gct_multimap_add(by_counter, reading->counter, reading);
    }
    g_autoptr(GArray) last_readings = g_array_new(FALSE, FALSE, sizeof(struct gct_runtime_reading));
    for (guint i = 0; i < counters->all->len; i++) {
        const struct gct_runtime_counter *counter = counters->all->pdata[i];
        struct gct_runtime_reading last = {counter, .value = counter->last};
        if (is_verbose || (counter->has_value && counter->is_notable))
            g_array_append_val(last_readings, last);
    }
    print_categories(mprof, (const void *)last_readings->data, last_readings->len, "\t",
                     is_verbose ? by_counter : NULL);
}
