/* The printing of texts, pointers, times and stacks, which the sections of mprof-report share. */
#include "compat/mprof/mprof.h"

#include "base/units.h"
#include "report/cell_text.h"

#include <inttypes.h>

const char *gct_mprof_text(struct gct_mprof *mprof, const char *text)
{
    char *escaped = g_hash_table_lookup(mprof->escaped_texts, text);
    if (!escaped) {
        GString *buffer = g_string_new(NULL);
        gct_append_inert(buffer, text ? text : "");
        escaped = g_string_free(buffer, FALSE);
        g_hash_table_insert(mprof->escaped_texts, (void *)text, escaped);
    }
    return escaped;
}

const char *gct_mprof_pointer(struct gct_mprof *mprof, uint64_t value)
{
    g_string_printf(mprof->scratch, value ? "0x%" PRIx64 : "(nil)", value);
    return mprof->scratch->str;
}

double gct_mprof_seconds(const struct gct_mprof *mprof, uint64_t time_ns)
{
    return (double)(int64_t)(time_ns - mprof->zero_ns) / (double)GCT_NS_PER_S;
}

void gct_mprof_print_frames(struct gct_mprof *mprof, const struct gct_stack *stack,
                            const char *indent)
{
    const struct gct_method **frames = g_new(const struct gct_method *, stack->depth);
    size_t count = 0;
    for (; stack->method; stack = stack->caller)
        frames[count++] = stack->method;
    while (count > 0) {
        fputs_unlocked(indent, mprof->file);
        fputs_unlocked(gct_mprof_text(mprof, frames[--count]->name), mprof->file);
        putc_unlocked('\n', mprof->file);
    }
    g_free((void *)frames);
}

void gct_mprof_print_stack(struct gct_mprof *mprof, uint64_t weight, const char *unit,
                           const struct gct_stack *stack)
{
    if (!mprof->options.traces || stack->depth == 0)
        return;
    fprintf(mprof->file, "\t%" PRIu64 " %s from:\n", weight, unit);
    gct_mprof_print_frames(mprof, stack, "\t\t");
}

void gct_mprof_print_stacks(struct gct_mprof *mprof, const GPtrArray *counts, const char *unit)
{
    for (guint i = 0; counts && i < counts->len; i++) {
        const struct gct_count *count = counts->pdata[i];
        gct_mprof_print_stack(mprof, count->amount, unit, count->where);
    }
}
