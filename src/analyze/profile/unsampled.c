/* Totals the `cpu_unsampled` events, and words what they mean for a profile. */
#include "analyze/profile/unsampled.h"

#define NS_PER_S G_GUINT64_CONSTANT(1000000000)

/* Every run leaves a little time unsampled at its end. It gets a notice from this share on. */
#define NOTABLE_SHARE 0.1

#define MAX_NAMES_IN_NOTICE 3

struct thread_time {
    uint64_t thread;
    uint64_t blocked_ns;
    uint64_t missed_ns;
};

struct gct_unsampled {
    GPtrArray *threads; /* of struct thread_time, in order of appearance */
    GHashTable *by_id;
    uint64_t blocked_ns;
    uint64_t missed_ns;
};

gct_unsampled *gct_unsampled_new(void)
{
    gct_unsampled *unsampled = g_new0(gct_unsampled, 1);
    unsampled->threads = g_ptr_array_new_with_free_func(g_free);
    unsampled->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    return unsampled;
}

void gct_unsampled_free(gct_unsampled *unsampled)
{
    g_hash_table_unref(unsampled->by_id);
    g_ptr_array_unref(unsampled->threads);
    g_free(unsampled);
}

void gct_unsampled_add(gct_unsampled *unsampled, const struct gct_event *event)
{
    struct thread_time *time = g_hash_table_lookup(unsampled->by_id, &event->thread);
    if (!time) {
        time = g_new0(struct thread_time, 1);
        time->thread = event->thread;
        g_hash_table_add(unsampled->by_id, time);
        g_ptr_array_add(unsampled->threads, time);
    }
    const struct gct_cpu_unsampled_fields *fields = &event->as.cpu_unsampled;
    *(fields->blocked ? &time->blocked_ns : &time->missed_ns) += fields->duration_ns;
    *(fields->blocked ? &unsampled->blocked_ns : &unsampled->missed_ns) += fields->duration_ns;
}

uint64_t gct_unsampled_total_ns(const gct_unsampled *unsampled)
{
    return unsampled->blocked_ns + unsampled->missed_ns;
}

uint64_t gct_sample_period_ns(const struct gct_subject *subject)
{
    const char *rate = gct_reader_property(subject->reader, "cpu_hz");
    uint64_t hz = rate ? g_ascii_strtoull(rate, NULL, 10) : 0;
    return hz > 0 ? NS_PER_S / hz : 0;
}

static const char *name_of(const struct gct_subject *subject, uint64_t thread)
{
    return gct_names_find(subject->names, GCT_NAMES_THREAD, thread, UINT64_MAX).text;
}

static void add_row(struct gct_table *table, const struct gct_subject *subject, uint64_t thread,
                    uint64_t cpu_ns, const char *reason)
{
    if (cpu_ns > 0)
        gct_table_add_row(table,
                          (struct gct_cell[]){GCT_CELL(DURATION, u, cpu_ns), gct_text_cell(reason),
                                              thread ? GCT_CELL(ID, u, thread) : GCT_NO_CELL,
                                              gct_text_cell(name_of(subject, thread))});
}

static void add_table(const gct_unsampled *unsampled, const struct gct_subject *subject,
                      struct gct_result *result)
{
    static const struct gct_column columns[] = {{"cpu_ns", "CPU time"},
                                                {"reason", "Reason"},
                                                {"thread", "Thread"},
                                                {"thread_name", "Name"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"unsampled", "Not sampled"}, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < unsampled->threads->len; i++) {
        const struct thread_time *time = unsampled->threads->pdata[i];
        add_row(table, subject, time->thread, time->blocked_ns, "signal blocked");
        add_row(table, subject, time->thread, time->missed_ns,
                time->thread ? "missed" : "not timed");
    }
    table->worst_key = "cpu_ns";
    gct_table_sort(table, table->worst_key);
}

static void tell_of_blocking(const gct_unsampled *unsampled, const struct gct_subject *subject,
                             struct gct_result *result)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    unsigned count = 0;
    for (guint i = 0; i < unsampled->threads->len; i++) {
        const struct thread_time *time = unsampled->threads->pdata[i];
        const char *name = time->blocked_ns > 0 ? name_of(subject, time->thread) : NULL;
        count += time->blocked_ns > 0;
        if (name && names->len < MAX_NAMES_IN_NOTICE &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (void *)name);
    }
    bool has_names = names->len > 0;
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *aside = has_names ? g_strdup_printf(" (%s)", list) : g_strdup("");
    gct_result_add_notice(result,
                          "%u %s%s cannot be sampled for %.2f s of CPU time, because %s the "
                          "sampler's signal, as libgc's marker threads do; the samples' shares "
                          "leave that time out",
                          count, count == 1 ? "thread" : "threads", aside,
                          (double)unsampled->blocked_ns / (double)NS_PER_S,
                          count == 1 ? "it blocks" : "they block");
}

void gct_unsampled_report(const gct_unsampled *unsampled, const struct gct_subject *subject,
                          uint64_t samples, struct gct_result *result)
{
    uint64_t period_ns = gct_sample_period_ns(subject);
    uint64_t total_ns = gct_unsampled_total_ns(unsampled);
    double all_ns = (double)samples * (double)period_ns + (double)total_ns;
    bool missed_much = unsampled->missed_ns > 2 * period_ns &&
                       (double)unsampled->missed_ns >= NOTABLE_SHARE * all_ns;
    gct_result_add_fact(result, "unsampled_ns", total_ns ? "CPU time not sampled" : NULL,
                        period_ns || total_ns ? GCT_CELL(DURATION, u, total_ns) : GCT_NO_CELL);
    add_table(unsampled, subject, result);
    if (unsampled->blocked_ns > 0)
        tell_of_blocking(unsampled, subject, result);
    if (missed_much)
        gct_result_add_notice(
            result,
            "%.0f%% of the CPU time has no samples, and the samples' shares leave "
            "it out; the sampler misses short-lived threads, long system calls, "
            "and code that blocks signals or runs between the kernel's ticks",
            100 * (double)unsampled->missed_ns / all_ns);
}
