/* Adds up the time of each role, thread by thread. */
#include "analyze/profile/cpu_time.h"

#include "analyze/pauses/activities.h"
#include "base/arithmetic.h"

#define MAX_UNKNOWN_SHARE 0.5

enum gct_role gct_role_of_thread(const struct gct_context *context, uint64_t thread)
{
    const char *name = gct_names_find(context->names, GCT_NAMES_THREAD, thread, UINT64_MAX).text;
    return name ? context->traits.code.role_of_thread(name) : GCT_ROLE_UNSTATED;
}

static void add_unsampled(const struct gct_cpu_samples *samples,
                          const struct gct_unsampled_time *time, uint64_t times_ns[GCT_ROLES])
{
    const struct gct_thread_samples *sampled = gct_keyed_find(&samples->threads, time->thread);
    uint64_t count = 0;
    for (size_t role = 0; sampled && role < GCT_ROLES; role++)
        count += sampled->by_role[role];
    uint64_t left_ns = time->missed_ns;
    for (size_t role = 0; count > 0; count -= sampled->by_role[role++]) {
        uint64_t part = sampled->by_role[role];
        uint64_t part_ns = part == count ? left_ns : left_ns / count * part;
        times_ns[role] = gct_capped_sum(times_ns[role], part_ns);
        left_ns -= part_ns;
    }
    uint64_t *rest_ns = &times_ns[gct_role_of_thread(samples->context, time->thread)];
    *rest_ns = gct_capped_sum(*rest_ns, gct_capped_sum(left_ns, time->blocked_ns));
}

struct gct_cpu_time gct_divide_cpu_time(const struct gct_cpu_samples *samples,
                                        const gct_unsampled *unsampled)
{
    struct gct_cpu_time time = {0};
    const GArray *threads = samples->threads.items;
    for (guint i = 0; i < threads->len; i++)
        for (size_t role = 0; role < GCT_ROLES; role++)
            time.samples[role] +=
                g_array_index(threads, struct gct_thread_samples, i).by_role[role];

    uint64_t period_ns = samples->context->traits.sample_period_ns;
    if (period_ns > 0) {
        for (size_t role = 0; role < GCT_ROLES; role++)
            time.times_ns[role] = time.samples[role] * period_ns;
        uint64_t *recorder_ns = &time.times_ns[GCT_ROLE_RECORDER];
        *recorder_ns = gct_capped_sum(*recorder_ns, unsampled->recorder_ns);
        const GArray *times = unsampled->threads.items;
        for (guint i = 0; i < times->len; i++)
            add_unsampled(samples, &g_array_index(times, struct gct_unsampled_time, i),
                          time.times_ns);
    }
    for (size_t role = 0; role < GCT_ROLES; role++)
        time.total_ns = gct_capped_sum(time.total_ns, time.times_ns[role]);
    for (size_t role = 0; role < GCT_ROLES; role++)
        time.shares[role] = period_ns > 0
                                ? (double)time.times_ns[role] / (double)MAX(time.total_ns, 1)
                                : (double)time.samples[role] / (double)MAX(samples->count, 1);
    time.is_divisible = samples->states_roles || gct_trace_logs_pauses(samples->context);
    time.has_collector_share = time.is_divisible && samples->count > 0 &&
                               time.shares[GCT_ROLE_UNSTATED] <= MAX_UNKNOWN_SHARE;
    return time;
}
