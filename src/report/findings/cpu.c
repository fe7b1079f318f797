/* The findings about the CPU time: the collector's share, and the busiest code. */
#include "report/cpu.h"

#include "report/findings/topics.h"

#define HIGH_COLLECTOR_SHARE 0.3

void gct_find_busy_code(struct gct_finding_writer writer, const gct_profile *profile)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    const struct gct_cpu_time time = gct_divide_cpu_time(samples, profile->unsampled);
    double share = time.shares[GCT_ROLE_COLLECTOR];
    if (time.has_collector_share)
        GCT_ADD_FINDING(writer, gct_warning_if(share >= HIGH_COLLECTOR_SHARE),
                        GCT_STEP(writer, "See how the CPU time is divided.", "cpu"),
                        "The collector takes {} of the CPU time.", GCT_CELL(FRACTION, f, share));
    g_autoptr(GArray) functions = gct_cpu_functions(samples, false);
    if (functions->len == 0)
        return;
    const struct gct_cpu_sum *top = &g_array_index(functions, struct gct_cpu_sum, 0);
    GCT_ADD_FINDING(
        writer, GCT_TONE_PLAIN, GCT_STEP(writer, "See which calls lead to it.", "cpu", "--tree"),
        "The busiest code is {}, with {} of the samples ({}).", gct_text_cell(top->name),
        GCT_CELL(COUNT, u, top->self), gct_cpu_share(samples, top->self));
}
