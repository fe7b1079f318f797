/* Adds up the time of each role, thread by thread. */
#include "analyze/profile/cpu_time.h"

#include "analyze/pauses/activities.h"
#include "base/arithmetic.h"

#include <string.h>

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

/* Works out the rest from the samples, the times and `is_divisible`. */
static void set_shares(struct gct_cpu_time *time, uint64_t samples, bool knows_time)
{
    time->total_ns = 0;
    for (size_t role = 0; role < GCT_ROLES; role++)
        time->total_ns = gct_capped_sum(time->total_ns, time->times_ns[role]);
    for (size_t role = 0; role < GCT_ROLES; role++)
        time->shares[role] = knows_time
                                 ? (double)time->times_ns[role] / (double)MAX(time->total_ns, 1)
                                 : (double)time->samples[role] / (double)MAX(samples, 1);
    time->has_collector_share =
        time->is_divisible && samples > 0 && time->shares[GCT_ROLE_UNSTATED] <= MAX_UNKNOWN_SHARE;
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
    time.is_divisible = samples->states_roles || gct_trace_logs_pauses(samples->context);
    set_shares(&time, samples->count, period_ns > 0);
    return time;
}

struct gct_cpu_totals gct_cpu_totals_of(const struct gct_cpu_samples *samples,
                                        const gct_unsampled *unsampled)
{
    return (struct gct_cpu_totals){.is_known = samples->is_known,
                                   .knows_time = samples->context->traits.sample_period_ns > 0,
                                   .samples = samples->count,
                                   .managed = samples->by_kind[GCT_CODE_MANAGED],
                                   .unresolved = samples->by_kind[GCT_CODE_UNKNOWN],
                                   .idle = samples->idle,
                                   .time = gct_divide_cpu_time(samples, unsampled)};
}

void gct_add_cpu_totals(struct gct_cpu_totals *sum, const struct gct_cpu_totals *added)
{
    if (!added->is_known)
        return;
    sum->knows_time = added->knows_time && (sum->knows_time || !sum->is_known);
    sum->is_known = true;
    sum->samples += added->samples;
    sum->managed += added->managed;
    sum->unresolved += added->unresolved;
    sum->idle += added->idle;
    struct gct_cpu_time *time = &sum->time;
    time->is_divisible |= added->time.is_divisible;
    for (size_t role = 0; role < GCT_ROLES; role++) {
        size_t to = added->time.is_divisible ? role : GCT_ROLE_UNSTATED;
        time->samples[to] += added->time.samples[role];
        time->times_ns[to] = gct_capped_sum(time->times_ns[to], added->time.times_ns[role]);
    }
    if (!sum->knows_time)
        memset(time->times_ns, 0, sizeof time->times_ns);
    set_shares(time, sum->samples, sum->knows_time);
}
