/* The findings about the CPU time: the collector's share, and the busiest code. */
#include "report/cpu.h"

#include "report/findings/topics.h"

#define HIGH_COLLECTOR_SHARE 0.3
/* With fewer samples, a share can be wrong by more than 20 points. */
#define FEW_SAMPLES 20U

static void qualify(struct gct_report_finding *finding, const struct gct_cpu_samples *samples)
{
    if (samples->count == 1)
        GCT_SAY(finding, " That rests on a single sample.");
    else if (samples->count > 0 && samples->count < FEW_SAMPLES)
        GCT_SAY(finding, " That is rough, since it rests on only {} samples.",
                GCT_CELL(COUNT, u, samples->count));
}

/* Returns NULL if only the recorder has samples. */
static const struct gct_cpu_sum *busiest_of(const GArray *functions, const char *recorder_frame)
{
    for (guint i = 0; i < functions->len; i++) {
        const struct gct_cpu_sum *function = &g_array_index(functions, struct gct_cpu_sum, i);
        if (function->self > 0 && g_strcmp0(function->name, recorder_frame) != 0)
            return function;
    }
    return NULL;
}

void gct_find_busy_code(struct gct_finding_writer writer, const gct_profile *profile)
{
    const struct gct_cpu_samples *samples = &profile->cpu;
    const struct gct_cpu_time time = gct_divide_cpu_time(samples, profile->unsampled);
    double share = time.shares[GCT_ROLE_COLLECTOR];
    if (time.has_collector_share) {
        struct gct_report_finding *finding =
            gct_begin_finding(writer, gct_warning_if(share >= HIGH_COLLECTOR_SHARE),
                              GCT_STEP(writer, "See how the CPU time is divided.", "cpu"));
        GCT_SAY(finding, "The collector takes {} of the CPU time.", GCT_CELL(FRACTION, f, share));
        qualify(finding, samples);
    }
    g_autoptr(GArray) functions = gct_cpu_functions(samples, false);
    const struct gct_cpu_sum *top =
        busiest_of(functions, samples->context->traits.code.recorder_frame);
    if (!top)
        return;
    struct gct_report_finding *finding = gct_begin_finding(
        writer, GCT_TONE_PLAIN, GCT_STEP(writer, "See which calls lead to it.", "cpu", "--tree"));
    GCT_SAY(finding, "The busiest code is {}, with {} of the samples ({}).",
            gct_text_cell(top->name), GCT_CELL(COUNT, u, top->self),
            gct_cpu_share(samples, top->self));
    qualify(finding, samples);
}
