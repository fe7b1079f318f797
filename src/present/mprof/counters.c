/* The section on the runtime's counters. */
#include "present/mprof/mprof.h"

#include <inttypes.h>

#define NS_PER_MS 1000000U
#define NAME_COLUMNS 30

static void print_value(struct gct_mprof *mprof, const char *indent, int width, const char *key,
                        const struct gct_counter *counter, struct gct_cell value)
{
    FILE *file = mprof->file;
    fprintf(file, "%s%-*s : ", indent, width, key);
    /* Mono's report leaves an unsigned time in ticks. */
    if (value.type == GCT_CELL_DURATION && counter->value_kind == GCT_COUNTER_ULONG)
        fprintf(file, "%" PRIu64 "\n", value.value.u / GCT_NS_PER_COUNTER_TICK);
    else if (value.type == GCT_CELL_DURATION)
        fprintf(file, "%.3fms\n", (double)value.value.i / NS_PER_MS);
    else if (value.type == GCT_CELL_INT)
        fprintf(file, "%" PRId64 "\n", value.value.i);
    else if (value.type == GCT_CELL_ID)
        fprintf(file, "%" PRIu64 "\n", value.value.u);
    else if (value.type == GCT_CELL_FLOAT)
        fprintf(file, "%f\n", value.value.f);
    else
        fprintf(file, "%s\n",
                value.type == GCT_CELL_TEXT ? gct_mprof_text(mprof, value.value.text) : "<null>");
}

static uint64_t ms_of(const struct gct_mprof *mprof, const struct gct_counter_reading *reading)
{
    return (reading->time_ns - MIN(reading->time_ns, mprof->zero_ns)) / NS_PER_MS;
}

/* Days, hours, minutes and seconds. Valid until mprof->line is next used. */
static const char *clock_text(const struct gct_mprof *mprof, uint64_t ms)
{
    uint64_t seconds = ms / 1000;
    g_string_printf(mprof->line, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%03" PRIu64,
                    seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60,
                    ms % 1000);
    return mprof->line->str;
}

/* Members that are alike come together, in the order in which the first of each was added. */
struct sections {
    GPtrArray *names;
    GHashTable *members;
};

static struct sections new_sections(void)
{
    return (struct sections){g_ptr_array_new(), gct_groups_new(NULL, NULL)};
}

static void add_member(struct sections sections, const struct gct_counter *counter,
                       const void *member)
{
    if (!g_hash_table_contains(sections.members, counter->section))
        g_ptr_array_add(sections.names, (void *)counter->section);
    gct_group(sections.members, counter->section, member);
}

/* It frees them too. */
static void print_sections(struct gct_mprof *mprof, struct sections sections, const char *indent,
                           void (*print)(struct gct_mprof *mprof, const void *member,
                                         void *context),
                           void *context)
{
    for (guint i = 0; i < sections.names->len; i++) {
        const GPtrArray *members = g_hash_table_lookup(sections.members, sections.names->pdata[i]);
        fprintf(mprof->file, "%s%s:\n", indent, gct_mprof_text(mprof, sections.names->pdata[i]));
        for (guint j = 0; j < members->len; j++)
            print(mprof, members->pdata[j], context);
    }
    g_ptr_array_unref(sections.names);
    g_hash_table_unref(sections.members);
}

static void print_last(struct gct_mprof *mprof, const void *member, void *unused)
{
    (void)unused;
    const struct gct_counter *counter = member;
    print_value(mprof, "\t\t", NAME_COLUMNS, gct_mprof_text(mprof, counter->name), counter,
                counter->last);
}

static void print_reading(struct gct_mprof *mprof, const void *member, void *unused)
{
    (void)unused;
    const struct gct_counter_reading *reading = member;
    print_value(mprof, "\t\t\t", NAME_COLUMNS, gct_mprof_text(mprof, reading->counter->name),
                reading->counter, reading->value);
}

static const char *word_of(const char *const *words, size_t count, uint64_t index)
{
    return index < count && words[index] ? words[index] : "<unknown>";
}

static void print_history(struct gct_mprof *mprof, const void *member, void *by_counter)
{
    enum { VARIANCE_SHIFT = 28 };
    static const char *const kinds[] = {"Int",   "UInt",   "Word",   "Long",
                                        "ULong", "Double", "String", "Time Interval"};
    static const char *const units[] = {"Raw", "Bytes", "Time", "Count", "Percentage"};
    static const char *const variances[] = {NULL, "Monotonic", "Constant", NULL, "Variable"};
    const struct gct_counter *counter = member;
    fprintf(mprof->file, "\t\t%s: [type: %s, unit: %s, variance: %s]\n",
            gct_mprof_text(mprof, counter->name),
            word_of(kinds, G_N_ELEMENTS(kinds), counter->value_kind),
            word_of(units, G_N_ELEMENTS(units), counter->unit),
            word_of(variances, G_N_ELEMENTS(variances), counter->variance >> VARIANCE_SHIFT));
    const GPtrArray *readings = g_hash_table_lookup(by_counter, counter);
    for (guint i = 0; readings && i < readings->len; i++) {
        const struct gct_counter_reading *reading = readings->pdata[i];
        print_value(mprof, "\t\t\t", 0, clock_text(mprof, ms_of(mprof, reading)), counter,
                    reading->value);
    }
}

static void print_by_time(struct gct_mprof *mprof)
{
    const GArray *all = mprof->profile->counters.readings;
    const struct gct_counter_reading *readings = (const void *)all->data;
    for (guint next = 0; next < all->len;) {
        uint64_t ms = ms_of(mprof, &readings[next]);
        struct sections sections = new_sections();
        for (; next < all->len && ms_of(mprof, &readings[next]) == ms; next++)
            add_member(sections, readings[next].counter, &readings[next]);
        fprintf(mprof->file, "\t%s:\n", clock_text(mprof, ms));
        print_sections(mprof, sections, "\t\t", print_reading, NULL);
    }
}

void gct_mprof_counters(struct gct_mprof *mprof)
{
    const struct gct_counters *counters = &mprof->profile->counters;
    bool is_verbose = mprof->options.verbose;
    fputs("\nCounters:\n", mprof->file);
    if (is_verbose && !mprof->options.counters_by_category) {
        print_by_time(mprof);
        return;
    }
    g_autoptr(GHashTable) by_counter = gct_groups_new(NULL, NULL);
    for (guint i = 0; is_verbose && i < counters->readings->len; i++) {
        const struct gct_counter_reading *reading =
            &g_array_index(counters->readings, struct gct_counter_reading, i);
        gct_group(by_counter, reading->counter, reading);
    }
    struct sections sections = new_sections();
    for (guint i = 0; i < counters->all->len; i++) {
        const struct gct_counter *counter = counters->all->pdata[i];
        if (is_verbose || (counter->has_value && gct_is_notable_counter(counter)))
            add_member(sections, counter, counter);
    }
    print_sections(mprof, sections, "\t", is_verbose ? print_history : print_last, by_counter);
}
