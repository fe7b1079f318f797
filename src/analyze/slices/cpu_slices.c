/* Sorts the CPU samples of each slice into the rows that `cpu` has for them. */
#include "analyze/slices/cpu_slices.h"

#define RECORDERS_THREADS UINT64_MAX

/* The samples of one tally in one slice. */
struct batch {
    const struct gct_count *tally;
    uint32_t slice;
    uint32_t count;
};

static uint32_t key_of_thread(struct gct_cpu_slices *slices, uint64_t thread)
{
    *(uint64_t *)gct_keyed_item(&slices->thread_ids, thread) = thread;
    return gct_numbering_find(&slices->thread_ids.keys, thread);
}

struct gct_cpu_slices gct_cpu_slices_new(size_t slice_count)
{
    struct gct_cpu_slices slices = {
        .stacks = gct_sliced_sums_new(slice_count, 1, 1),
        .functions = gct_sliced_sums_new(slice_count, 2, 2),
        .lines = gct_sliced_sums_new(slice_count, 3, 1),
        .threads = gct_sliced_sums_new(slice_count, GCT_THREAD_SUMS, GCT_THREAD_SUMS),
        .thread_ids = gct_keyed_array_new(sizeof(uint64_t)),
        .batches = g_array_new(FALSE, FALSE, sizeof(struct batch)),
        .last_batches = gct_keyed_array_new(sizeof(guint)),
    };
    key_of_thread(&slices, RECORDERS_THREADS);
    return slices;
}

void gct_cpu_slices_clear(struct gct_cpu_slices *slices)
{
    gct_keyed_array_clear(&slices->last_batches);
    g_clear_pointer(&slices->batches, g_array_unref);
    gct_keyed_array_clear(&slices->thread_ids);
}

void gct_cpu_slices_add_sample(struct gct_cpu_slices *slices, uint32_t slice,
                               const struct gct_count *tally)
{
    guint *after_last = gct_keyed_item(&slices->last_batches, (uintptr_t)tally);
    struct batch *last =
        *after_last ? &g_array_index(slices->batches, struct batch, *after_last - 1) : NULL;
    if (last && last->slice == slice && last->count < UINT32_MAX) {
        last->count++;
        return;
    }
    g_array_append_val(slices->batches, ((struct batch){tally, slice, 1}));
    *after_last = slices->batches->len;
}

static void add_to_thread(struct gct_cpu_slices *slices, uint32_t slice, uint64_t thread,
                          enum gct_thread_sum which, uint64_t amount)
{
    uint64_t amounts[GCT_MAX_SUMS] = {0};
    amounts[which] = amount;
    gct_sliced_sums_add(slices->threads, key_of_thread(slices, thread), slice, amounts);
}

void gct_cpu_slices_add_unsampled(struct gct_cpu_slices *slices, uint32_t slice,
                                  const struct gct_event *event)
{
    if (event->kind == GCT_EV_recorder_cpu)
        add_to_thread(slices, slice, RECORDERS_THREADS, GCT_BLOCKED_NS,
                      event->as.recorder_cpu.duration_ns);
    else
        add_to_thread(slices, slice, event->thread,
                      event->as.cpu_unsampled.blocked ? GCT_BLOCKED_NS : GCT_MISSED_NS,
                      event->as.cpu_unsampled.duration_ns);
}

static enum gct_thread_sum sum_of_role(enum gct_role role)
{
    switch (role) {
    case GCT_ROLE_COLLECTOR:
        return GCT_SAMPLES_OF_COLLECTOR;
    case GCT_ROLE_JIT:
        return GCT_SAMPLES_OF_JIT;
    case GCT_ROLE_RECORDER:
        return GCT_SAMPLES_OF_RECORDER;
    default:
        return GCT_SAMPLES_OF_PROGRAM;
    }
}

/* Finds the rows that a stack counts in. */
struct rows {
    struct gct_method **functions;    /* by the index of a frame */
    struct gct_numbering of_function; /* by the index of a function's frame */
    struct gct_numbering of_line;     /* by gct_cpu_line_key */
    const struct batch **last_added;  /* by a function's row, so that recursion counts only once */
};

static struct rows number_rows(const struct gct_cpu_samples *samples)
{
    g_autoptr(GArray) functions = gct_cpu_functions(samples, false);
    g_autoptr(GArray) lines = gct_cpu_sites(samples, true);
    struct rows rows = {gct_cpu_functions_of_frames(samples->tree->methods), gct_numbering_new(),
                        gct_numbering_new(), g_new0(const struct batch *, functions->len)};
    for (guint i = 0; i < functions->len; i++)
        gct_numbering_add(&rows.of_function,
                          g_array_index(functions, struct gct_cpu_sum, i).function->index);
    for (guint i = 0; i < lines->len; i++)
        gct_numbering_add(
            &rows.of_line,
            gct_cpu_line_key(rows.functions, g_array_index(lines, struct gct_cpu_site, i).line));
    return rows;
}

static void add_batch(struct gct_cpu_slices *slices, const struct gct_cpu_samples *samples,
                      const struct rows *rows, const struct batch *batch)
{
    struct gct_tallied_sample sample = gct_tallied_sample(samples, batch->tally);
    if (sample.is_idle)
        return;
    uint64_t count = batch->count;
    add_to_thread(slices, batch->slice, sample.thread, sum_of_role(sample.role), count);
    gct_sliced_sums_add(slices->stacks, sample.stack->index, batch->slice, (gct_amounts){count});
    struct gct_cpu_site site = gct_cpu_site_of(samples, sample.stack, count);
    gct_sliced_sums_add(
        slices->lines,
        gct_numbering_find(&rows->of_line, gct_cpu_line_key(rows->functions, site.line)),
        batch->slice, (gct_amounts){count, site.collector_samples, site.jit_samples});
    for (const struct gct_stack *frame = sample.stack; frame->method; frame = frame->caller) {
        uint32_t row =
            gct_numbering_find(&rows->of_function, rows->functions[frame->method->index]->index);
        if (rows->last_added[row] != batch)
            gct_sliced_sums_add(slices->functions, row, batch->slice,
                                (gct_amounts){frame == sample.stack ? count : 0, count});
        rows->last_added[row] = batch;
    }
}

void gct_cpu_slices_finish(struct gct_cpu_slices *slices, const struct gct_cpu_samples *samples)
{
    g_autoptr(GArray) batches = g_steal_pointer(&slices->batches);
    struct rows rows = number_rows(samples);
    for (guint i = 0; i < batches->len; i++)
        add_batch(slices, samples, &rows, &g_array_index(batches, struct batch, i));
    g_free((void *)rows.last_added);
    gct_numbering_clear(&rows.of_line);
    gct_numbering_clear(&rows.of_function);
    g_free((void *)rows.functions);
}
